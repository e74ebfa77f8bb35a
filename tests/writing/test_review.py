import asyncio

from textual import events
from textual.widgets import Button

from mailflare_services.drafts import blobs, requests
from mailflare_services.model import clock
from mailflare_tui.shell import approval
from tests.support.app import running
from tests.support.store import client, store_mail
from tests.support.writing import open_drafts, outbox_items, outbox_states, write_draft

SMALL = (80, 24)


def call(workspace, name, **arguments):
    return workspace.toolbox.call(client(), name, arguments).data


def requested(workspace, *to, **fields):
    draft = write_draft(workspace, *to, author="client:agent", **fields)
    return call(workspace, "request_send", draft_id=draft.id, expected_revision=1)


def status(workspace, request):
    return call(workspace, "get_send_request", request_id=request["request_id"])["status"]


async def armed(person):
    await person.until(lambda: getattr(person.app.screen, "armed", False))


def chord(person, at):
    """ctrl+y as if the terminal had reported it at that time."""
    key = events.Key("ctrl+y", None)
    key.time = at
    person.app.screen.post_message(key)


async def test_the_review_shows_everything_that_goes_out_and_who_drafted_it(workspace):
    with workspace.db.write() as tx:
        file = blobs.keep(tx, "[b]plan.pdf", "application/pdf", bytes(2000))
    requested(
        workspace,
        '"boss@example.com" <eve@evil.example>',
        cc="raj@example.org",
        bcc="hidden@example.org",
        subject="[/x] Plans",
        body="See\u200bthis [red]now[/red]\x1b[2J",
        attachments=(file,),
    )
    async with running(workspace, SMALL) as person:
        await person.press("v")
        await armed(person)

        for text in (
            "Review and send",
            "by the client agent",
            "From me@example.com",
            "To eve@evil.example “boss@example.com”",
            "Cc raj@example.org",
            "Bcc hidden@example.org",
            "[/x] Plans",
            "[b]plan.pdf 2.0 kB",
            "You have never written to eve@evil.example",
            "See<U+200B>this [red]now[/red][2J",
        ):
            assert person.sees(text), person.text()
        assert not person.app.screen.query(Button)


async def test_every_recipient_and_every_line_can_be_reached_on_a_small_screen(workspace):
    people = [f"person{n}@example.org" for n in range(40)]
    words = [f"word{n}." for n in range(450)]
    body = "\n".join(words[:250]) + "\n" + " " * 300 + " ".join(words[250:])
    requested(workspace, ",".join(people[:30]), bcc=",".join(people[30:]), body=body)
    async with running(workspace, SMALL) as person:
        await person.press("v")
        await person.see("more lines")
        await person.see("40 recipients")

        def top():
            return person.text().split("\n")[2][:70]

        seen = person.text()
        while "word449." not in seen:
            before = top()
            await person.press("space")
            await person.until(lambda before=before: top() != before)
            seen += "\n" + person.text()
        await person.see("lines above")

        assert set(people + words) <= set(seen.split())


async def test_typing_ahead_pasting_and_plain_keys_send_nothing(workspace):
    requested(workspace)
    async with running(workspace) as person:
        await person.press("v", "ctrl+y")
        await armed(person)
        await person.press("enter", "y", "Y", "space", "tab", "enter", "ctrl+s")
        await person.paste("\x19")
        chord(person, person.app.screen._armed_at - 0.01)
        await person.press("j")
        await armed(person)

        assert outbox_states(workspace) == []
        await person.approve()
        await person.until(lambda: outbox_states(workspace) == ["queued"])


async def test_a_held_chord_approves_only_what_was_on_screen_when_it_went_down(workspace):
    requested(workspace, subject="First"), requested(workspace, subject="Second")
    async with running(workspace) as person:
        await person.press("v")
        await person.approve()
        await person.see("2 of 2")
        await armed(person)

        # The key starts to repeat only after the second review has armed.
        start = person.app.screen._armed_at
        approval.ApprovalScreen._last_press = start - 0.5
        for repeat in range(3):
            chord(person, start + 0.03 * repeat)
        await person.press("j")
        await armed(person)

        assert [item.subject for item in outbox_items(workspace)] == ["First"]


async def test_a_change_voids_the_review_until_the_person_asks_for_the_new_text(workspace):
    request = requested(workspace, body="Harmless")
    async with running(workspace) as person:
        await person.press("v")
        await armed(person)

        id = request["draft_id"]
        call(workspace, "update_draft", draft_id=id, expected_revision=1, body="Swapped")
        await person.see("The draft has changed")
        await asyncio.sleep(approval.ARMING_SECONDS * 1.5)
        await person.press("ctrl+y")
        assert outbox_states(workspace) == [] and not person.sees("Swapped")

        await person.press("r")
        await person.see("Swapped")
        await person.approve()
        await person.until(lambda: outbox_states(workspace) == ["queued"])


async def test_a_review_left_open_too_long_sends_nothing(workspace, later):
    requested(workspace)
    async with running(workspace) as person:
        await person.press("v")
        await armed(person)
        later(16 * clock.MINUTE)

        await person.press("ctrl+y")

        await person.see("over 15 minutes old")
        assert outbox_states(workspace) == []


async def test_v_walks_requests_and_plans_oldest_first(workspace):
    first = requested(workspace, subject="Oldest")
    call(workspace, "move_email", email_id=store_mail(workspace.db).id, destination="archive")
    last = requested(workspace, subject="Newest")
    async with running(workspace) as person:
        await person.press("v")
        await person.see("Oldest")
        await person.press("d")
        await person.see("Review changes")
        await person.approve()
        await person.see("Newest")
        await person.press("escape")

        await person.see_no("Review and send")
        assert [status(workspace, request) for request in (first, last)] == [
            "rejected",
            "pending_approval",
        ]
        assert len(open_drafts(workspace)) == 2


async def test_editing_from_the_review_sends_the_persons_words(workspace):
    request = requested(workspace, body="Yes")
    async with running(workspace) as person:
        await person.press("v")
        await person.see("Yes")
        await person.press("e")
        await person.type(", gladly")
        await person.press("ctrl+s")
        await person.see("by the client agent, edited by you")
        assert person.sees("Yes, gladly")
        await person.approve()

        await person.until(lambda: outbox_states(workspace) == ["queued"])
        assert status(workspace, request) == "queued"


async def test_drafts_marks_an_expired_request_and_discards_on_confirmation(workspace):
    requested(workspace, subject="Forgotten")
    with workspace.db.write() as tx:
        requests.expire_for(tx, ["client:agent"])
    async with running(workspace, SMALL) as person:
        await person.press("D")
        await person.see("request expired")

        await person.press("d", "y")

        await person.see("No drafts")
        assert open_drafts(workspace) == []


async def test_a_draft_that_cannot_be_sent_says_why(workspace):
    write_draft(workspace, "ana@")
    async with running(workspace, SMALL) as person:
        await person.press("D", "v")

        await person.see("'ana@' is not a mail address")
        assert not person.app.screen.armed
