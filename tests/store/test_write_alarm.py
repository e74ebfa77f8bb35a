import sys
import threading
from contextlib import closing

import pytest

from mailflare_services.store import state, write_alarm
from mailflare_services.store.write_alarm import WriteAlarm
from tests.support.sync import until


@pytest.mark.skipif(sys.platform != "linux", reason="It needs inotify.")
def test_a_write_rings_and_closing_ends_the_thread(db, monkeypatch):
    monkeypatch.setattr(write_alarm, "ACTIVE_SECONDS", 0.3)
    rung, before = threading.Event(), set(threading.enumerate())

    with closing(WriteAlarm(db.path, rung.set)) as alarm:
        [listener] = set(threading.enumerate()) - before
        until(lambda: not alarm.is_active)
        with db.write() as tx:
            state.put(tx, "key", 1)
        until(lambda: alarm.is_active and rung.is_set())

    listener.join(10)
    assert not listener.is_alive()


@pytest.mark.skipif(sys.platform != "linux", reason="It needs inotify.")
def test_it_rings_again_without_a_write_in_case_a_commit_was_slow(db, monkeypatch):
    monkeypatch.setattr(write_alarm, "ACTIVE_SECONDS", 0.1)
    rung = threading.Event()

    with closing(WriteAlarm(db.path, rung.set)) as alarm:
        assert rung.wait(10)
        assert not alarm.is_active


def test_without_notifications_the_store_is_always_worth_polling(db, monkeypatch):
    monkeypatch.setattr(write_alarm, "ACTIVE_SECONDS", 0)
    monkeypatch.setattr(sys, "platform", "darwin")

    with closing(WriteAlarm(db.path, print)) as alarm:
        assert alarm.is_active
