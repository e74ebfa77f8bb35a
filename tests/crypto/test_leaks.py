"""Decrypted text stays in memory: a marker word is looked for wherever it could have gone."""

import base64
import json
import sqlite3
from contextlib import closing, nullcontext, suppress
from dataclasses import replace

import pytest

from mailflare_services.drafts import blobs, revisions
from mailflare_services.drafts.editing import Editing
from mailflare_services.model.callers import PERSON
from mailflare_services.model.drafts import DraftContent
from mailflare_services.model.errors import PermissionDenied, StoreDamaged
from mailflare_services.model.mail import Address
from mailflare_services.model.protection import Protection
from mailflare_services.store import accounts
from mailflare_services.store.packing import unpack
from mailflare_tui.runtime import decrypted_files
from mailflare_tui.runtime.workspace import Workspace
from mailflare_tui.shell import desktop
from tests.support.app import running
from tests.support.gnupg import ANA, ME, as_mail, multipart, text_part
from tests.support.store import account_toml, client, run_cli, store_mail
from tests.support.writing import open_drafts, snapshot_of

MARKER = "zanzibar"
SENDER = Address("", ME)
FILE = (
    f"Content-Type: text/csv; name={MARKER}.csv\r\nContent-Disposition: attachment\r\n\r\n{MARKER}"
)


def secret_mail(keys):
    content = multipart(b"mixed", text_part(f"The word is {MARKER}."), FILE.encode())
    payload = f"Subject: On {MARKER}\r\n".encode() + multipart(b'mixed; hp="cipher"', content)
    return as_mail(keys.pgp_encrypted(payload, ME, "-su", ANA), subject="...")


def holds_marker(data):
    """As it is, or in base64 at any of the three offsets."""
    encoded = (base64.b64encode(MARKER[n : n + 6].encode()) for n in range(3))
    return MARKER.encode() in data.lower() or any(word in data for word in encoded)


def leaks(home):
    found = [
        path.name
        for path in home.data.rglob("*")
        if path.is_file() and holds_marker(path.read_bytes())
    ]
    with closing(sqlite3.connect(home.database)) as db:
        stored = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage"
        for (table,) in db.execute(stored).fetchall():
            for value in (value for row in db.execute(f"SELECT * FROM {table}") for value in row):
                with suppress(StoreDamaged):
                    if isinstance(value, bytes) and holds_marker(unpack(value)):
                        found.append(table)
    return found


async def test_reading_answering_and_forwarding_leave_no_trace(
    keys, live, imap_server, smtp_server, monkeypatch, tmp_path
):
    async def remember(target):
        handed_out.append(target)

    handed_out = []
    monkeypatch.setattr(desktop, "open_url", remember)
    monkeypatch.setattr(desktop, "open_file", remember)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv(
        "VISUAL", f"grep -rl {MARKER} {live.home.data} >{tmp_path}/seen; echo Yes. >>"
    )
    listed = multipart(b"mixed", keys.pgp_signed(text_part("Hello.")), text_part("A footer."))
    imap_server.append(as_mail(listed).replace(b"Jan 2026", b"Jan 2025"))
    imap_server.append(secret_mail(keys))

    async with running(live, (160, 45), sync=True) as person:
        monkeypatch.setattr(person.app, "suspend", nullcontext)
        await person.see("Open the thread to read it")
        await person.press("j")
        await person.see("Not signed ▌ A footer.")
        await person.press("k", "enter")
        for text in (f"The word is {MARKER}", f"On {MARKER}", f"Good signature from {ANA}"):
            await person.see(text)
        await person.press("W", "t")
        await person.see(f"{MARKER}.csv")
        await person.press("o", "escape", "r")
        await person.see("encrypted with OpenPGP")
        await person.press("ctrl+g")
        await person.see("No model reads an encrypted draft")
        await person.press("ctrl+o", "escape", "f")
        await person.type("kim@example.org")
        await person.press("ctrl+s")
        await person.see("You have no OpenPGP key for kim@example.org")
        await person.press("ctrl+y", "e", "shift+tab", "shift+tab", "end", "ctrl+u")
        await person.type("raj@example.org")
        await person.press("ctrl+s")
        await person.see(keys.fingerprint("raj@example.org")[-4:])
        await person.approve()
        await person.until(lambda: imap_server.messages("Sent"))
        await person.press("D", "enter")
        await person.see(f"> The word is {MARKER}")
        await person.see("Yes.")

    [delivery] = smtp_server.deliveries
    [copy] = imap_server.messages("Sent")
    assert delivery.recipients == ["raj@example.org"] and not holds_marker(delivery.data + copy.raw)
    assert b"zanzibar.csv" in keys.gpg("-d", data=copy.raw[copy.raw.index(b"-----BEGIN") :])
    assert imap_server.messages("Drafts") == [] and len(open_drafts(live)) == 1
    assert leaks(live.home) == [] and (tmp_path / "seen").read_text() == ""
    assert len(handed_out) == 2 and all(str(decrypted_files.place()) in str(t) for t in handed_out)
    assert list(tmp_path.glob("mailflare_editing*")) == []


