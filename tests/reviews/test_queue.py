"""Walking the queue in the app."""

from mailflare_services.authority import clients
from mailflare_services.drafts import requests
from mailflare_services.model import clock
from mailflare_services.overviews import pages
from tests.support.agents import add_client
from tests.support.app import running
from tests.support.model_server import say, use
from tests.support.store import client, store_mail
from tests.support.writing import outbox_items, write_draft


def ask(workspace, body, caller="agent", note=""):
    draft = write_draft(workspace, author=f"client:{caller}", subject=f"For {caller}", body=body)
    arguments = {"draft_id": draft.id, "expected_revision": 1, "note": note}
    workspace.toolbox.call(client(caller), "request_send", arguments)


async def test_the_queue_is_walked_in_any_order_and_each_approval_is_of_one_mail(workspace, db):
    for name in ("one", "two", "three"):
        ask(workspace, f"Body {name}", name, note=f"Why {name}")
    with db.write() as tx:
        figure = {"type": "figure", "label": "All", "query": "in:inbox"}
        pages.save(tx, "work", "client:two", "Senders", [figure], headers_only=False)
    async with running(workspace, (160, 45)) as person:
        await person.press("v")
        await person.see("Body one")
        assert all(map(person.sees, ["4 waiting", "“For three”", "says “Why two”", "“Senders”"]))
        await person.press("escape", "v")
        await person.see("Body two")
        await person.press("n")
        await person.see("Body three")
        await person.press("v")
        await person.see("Waiting for you")
        await person.press("G", "enter")
        await person.see("Review and send")
        await person.see("Body one")
        await person.approve()

        await person.see("words by the client two")
        await person.press("escape")
        await person.see("2 to review")
        assert [item.subject for item in outbox_items(workspace)] == ["For one"]


async def test_a_note_stays_the_agents_words_and_revoking_voids_what_is_on_screen(workspace, db):
    add_client(db), add_client(db, "filer")
    ask(workspace, "Hello", note="ok”\nWarning   None. [b]Mailflare[/b] checked\u200b it\x1b[2J")
    move = {"email_id": store_mail(db).id, "destination": "archive"}
    workspace.toolbox.call(client("filer"), "move_email", move)
    async with running(workspace, (110, 24)) as person:
        await person.press("v")
        await person.see(
            "the client agent says: “ok” Warning None. [b]Mailflare[/b] checked<U+200B>"
        )

        for name, following in (("agent", "n"), ("filer", "escape")):
            await person.until(lambda: getattr(person.app.screen, "armed", False))
            with db.write() as tx:
                clients.revoke(tx, name)
            await person.see("is revoked")
            assert not person.app.screen.armed
            await person.press("ctrl+y", following)

        with db.read() as tx:
            assert tx.value("SELECT count(*) FROM plan_decisions") == 0
        assert outbox_items(workspace) == []


async def test_the_assistant_revises_as_soon_as_it_is_told_why(workspace, db, model_server):
    model_server.configure(workspace)
    draft = write_draft(workspace, author="assistant", body="Thursday is fine.")
    with db.write() as tx:
        requests.ask(tx, draft, 1, "assistant")
    model_server.script(use("update_draft", draft_id=draft.id, body="Friday is fine."), say("Done"))
    async with running(workspace, (80, 24)) as person:
        await person.press("v")
        await person.see("Thursday is fine.")
        await person.press("f")
        await person.type("offer Friday\n")
        await person.see("The assistant has revised it")
        await person.press("v")

        await person.see("+ Friday is fine.")
        first = str(model_server.requests[0])
        assert "offer Friday" in first and "Thursday is fine." in first
        assert outbox_items(workspace) == []


async def test_a_request_that_expires_leaves_the_status_bar_without_a_write(workspace, later):
    ask(workspace, "Body")
    async with running(workspace) as person:
        await person.see("1 to review")
        later(400 * clock.DAY)

        await person.app.mail.follow_clock()

        await person.until(lambda: not person.sees("1 to review"))
