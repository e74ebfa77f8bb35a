import pytest

from mailflare_services.authority import filing, plans
from mailflare_services.model import clock
from mailflare_services.model.errors import Conflict
from mailflare_services.model.mail import Flag
from mailflare_services.plans import proposals
from mailflare_services.plans.proposals import Step
from mailflare_services.store import change_queue, folders
from tests.support.store import account_toml


def file_in(organizer, email, name):
    def move(tx):
        target = folders.add(tx, "work", name)
        filing.perform(tx, "Move", filing.moving(email, email.folders[0], target))

    organizer.do(move)


def test_confirming_applies_the_rows_that_were_not_dropped(organizer):
    wanted, dropped, other = (organizer.mail() for _ in range(3))
    plan_id = organizer.call(
        "propose_changes", email_ids=[wanted.id, dropped.id], destination="archive", mark_read=True
    )["plan_id"]

    plan = organizer.confirm(plan_id, {dropped.id})

    assert plan.summary == "Move 1 message to Archive, mark 1 read"
    assert (organizer.folders(wanted), organizer.now(wanted).unread) == (["Archive"], False)
    for email in (dropped, other):
        assert (organizer.folders(email), organizer.now(email).unread) == (["INBOX"], True)
    status = organizer.call("get_plan", plan_id=plan_id)
    assert (status["status"], status["counts"]) == ("applied", {"waiting": 1, "dropped": 1})
    log = organizer.do(lambda tx: tx.one("SELECT * FROM activity WHERE action = 'confirm_plan'"))
    assert log.caller == "person" and plan_id in log.ids


def test_a_plan_that_grew_during_its_review_is_neither_applied_nor_rejected(organizer):
    shown = organizer.review(organizer.move(organizer.mail(), "archive")["plan_id"])
    organizer.move(organizer.mail(), "trash")

    with pytest.raises(plans.Changed):
        organizer.confirm(shown)
    with pytest.raises(plans.Changed):
        organizer.do(plans.reject, shown)

    assert organizer.count("changes") == 0
    assert organizer.waiting() == [shown.plan.id]


def test_a_step_slipped_in_without_a_new_revision_is_not_applied(organizer):
    shown = organizer.review(organizer.move(organizer.mail(), "archive")["plan_id"])
    step = {"plan": shown.plan.id, "email": organizer.mail().id, "destination": "trash"}
    organizer.do(lambda tx: tx.insert("plan_steps", **step))

    with pytest.raises(plans.Changed):
        organizer.confirm(shown)


def test_mail_that_moved_during_the_review_needs_a_new_one_and_the_plan_survives(organizer):
    email = organizer.mail()
    shown = organizer.review(organizer.move(email, "archive")["plan_id"])
    file_in(organizer, email, "Projects")

    with pytest.raises(plans.Changed):
        organizer.confirm(shown)
    again = organizer.review(shown.plan.id)
    organizer.confirm(again)

    assert [row.effect for row in again.rows] == ["Projects → Archive (new)"]
    assert organizer.folders(email) == ["Archive"]


def test_steps_with_nothing_to_do_are_shown_as_skipped(organizer):
    read, filed, homeless = organizer.mail(seen=True), organizer.mail(), organizer.mail()
    organizer.mail(folder="Old")
    organizer.mail(folder="Attic/Old")
    organizer.call("mark_email_read", email_id=read.id)
    organizer.move(filed, "inbox")
    plan_id = organizer.move(homeless, "Old")["plan_id"]
    organizer.do(lambda tx: tx.run("DELETE FROM folders WHERE name = 'Old'"))

    reasons = {row.email_id: row.reason for row in organizer.review(plan_id).rows}
    organizer.confirm(plan_id)

    assert reasons == {
        read.id: "already read",
        filed.id: "already in INBOX",
        homeless.id: "cannot move to Old",
    }
    assert organizer.count("changes") == 0


def test_confirming_twice_applies_once(organizer):
    shown = organizer.review(organizer.move(organizer.mail(), "archive")["plan_id"])
    organizer.confirm(shown)

    with pytest.raises(Conflict, match="applied already"):
        organizer.confirm(shown)
    assert organizer.count("changes") == 1


def test_a_rejected_plan_changes_nothing_and_the_next_proposal_starts_a_new_one(organizer):
    email = organizer.mail()
    shown = organizer.review(organizer.move(email, "trash")["plan_id"])

    organizer.do(plans.reject, shown)

    with pytest.raises(Conflict, match="rejected"):
        organizer.confirm(shown)
    assert organizer.call("get_plan", plan_id=shown.plan.id)["status"] == "rejected"
    assert organizer.move(email, "archive")["plan_id"] != shown.plan.id
    assert organizer.folders(email) == ["INBOX"]


def test_an_expired_plan_needs_a_new_review(organizer, later):
    email = organizer.mail()
    shown = organizer.review(organizer.move(email, "archive")["plan_id"])
    later(8 * clock.DAY)

    assert organizer.waiting() == []
    assert organizer.call("get_plan", plan_id=shown.plan.id)["status"] == "expired"
    with pytest.raises(Conflict, match="expired"):
        organizer.confirm(shown)
    organizer.do(plans.renew, shown.plan.id)
    with pytest.raises(plans.Changed):
        organizer.confirm(shown)

    organizer.confirm(shown.plan.id)
    assert organizer.folders(email) == ["Archive"]


