"""A syncer that keeps running."""

import time

from mailflare_services.imap import connection, idle
from mailflare_services.store.database import ChangeWatcher
from mailflare_services.sync import backoff, download, scan, syncer
from tests.support.imap_proxy import SILENCE
from tests.support.sync import on, until
from tests.support.writing import approve_draft, write_draft


def watching(box, **mode):
    worker = box.watch(**mode)
    until(lambda: box.status().synced_at)
    return worker


def test_new_mail_and_the_persons_changes_pass_without_being_asked_for(box, monkeypatch):
    # With IDLE, nothing else may be what finds the mail.
    monkeypatch.setattr(syncer, "POLL_SECONDS", 0.1 if box.kind == "bare_dovecot" else 999)
    monkeypatch.setattr(syncer, "SURVEY_SECONDS", 999)
    box.other.create("Elsewhere")
    watching(box)

    box.other.add("a")
    until(lambda: box.subjects() == ["a"])
    box.flag("a", "flagged")
    until(lambda: box.other.picture()["INBOX"] == {"a": {"flagged"}})
    box.other.move("a", "INBOX", "Elsewhere")
    until(lambda: (box.subjects(), box.subjects("Elsewhere")) == ([], ["a"]))


@on("dovecot")
def test_other_folders_are_surveyed_now_and_then(box, monkeypatch):
    monkeypatch.setattr(syncer, "SURVEY_SECONDS", 0.1)
    watching(box)

    box.other.add("a", "Lists")

    until(lambda: box.subjects("Lists") == ["a"])


@on("pymap")
def test_a_request_for_mail_is_answered_with_how_much_is_new(box):
    box.other.create("Lists")
    watching(box)
    for subject in "ab":
        box.other.add(subject, "Lists")

    assert box.ask("mail").new == 2
    assert box.ask("mail").new == 0


@on("dovecot")
def test_an_idle_watcher_sends_and_commits_nothing(box, monkeypatch):
    monkeypatch.setattr(syncer, "SURVEY_SECONDS", 999)
    monkeypatch.setattr(syncer, "TICK_SECONDS", 0.02)
    watching(box)
    store = ChangeWatcher(box.db)

    def quiet_for_many_ticks():
        before = len(box.proxy.commands)
        time.sleep(1.2)
        return not store.changed() and len(box.proxy.commands) == before

    until(quiet_for_many_ticks, 25)
    store.close()


@on("dovecot")
def test_a_survey_that_finds_nothing_commits_nothing_unless_it_was_asked_for(box, monkeypatch):
    monkeypatch.setattr(syncer, "SURVEY_SECONDS", 0.05)
    monkeypatch.setattr(syncer, "TICK_SECONDS", 0.02)
    watching(box)
    store = ChangeWatcher(box.db)

    def quiet_for_three_surveys():
        before = len(box.proxy.sent("^LIST"))
        until(lambda: len(box.proxy.sent("^LIST")) > before + 3)
        return not store.changed()

    until(quiet_for_three_surveys)
    store.close()
    recorded = box.status().synced_at
    box.ask("mail")
    until(lambda: box.status().synced_at > recorded)


@on("pymap")
def test_dropped_connections_are_made_again(box, monkeypatch):
    monkeypatch.setitem(backoff.PAUSES, backoff.MailflareError, (0.01, 60))
    watching(box)
    until(lambda: box.proxy.sent("^IDLE"))
    box.proxy.down = True
    box.proxy.cut_all()
    until(lambda: box.status().state == "offline")
    assert box.ask("mail").error == box.status().detail

    box.other.add("a")
    box.proxy.down = False

    until(lambda: box.subjects() == ["a"] and box.status().state == "idle")


@on("pymap")
def test_silent_connections_are_noticed(box, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(idle, "RENEW_SECONDS", 0.2)
    monkeypatch.setattr(syncer, "SURVEY_SECONDS", 999)
    monkeypatch.setattr(syncer, "POLL_SECONDS", 999)
    watching(box)
    box.proxy.on("^DONE", SILENCE)
    until(lambda: not box.proxy.rules[0].times)
    box.proxy.on("^EXAMINE", SILENCE)

    box.other.add("a")

    until(lambda: box.subjects() == ["a"])


@on("pymap")
def test_a_wrong_password_is_tried_once_however_often_mail_is_asked_for(box):
    box.home.config.write_text(box.config(password_command="echo wrong"))
    box.watch()
    until(lambda: box.status().state == "failed")

    answers = [box.ask("mail").error for _ in range(3)]

    assert all("refused the login" in answer for answer in answers)
    assert len(box.proxy.sent("^LOGIN")) == 1


def test_pauses_between_tries_double_up_to_a_minute(monkeypatch):
    now = 0
    monkeypatch.setattr(backoff, "time", type("Clock", (), {"monotonic": lambda: now}))
    waiting, pauses = backoff.Backoff(), []
    for _ in range(8):
        waiting.failed(backoff.MailflareError("down"), retry=True)
        began = now
        while not waiting.is_over:
            now += 1
        pauses.append(now - began)

    assert pauses == [1, 2, 4, 8, 16, 32, 60, 60]


@on("dovecot")
def test_a_long_first_sync_makes_way_for_changes_new_mail_and_an_opened_folder(box, monkeypatch):
    monkeypatch.setattr(scan, "NEWEST", 1)
    monkeypatch.setattr(download, "BATCH_MESSAGES", 1)
    for number in range(150):
        box.other.add(f"m{number}")
    for subject in "xyz":
        box.other.add(subject, "Trash")
    box.proxy.on("BODY", lambda _: time.sleep(0.2), times=999)
    box.watch()
    until(lambda: box.status().done)

    box.move("m149", "INBOX", "Archive")
    until(lambda: box.proxy.sent("^UID MOVE"))
    box.other.add("new")
    until(lambda: "new" in box.subjects())
    box.ask("folder", "Trash")
    until(lambda: box.subjects("Trash") == list("xyz"))

    status = box.status()
    assert status.state == "syncing"
    assert status.done < status.total


@on("pymap")
def test_one_sync_beside_a_watcher_has_the_watcher_do_it_all(box, smtp_server):
    watching(box)
    until(lambda: box.proxy.sent("^IDLE"))
    box.other.add("a", "Lists")
    approve_draft(box.workspace, write_draft(box.workspace).id, undo_seconds=1)

    box.sync()

    assert (box.subjects("Lists"), box.other.subjects("Sent")) == (["a"], ["Plans"])
    assert len(box.proxy.sent("^LOGIN")) == 2
    box.proxy.on('EXAMINE "Lists"', "NO Locked", times=99)
    assert box.try_sync() == ["Lists could not be synced: Locked."]


@on("pymap")
def test_a_second_watcher_waits_for_the_lock_and_then_takes_over(box):
    first = watching(box, fetch_only=True)
    box.other.add("a")
    until(lambda: box.subjects())
    box.flag("a", "seen")
    box.watch()
    assert box.ask("mail").error == ""
    assert box.other.picture()["INBOX"] == {"a": set()}

    first.stop()

    until(lambda: box.other.picture()["INBOX"] == {"a": {"seen"}})
