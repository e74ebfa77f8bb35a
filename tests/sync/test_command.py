"""`mailflare sync` as a process, and the child that the app keeps."""

import subprocess
import sys

from mailflare_services.store import fetch_requests
from mailflare_services.sync.syncer import Mode
from mailflare_tui.daemon import sync_run
from mailflare_tui.runtime import sync_process
from tests.support.store import account_toml, run_cli
from tests.support.sync import on, until


@on("pymap")
def test_one_broken_account_fails_the_command_and_stops_no_other(box):
    box.other.add("a")
    box.home.config.write_text(account_toml("broken", "b@example.com") + box.config())

    result = run_cli(box.home, "sync")

    assert (result.returncode, result.stdout, box.subjects()) == (1, "", ["a"])
    assert "broken: The IMAP server 127.0.0.1:1 refused the connection" in result.stderr
    assert run_cli(box.home, "sync", "--account", "work").returncode == 0


def test_no_account_or_an_unknown_one_is_wrong_usage(home):
    assert run_cli(home, "sync").returncode == 2
    home.config.write_text(account_toml())

    result = run_cli(home, "sync", "--account", "nope")

    assert result.returncode == 2
    assert "one of: work" in result.stderr


@on("pymap")
def test_a_watcher_follows_the_settings_and_outlives_a_broken_file(box):
    box.other.add("a")
    box.home.config.write_text(box.config(password_command="echo wrong"))
    watcher = box.spawn("--watch")
    assert "refused the login" in watcher.stderr.readline()

    box.home.config.write_text("[accounts")
    assert "goes on with the earlier settings" in watcher.stderr.readline()
    box.home.config.write_text(box.config())
    until(lambda: box.subjects() == ["a"])

    watcher.terminate()
    assert watcher.wait(60) == 0


@on("pymap")
def test_a_request_with_no_syncer_running_starts_one_that_only_fetches(box):
    box.other.add("a")
    box.sync()
    box.flag("a", "seen")
    box.other.add("b")
    with box.db.write() as tx:
        request = fetch_requests.request(tx, "work", "mail")

    sync_process.start_fetcher(box.home, "work")

    assert fetch_requests.wait(box.db, request, 90).new == 1
    until(lambda: not sync_process.is_syncing(box.home, "work"))
    assert box.other.picture()["INBOX"]["a"] == set()


@on("pymap")
def test_the_child_is_started_again_when_it_dies_and_ends_with_stop(box):
    child = sync_process.SyncChild(box.home)
    child.start()
    try:
        until(lambda: box.status().synced_at)
        child.process.kill()
        box.other.add("a")
        until(lambda: box.subjects() == ["a"])
    finally:
        child.stop()

    assert child.process.wait(60) == 0


@on("pymap")
def test_the_child_ends_when_its_parent_is_killed(box):
    script = (
        "from mailflare_services.home import Home"
        "\nfrom mailflare_tui.runtime.sync_process import SyncChild"
        "\nSyncChild(Home.locate()).start(); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as parent:
        until(lambda: box.status().synced_at)
        assert sync_process.is_syncing(box.home, "work")
        parent.kill()

    until(lambda: not sync_process.is_syncing(box.home, "work"))


@on("pymap")
def test_a_watcher_starts_its_chores_after_a_new_accounts_first_mail(box, monkeypatch):
    box.other.add("a")
    run, shown = sync_run.SyncRun(box.workspace, None, Mode(watch=True)), []

    def chores(*_, **__):
        shown.extend(box.subjects())
        run.stop()

    monkeypatch.setattr(sync_run, "run_chores", chores)
    monkeypatch.setattr(sync_run, "FIRST_MAIL_SECONDS", 90)

    run.watch()

    assert shown == ["a"]
