import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from mailflare_services.assistant import chat_lock
from mailflare_services.assistant.auto_draft import jobs
from mailflare_services.config.config_edit import remove_table
from mailflare_services.model import clock
from mailflare_services.store import state
from mailflare_services.store.database import ChangeWatcher
from tests.support.auto_draft import Desk, answer
from tests.support.model_server import Step
from tests.support.store import make_mail, run_cli


@pytest.fixture
def later(monkeypatch):
    def move(seconds):
        moment = clock.now() + seconds
        monkeypatch.setattr(clock, "now", lambda: moment)

    return move


@contextmanager
def mid_answer(desk):
    """Runs the queue on a thread, whose model is half-way through its answer inside the block."""
    asked, hold = threading.Event(), threading.Event()
    desk.model.script(lambda _: asked.set() or answer("The held answer.", hold=hold))
    with ThreadPoolExecutor() as pool:
        worker = pool.submit(desk.work)
        try:
            assert asked.wait(60)
            yield worker
        finally:
            hold.set()
        worker.result()


def test_a_job_is_part_of_its_messages_commit(desk):
    with pytest.raises(ZeroDivisionError), desk.db.write():
        lost = desk.arrive()
        assert desk.job(lost)
        raise ZeroDivisionError
    assert desk.job(lost) is None


def test_mail_that_did_not_newly_arrive_gets_no_job(desk):
    assert desk.job(desk.store()) is None


def test_jobs_do_not_pile_up_where_the_feature_is_off(desk):
    email = desk.arrive(account="personal", to="me@example.net")
    desk.work()
    assert desk.job(email) is None


def test_turning_it_on_does_not_reach_back(desk):
    desk.configure(enabled=False)
    desk.work()
    before = desk.arrive()
    time.sleep(0.05)  # A file's time of change is coarser than the clock.
    desk.configure(enabled=True)
    after = desk.arrive()
    desk.work()
    assert desk.job(before) is None
    assert [draft.about for draft in desk.drafts()] == [after.id]


def test_a_job_left_for_days_is_not_run(desk, later):
    email = desk.arrive()
    later(3 * clock.DAY)
    desk.work()
    assert "two days" in desk.job(email).reason


def test_an_idle_queue_writes_nothing(desk):
    watcher = ChangeWatcher(desk.db)
    desk.work()
    assert not watcher.changed()
    watcher.close()


def test_three_attempts_with_backoff_then_only_a_retry_helps(desk, later):
    desk.model.script(*[Step("overloaded", status=500)] * 3)
    email = desk.arrive()
    for attempts, wait in ((1, 0), (1, 50), (2, 11), (2, 590), (3, 11), (3, clock.HOUR)):
        later(wait)
        desk.work()
        assert len(desk.model.requests) == attempts
    assert desk.job(email).state == "failed"

    with desk.db.write() as tx:
        jobs.request_again(tx, desk.job(email).id)
    desk.work()
    assert len(desk.drafts()) == 1


def test_one_job_runs_at_a_time_and_a_lost_lease_makes_no_second_draft(desk, later):
    email, _ = desk.arrive("One"), desk.arrive("Two")
    with mid_answer(desk) as first_process:
        desk.work()
        assert len(desk.model.requests) == 1

        later(jobs.LEASE_SECONDS + 1)
        desk.work()
        first_process.result(60)
    later(clock.HOUR)
    desk.work()
    assert [d.content.body for d in desk.drafts() if d.about == email.id] == ["Tuesday is fine."]
    assert desk.job(email).attempts == 2


def test_a_job_gives_way_to_the_persons_chat_at_no_cost(desk):
    email = desk.arrive()
    with mid_answer(desk) as worker, chat_lock.generating(desk.db):
        worker.result(60)
        desk.work()
        assert (desk.job(email).state, desk.job(email).attempts) == ("waiting", 0)
        assert len(desk.model.requests) == 1
    desk.work()
    assert len(desk.drafts()) == 1


def test_mail_that_comes_while_the_model_writes_supersedes_its_answer(desk):
    first = desk.arrive()
    with mid_answer(desk):
        second = desk.arrive(references=[first.message_id])
    assert desk.job(first).state == "superseded"
    assert [draft.about for draft in desk.drafts()] == [second.id]


def test_turning_the_assistant_off_stops_jobs_and_keeps_drafts(desk):
    done = desk.arrive()
    desk.work()
    running, waiting = desk.arrive(), desk.arrive()
    with mid_answer(desk) as worker:
        remove_table(desk.workspace.home.config, ("assistant",))
        worker.result(60)
    assert all("turned off" in desk.job(email).reason for email in (running, waiting))
    assert [draft.about for draft in desk.drafts()] == [done.id]


def test_jobs_rest_after_a_restore_until_the_person_resumes(desk):
    desk.arrive()
    for paused, drafts in ((True, 0), (False, 1)):
        with desk.db.write() as tx:
            state.put(tx, state.PAUSED, paused)
        desk.work()
        assert len(desk.drafts()) == drafts


def test_sync_drafts_for_new_mail_only_and_a_failing_model_does_not_disturb_it(
    live, imap_server, smtp_server, model_server
):
    desk = Desk(live, model_server)
    imap_server.append(make_mail("Old", "from-before"))
    assert run_cli(live.home, "sync").returncode == 0
    imap_server.append(make_mail("New", "Does Tuesday work?"))
    model_server.script(Step("broken", status=500))
    assert run_cli(live.home, "sync").returncode == 0
    assert (len(model_server.requests), desk.drafts()) == (1, [])

    assert run_cli(live.home, "sync").returncode == 0
    assert [draft.content.subject for draft in desk.drafts()] == ["Re: New"]
    assert "from-before" not in model_server.received
    assert not smtp_server.deliveries
    assert not imap_server.messages("Drafts")
