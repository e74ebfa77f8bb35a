"""What the app says about mail on its way out."""

import pytest

from tests.support.app import running
from tests.support.store import client, store_mail
from tests.support.writing import approve_draft, deliver, outbox_items, outbox_states, write_draft


def queue(workspace, *recipients):
    for to in recipients:
        approve_draft(workspace, write_draft(workspace, to, subject=f"For {to}").id)


def ask(workspace, **fields):
    draft = write_draft(workspace, author="client:agent", **fields)
    workspace.toolbox.call(client(), "request_send", {"draft_id": draft.id, "expected_revision": 1})


async def test_mail_that_failed_once_and_has_gone_since_is_not_called_unsent(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["MAIL"] = "451 later"
    queue(workspace, "ana@example.org")
    deliver(workspace), deliver(workspace, ignore_backoff=True)
    moody_smtp.faults["MAIL"] = "550 never"
    queue(workspace, "raj@example.org")
    deliver(workspace)

    async with running(workspace) as person:
        await person.see("“For raj@example.org” was not sent")

        assert len(person.toasts()) == 1


async def test_several_failures_are_one_toast(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["AUTH"] = "535 no"
    queue(workspace, "a@example.org", "b@example.org", "c@example.org")
    async with running(workspace) as person:
        deliver(workspace)

        await person.see("3 messages")
        [toast] = person.toasts()
        assert "refused the login" in toast and "O shows the Outbox" in toast


@pytest.mark.parametrize("plan", [False, True])
async def test_toasts_cover_nothing_of_a_review(workspace, plan):
    if plan:
        move = {"email_id": store_mail(workspace.db).id, "destination": "archive"}
        workspace.toolbox.call(client(), "move_email", move)
    else:
        ask(workspace, body="\n".join(f"{n:02} {'text ' * 14}end" for n in range(60)))
    async with running(workspace, (80, 24)) as person:
        await person.press("v")
        await person.until(lambda: getattr(person.app.screen, "armed", False))
        for number in range(8):
            person.app.warn(f"Notice {number}. " + "Long. " * 20)
        await person.until(lambda: "Notice 7" in person.text())

        screen = person.app.screen
        toast = screen.query("Toast").last()
        parts = [child for child in screen.children if child.display and child.visible]
        assert not [part for part in parts if part.region.overlaps(toast.region)]
        assert person.text().count("Notice") == 1 and person.sees("ctrl+y")


@pytest.mark.parametrize("way_in", [["v"], ["D", "v"]])
async def test_the_undo_key_works_wherever_an_approval_leaves_the_person(workspace, way_in):
    ask(workspace), ask(workspace)
    async with running(workspace) as person:
        await person.press(*way_in)
        await person.approve()
        await person.see("Z undoes")

        await person.press("Z")

        await person.see("It is a draft again")
        assert outbox_states(workspace) == ["cancelled"]


async def test_undo_does_not_claim_that_failed_mail_went_out(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["MAIL"] = "550 never"
    queue(workspace, "ana@example.org")
    deliver(workspace)
    async with running(workspace) as person:
        await person.press("Z")

        await person.see("It is a draft again")
        assert outbox_items(workspace) == []
