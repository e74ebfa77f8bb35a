from mailflare_services.drafts.editing import Editing
from mailflare_services.model.errors import StoreError
from tests.support.app import running
from tests.support.store import account_toml, make_mail, store_mail
from tests.support.writing import (
    HANG_UP,
    approve_draft,
    deliver,
    open_drafts,
    outbox_states,
    write_draft,
)


def only_draft(workspace):
    [draft] = open_drafts(workspace)
    return draft.content


def bare(people):
    return [person.address for person in people]


async def test_typing_is_saved_without_a_pause_and_on_quit(workspace):
    store_mail(workspace.db)
    async with running(workspace) as person:
        await person.press("r")

        async def keep_typing():
            await person.type("a")
            return open_drafts(workspace)

        await person.until(keep_typing)
        await person.press(*"last words", "ctrl+q")

    assert only_draft(workspace).body.endswith("alast words")


async def test_an_untouched_mail_leaves_no_draft(workspace):
    store_mail(workspace.db)
    async with running(workspace) as person:
        await person.press("r")
        await person.see("Re: Hello")
        await person.press("escape", "f", "ctrl+q")

    assert open_drafts(workspace) == []


async def test_opening_an_agents_draft_does_not_count_as_editing_it(workspace):
    draft = write_draft(workspace, author="assistant", body="Line\r\nends\x07")
    async with running(workspace) as person:
        await person.press("D", "enter")
        await person.see("Subject Plans")
        await person.press("ctrl+s")
        await person.see("Review and send")

    assert open_drafts(workspace) == [draft]


async def test_addresses_complete_and_a_whole_one_is_left_alone(live):
    store_mail(live.db, make_mail(sender='"Silva, Ana" <ana@example.org.uk>'))
    async with running(live, (80, 24)) as person:
        await person.press("c")
        await person.type("sil")
        await person.see("Silva, Ana <ana@example.org.uk>")
        await person.press("tab")
        await person.paste("raj@example.org;\r\nKim <kim@example.org>\n")
        await person.type(", ana@example.org\tHi")
        await person.press("escape")

    content = only_draft(live)
    assert content.subject == "Hi" and content.to[0].name == "Silva, Ana"
    assert bare(content.to) == [
        "ana@example.org.uk",
        "raj@example.org",
        "kim@example.org",
        "ana@example.org",
    ]


async def test_a_bad_address_is_named_and_kept(live):
    async with running(live) as person:
        await person.press("c", "ctrl+b")
        await person.type("raj@\t\tHi")
        await person.press("ctrl+s")
        await person.see("'raj@' is not a mail address")
        await person.type("example.org")
        await person.press("ctrl+s")

        await person.see("Review and send")
        assert bare(only_draft(live).cc) == ["raj@example.org"]


async def test_the_alias_key_changes_sender_and_signature(home, workspace):
    home.config.write_text(
        account_toml(aliases=["sales@example.com"], signature="Me")
        + '[accounts.work.signatures]\n"sales@example.com" = "Sales"\n'
    )
    workspace.reload()
    async with running(workspace) as person:
        await person.press("c")
        await person.type("ana@example.org\tHi\tWords")
        await person.press("ctrl+n", "escape")

    content = only_draft(workspace)
    assert (content.sender.address, content.body) == ("sales@example.com", "Words\n\n-- \nSales")


async def test_an_attachment_can_be_removed(workspace):
    files = [(name, "application/pdf", name.encode()) for name in ("a.pdf", "b.pdf")]
    store_mail(workspace.db, make_mail(attachments=files))
    async with running(workspace) as person:
        await person.press("f", "ctrl+r", "enter", "escape")

    assert [file.filename for file in only_draft(workspace).attachments] == ["b.pdf"]


async def test_discarding_asks_first(workspace):
    store_mail(workspace.db)
    async with running(workspace) as person:
        await person.press("r", "x")
        await person.until(lambda: open_drafts(workspace))
        await person.press("ctrl+d", "n")
        assert open_drafts(workspace)
        await person.press("x", "ctrl+d", "y")

    assert open_drafts(workspace) == []


def full(*_, **__):
    raise StoreError("The disk is full.")


async def test_quitting_on_a_full_disk_prints_the_text(workspace, monkeypatch):
    at_exit = []
    store_mail(workspace.db)
    async with running(workspace) as person:
        monkeypatch.setattr(Editing, "save", full)
        monkeypatch.setattr("atexit.register", lambda *call, **_: at_exit.append(call))
        await person.press("r", *"Precious", "ctrl+q")

    [text] = [call[1] for call in at_exit if call[0] is print]
    assert "The disk is full." in text and "Precious" in text


async def test_replying_to_a_draft_on_the_server_continues_it(workspace):
    store_mail(workspace.db, make_mail(message_id="<1@x>"))
    begun = make_mail("Re: Hello", "Half", sender="me@example.com", references=["<1@x>"])
    email = store_mail(workspace.db, begun, folder="Drafts")
    async with running(workspace) as person:
        person.app.show_email(email.id)
        await person.until(lambda: getattr(person.app.selection.email, "id", "") == email.id)
        await person.press("r", "!", "escape", "r", "!", "escape")

    assert only_draft(workspace).body.strip() == "Half!!"


async def test_the_composer_stays_open_while_the_disk_is_full(workspace, monkeypatch):
    store_mail(workspace.db)
    async with running(workspace) as person:
        with monkeypatch.context() as patch:
            patch.setattr(Editing, "save", full)
            await person.press("r", *"Precious", "escape")
            await person.see("NOT SAVED")
            assert person.sees("Precious") and person.sees("The disk is full.")

        await person.until(lambda: open_drafts(workspace))
        assert only_draft(workspace).body == "Precious"


async def test_the_outbox_explains_and_settles_failed_and_unknown_mail(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults = {"dot": HANG_UP, "RCPT gone@example.org": "550 no such user"}
    for to in ("ana@example.org", "gone@example.org"):
        approve_draft(workspace, write_draft(workspace, to).id)
    deliver(workspace)
    async with running(workspace, (80, 24)) as person:
        await person.press("O")
        await person.see("never sent again by itself")
        await person.press("e", "s")
        await person.see("Edit it, or review it again")
        await person.press("e")

        await person.see("Subject Plans")
        assert outbox_states(workspace) == ["sent", "failed"]
        assert bare(only_draft(workspace).to) == ["gone@example.org"]