@pytest.mark.parametrize("account", ["work", "home"])
def test_turning_encryption_on_erases_what_was_saved_before(keys, workspace, account):
    db = workspace.db
    with db.write() as tx:
        accounts.register(tx, "home", ME)
        file = blobs.keep(tx, "notes.txt", "text/plain", MARKER.encode() * 2000)
        shared = blobs.keep(tx, "terms.txt", "text/plain", b"Terms")
        other = revisions.create(tx, "work", PERSON, DraftContent(SENDER, attachments=(shared,)))
    content = DraftContent(SENDER, subject=MARKER, attachments=(file, shared))
    editing = Editing(db, "work", content)
    for body in (MARKER, f"{MARKER} " * 900):
        editing.save(content := replace(content, body=body))
    first, editing.account = editing.draft, account
    assert leaks(workspace.home)

    editing.save(content := replace(content, protection=Protection(encrypt=True)))
    editing.save(replace(content, body=f"{MARKER}, still"))

    assert leaks(workspace.home) == []
    assert (editing.draft.id == first.id) == (account == "work")
    with db.read() as tx:
        stored = revisions.unsealed(revisions.require(tx, editing.draft.id)).content
        assert stored.body == f"{MARKER}, still"
        assert list(blobs.load(tx, stored.blobs).values()) == [MARKER.encode() * 2000, b"Terms"]
        assert list(blobs.load(tx, other.content.blobs).values()) == [b"Terms"]


def test_an_agents_request_outlives_the_erasure(keys, workspace):
    def call(tool, **arguments):
        return workspace.toolbox.call(client(), tool, arguments).data

    id = call("draft_email", account="work", to=[ANA], subject="Hello", body="Hello.")["draft_id"]
    request = call("request_send", draft_id=id, expected_revision=1)["request_id"]
    editing = Editing.of(workspace.db, *open_drafts(workspace))

    editing.save(replace(editing.content, protection=Protection(encrypt=True)))

    assert (editing.draft.id, editing.draft.revision) == (id, 2)
    assert call("get_send_request", request_id=request)["status"] == "stale"


@pytest.mark.parametrize("shared", [False, True])
def test_agents_read_decrypted_text_only_where_it_is_shared(keys, home, shared):
    home.config.write_text(account_toml(share_decrypted=shared, sign=True))
    with closing(Workspace(home)) as workspace:

        def call(tool, **arguments):
            return workspace.toolbox.call(client(), tool, arguments).data

        id = store_mail(workspace.db, secret_mail(keys)).id
        email = call("get_email", email_id=id)
        reply = call("draft_reply", email_id=id, body="Noted.")["draft_id"]
        results = [email, call("get_thread", email_id=id), call("get_draft", draft_id=reply)]
        assert [MARKER in json.dumps(result) for result in results] == [shared] * 3
        assert (email["encrypted"], email["signature"]) == (True, "good" if shared else "none")
        if shared:
            assert call("read_attachment", email_id=id)["text"] == MARKER
            call("update_draft", draft_id=reply, expected_revision=1, body=f"So, {MARKER}.")
            call("draft_forward", email_id=id, to=[ANA], idempotency_key="once")
        else:
            with pytest.raises(PermissionDenied, match="does not share"):
                call("read_attachment", email_id=id)
        assert (
            snapshot_of(workspace, reply).protection.describe().startswith("signed and encrypted")
        )
        found = [
            call("search_emails", query=q)["emails"] for q in ("is:encrypted", "is:signed", MARKER)
        ]
        assert list(map(len, found)) == [1, 0, 0]
    assert leaks(home) == []


def test_show_decrypts_and_says_what_it_found(keys, workspace):
    shown = run_cli(workspace.home, "show", store_mail(workspace.db, secret_mail(keys)).id)

    assert shown.returncode == 0 and f"Subject: On {MARKER}" in shown.stdout
    assert f"Good signature from {ANA}" in shown.stdout and f"is {MARKER}." in shown.stdout
    assert "Warning" not in shown.stdout and leaks(workspace.home) == []