def test_the_plans_of_a_revoked_caller_expire(organizer):
    organizer.move(organizer.mail(), "archive")

    organizer.do(proposals.expire_for, ["client:agent"])

    assert organizer.waiting() == []


def test_undo_puts_everything_back_once(organizer):
    email = organizer.mail()
    proposal = organizer.call("propose_changes", query="hello", destination="trash", mark_read=True)
    plan = organizer.confirm(proposal["plan_id"])

    organizer.do(plans.undo, plan.id)

    assert (organizer.folders(email), organizer.now(email).unread) == (["INBOX"], True)
    assert organizer.call("get_plan", plan_id=plan.id)["counts"] == {"undone": 1}
    with pytest.raises(Conflict):
        organizer.do(plans.undo, plan.id)


def test_the_history_stays_true_once_sync_has_pruned_the_changes(organizer):
    kept, undone = (
        organizer.confirm(organizer.move(organizer.mail(), "archive")["plan_id"]) for _ in range(2)
    )
    organizer.do(plans.undo, undone.id)

    organizer.do(lambda tx: tx.run("DELETE FROM actions"))

    assert organizer.call("get_plan", plan_id=undone.id)["status"] == "undone"
    assert organizer.call("get_plan", plan_id=kept.id)["counts"] == {"done": 1}
    with pytest.raises(Conflict, match="too old"):
        organizer.do(plans.undo, kept.id)


def test_old_plans_leave_the_history(organizer, later):
    plan = organizer.confirm(organizer.move(organizer.mail(), "archive")["plan_id"])
    assert organizer.do(plans.past_keeping) == []
    later(91 * clock.DAY)

    assert organizer.do(plans.past_keeping) == [plan.id]
    organizer.do(plans.forget, [plan.id])

    assert organizer.count("plans") == organizer.count("plan_snapshots") == 0


class TestStandingConfirmation:
    @pytest.fixture(autouse=True)
    def _standing(self, workspace):
        workspace.home.config.write_text(account_toml(organize="apply"))
        workspace.reload()

    def test_flags_and_moves_apply_at_once_with_undo(self, organizer):
        email = organizer.mail()

        marked = organizer.call("mark_email_read", email_id=email.id, read=True)
        moved = organizer.move(email, "archive")

        assert marked["status"] == moved["status"] == "applied"
        assert (organizer.folders(email), organizer.now(email).unread) == (["Archive"], False)
        organizer.do(lambda tx: filing.undo(tx, change_queue.last_undoable(tx)))
        assert organizer.folders(email) == ["INBOX"]
        assert organizer.call("get_plan", plan_id=moved["plan_id"])["status"] == "undone"

    @pytest.mark.parametrize("destination", ["trash", "junk", "Team", "Trash/Later"])
    def test_risky_moves_wait_and_do_not_hold_up_the_others(self, organizer, destination):
        for folder in ("Team", "Trash", "Trash/Later"):
            organizer.mail(folder=folder)
        organizer.do(lambda tx: tx.run("UPDATE folders SET shared = 1 WHERE name = 'Team'"))
        risky, safe = organizer.mail(), organizer.mail()

        waits = organizer.move(risky, destination)
        applied = organizer.move(safe, "archive")
        marked = organizer.call("mark_email_read", email_id=risky.id, read=True)

        assert [result["status"] for result in (waits, applied, marked)] == [
            "proposed",
            *["applied"] * 2,
        ]
        assert (organizer.folders(risky), organizer.folders(safe)) == (["INBOX"], ["Archive"])
        assert organizer.waiting() == [waits["plan_id"]]
        organizer.confirm(waits["plan_id"])
        assert organizer.folders(risky)[0].lower() == destination.lower()

    def test_a_later_move_withdraws_a_waiting_one(self, organizer):
        email = organizer.mail()
        organizer.move(email, "trash")

        organizer.move(email, "archive")

        assert organizer.waiting() == []

    @pytest.mark.parametrize(
        ("owner", "destination"), [("assistant", "trash"), ("person", "archive")]
    )
    def test_the_wiring_checks_a_plan_for_itself(self, organizer, workspace, owner, destination):
        email = organizer.mail()
        plan_id = organizer.do(proposals.start, "work", owner)
        organizer.do(proposals.add, plan_id, [Step(email.id, destination=destination)])

        assert not plans.apply_if_standing(workspace.db, workspace.settings, plan_id)
        assert organizer.count("changes") == 0


def test_a_star_during_the_review_does_not_void_it(organizer):
    email = organizer.mail()
    shown = organizer.review(organizer.move(email, "archive")["plan_id"])
    organizer.do(filing.perform, "Star", filing.flagging([email], Flag.FLAGGED, True))

    organizer.confirm(shown)

    assert organizer.folders(email) == ["Archive"]
