"""Runs the chores of `chore_list` in the sync process."""

import logging
import threading
from collections.abc import Callable

from mailflare_services.sync import locks
from mailflare_tui.runtime.workspace import Workspace

EVERY_SECONDS = 1
BUSY_ROUNDS = 4
"""After a change to the store, the chores run every second this many times."""
QUIET_SECONDS = 30
"""The pause at other times, when only the clock or config.toml can give a chore work."""
PAUSE_AFTER_FAULT_SECONDS = 30

log = logging.getLogger(__name__)


def run_chores(
    workspace: Workspace, stopped: threading.Event, changed: threading.Event | None = None
) -> None:
    """Each runs on a thread of its own, so that a slow or failing one disturbs nothing else.

    They run once or, given `changed`, until stopped. The caller sets `changed` after each change to
    the store, and after `stopped`.
    """
    repeat = changed is not None
    # The first pause leaves the processor to the first screen of mail.
    while not (repeat and stopped.wait(EVERY_SECONDS)):
        if lock := locks.try_lock(workspace.home, locks.CHORES):
            # Imported late, because a new account's first screen waits for this process to start.
            from mailflare_tui.daemon.chore_list import CHORES, WATCH_CHORES

            chores = {
                chore: threading.Event() for chore in CHORES + (WATCH_CHORES if repeat else [])
            }
            threads = [
                threading.Thread(
                    target=_run, args=[chore, workspace, stopped, due, repeat], daemon=True
                )
                for chore, due in chores.items()
            ]
            for thread in threads:
                thread.start()
            if changed:
                _schedule(stopped, changed, list(chores.values()))
            for thread in threads:
                thread.join()
            lock.release()
        if lock or not repeat:
            return


def _schedule(
    stopped: threading.Event, changed: threading.Event, dues: list[threading.Event]
) -> None:
    """Wakes the chores when they are due, and a last time so that they end."""
    rounds, is_last = BUSY_ROUNDS, False
    while not is_last:
        if changed.wait(0 if rounds else QUIET_SECONDS):
            changed.clear()
            rounds = BUSY_ROUNDS
        is_last, rounds = stopped.wait(EVERY_SECONDS), max(rounds - 1, 0)
        for due in dues:
            due.set()


def _run(
    chore: Callable[[Workspace], None],
    workspace: Workspace,
    stopped: threading.Event,
    due: threading.Event,
    repeat: bool,
) -> None:
    while True:
        try:
            chore(workspace)
        except Exception:
            log.exception("%s:%s failed.", chore.__module__, chore.__name__)
            if repeat:
                stopped.wait(PAUSE_AFTER_FAULT_SECONDS)
        if not repeat:
            return
        due.wait()
        due.clear()
        if stopped.is_set():
            return
