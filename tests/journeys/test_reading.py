"""What a person does with a message, checked on the servers and on the disk."""

from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from icalendar import Calendar

from mailflare_services.authority import filing
from mailflare_services.model.mail import Flag
from mailflare_services.store import state
from mailflare_tui.runtime.workspace import Workspace
from tests.support.app import running
from tests.support.invitations import invitation_mail
from tests.support.store import make_mail, run_cli, store_mail
from tests.support.transfer import stored_emails
from tests.support.writing import outbox_states, read_mail

PDF = b"%PDF" + bytes(range(256))


async def test_attachments_are_previewed_saved_and_opened(workspace, opened, tmp_path):
    files = [
        ("../notes.txt", "text/plain", b"Bring [b]tea\x1b[2J"),
        ("plan.pdf", "application/pdf", PDF),
        ("run.desktop", "application/pdf", b"Exec=x"),
    ]
    store_mail(workspace.db, make_mail("Files", attachments=files))
    folder = tmp_path / "saved"
    folder.mkdir()
    (folder / "plan.pdf").write_text("Mine")

    async with running(workspace, size=(80, 24)) as person:
        await person.see("Files")
        await person.press("t", "enter")
        await person.see("Bring [b]tea[2J")
        await person.press("q", "S")
        await person.type(f"{folder}\n")
        await person.see("Saved 3 files")
        await person.press("j", "o")
        [viewed] = await person.until(opened)
        await person.press("j", "o")
        await person.see("can run code")
        await person.press("n")

    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {
        "notes.txt": files[0][2],
        "plan.pdf": b"Mine",
        "plan (2).pdf": PDF,
        "run.desktop": b"Exec=x",
    }
    assert opened() == [viewed] and Path(viewed).read_bytes() == PDF


async def test_a_link_shows_its_real_target_before_it_opens(workspace, opened):
    html = "<a href='https://evil.example/in?a=[b]'>bank.example</a> <a href='mailto:raj@x.org'>Raj"
    store_mail(workspace.db, make_mail("Log in", html=html))

    async with running(workspace, size=(80, 24)) as person:
        await person.see("Log in")
        await person.press("w")
        await person.see("It reads bank.example but leads to evil.example.")
        await person.press("y", "enter")
        await person.see("Open a misleading link")
        assert opened() == [] and person.app.clipboard == "https://evil.example/in?a=[b]"
        await person.press("y")
        assert await person.until(opened) == ["https://evil.example/in?a=[b]"]
        await person.press("j", "enter")
        await person.see("Write from")
        await person.press("enter")
        await person.until(lambda: type(person.app.screen).__name__ == "ComposeScreen")
        await person.see("raj@x.org")


async def test_a_message_is_shown_raw_copied_piped_and_put_in_the_browser(
    workspace, opened, tmp_path
):
    html = "<p>Rich<img src='https://far.example/seen.gif'>"
    raw = make_mail("Grüße $(exit 3)", "Plain words.", html=html, headers={"X-Trace": "7"})
    store_mail(workspace.db, raw)

    async with running(workspace) as person:
        await person.see("Grüße")
        await person.press("H")
        await person.see("Subject: Grüße $(exit 3)")
        await person.see("X-Trace: 7")
        await person.press("q", "V")
        await person.see("Subject: =?utf-8?")
        await person.press("q", "y")
        await person.type("text\n")
        await person.until(lambda: person.app.clipboard == "Plain words.")
        await person.press("|")
        await person.type(f"tee {tmp_path / 'piped'} | grep X-Tr; false\n")
        await person.see("X-Trace: 7")
        await person.press("q", "W")
        [address] = await person.until(opened)

    page = Path(urlsplit(address).path).read_text()
    assert "Rich" in page and "far.example" not in page
    assert (tmp_path / "piped").read_bytes() == raw.replace(b"\r\n", b"\n")


def newsletter(list_site):
    ways = f"<mailto:leave@example.org?subject=stop>, <{list_site.url}/u?id=7>"
    head = f"List-Unsubscribe: {ways}\r\nList-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n"
    return head.encode() + make_mail("Weekly")


async def test_one_key_and_a_yes_unsubscribe_with_one_request(workspace, list_site):
    list_site.count_as_public()
    store_mail(workspace.db, newsletter(list_site))

    async with running(workspace) as person:
        await person.see("Weekly")
        await person.press("U")
        await person.see("This sends one request to 127.0.0.1")
        await person.press("n", "U", "y")
        await person.see("Unsubscribed")

    [(method, path, body, headers)] = list_site.requests
    assert (method, path, body) == ("POST", "/u?id=7", b"List-Unsubscribe=One-Click")
    assert not {"Cookie", "Authorization", "Referer"} & headers.keys()


@pytest.mark.usefixtures("in_tokyo")
async def test_answers_to_a_list_and_to_an_invitation_go_out_only_through_the_review(
    live, imap_server, smtp_server, list_site
):
    imap_server.append(newsletter(list_site))
    imap_server.append(invitation_mail())

    async with running(live, sync=True) as person:
        await person.see("Weekly")
        await person.see("Planning")
        await person.press("g", "enter")
        await person.see("17:00 to 18:30")
        await person.press("i")
        await person.type("maybe\n")
        await person.see("Review and send")
        assert outbox_states(live) == []
        await person.approve()
        await person.until(lambda: len(smtp_server.deliveries) == 1)

        await person.press("escape", "G", "U", "y")
        await person.see("private network")
        await person.press("y")
        await person.see("Review and send")
        assert outbox_states(live)[1:] == []
        await person.approve()
        await person.until(lambda: len(imap_server.messages("Sent")) == 2)

    answer, leaving = smtp_server.deliveries
    mail = read_mail(answer.data)
    [part] = [part for part in mail.walk() if part.get_content_type() == "text/calendar"]
    [event] = Calendar.from_ical(part.get_content()).walk("VEVENT")
    assert list(answer.recipients) == ["ana@example.org"] and part.get_param("method") == "REPLY"
    assert mail["In-Reply-To"] == "<invitation@example.org>"
    assert (event["UID"], event["ATTENDEE"].params["PARTSTAT"]) == ("event-1", "TENTATIVE")
    assert list(leaving.recipients) == ["leave@example.org"]
    assert read_mail(leaving.data)["Subject"] == "stop" and list_site.requests == []


@pytest.mark.parametrize(("choice", "flags"), [("send", {"\\Flagged"}), ("drop", set())])
async def test_after_a_restore_changes_wait_until_the_person_decides(
    live, imap_server, tmp_path, choice, flags
):
    home = live.home
    imap_server.append(make_mail("Starred offline"))
    assert run_cli(home, "sync").returncode == 0
    with live.db.write() as tx:
        starring = filing.flagging(stored_emails(live.db, "work"), Flag.FLAGGED, True)
        filing.perform(tx, "Starred 1 thread", starring)
    live.close()
    for command in ("backup", "restore"):
        assert run_cli(home, command, tmp_path / "backup").returncode == 0
    run_cli(home, "sync")
    assert imap_server.messages()[0].flags == set()

    with closing(Workspace(home)) as restored:
        async with running(restored, size=(80, 24)) as person:
            await person.see("are paused")
            await person.type(":resume after\n")
            await person.see("Starred 1 thread (1 change)")
            await person.type(f"y{choice}\n")
            await person.see("Resumed.")
        with restored.db.read() as tx:
            assert not state.is_paused(tx)
        assert run_cli(home, "sync").returncode == 0
        assert stored_emails(restored.db, "work")[0].flagged == bool(flags)

    assert imap_server.messages()[0].flags == flags
