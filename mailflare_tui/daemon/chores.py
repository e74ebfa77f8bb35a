"""Runs the chores of `chore_list` in the sync process."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from mailflare_services.model.errors import StoreError
from mailflare_services.store.database import ChangeWatcher
from mailflare_services.sync import locks
from mailflare_tui.runtime.workspace import Workspace

EVERY_SECONDS = 1
BUSY_SECONDS = 4.5
"""For this long after a change to the store, the chores run every second."""
QUIET_SECONDS = 30
"""The pause at other times, when only the clock or config.toml can give a chore work."""
PAUSE_AFTER_FAULT_SECONDS = 30

log = logging.getLogger(__name__)


def run_chores(workspace: Workspace, stopped: threading.Event, *, repeat: bool) -> None:
    """Each runs on a thread of its own, so that a slow or failing one disturbs nothing else."""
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
            if repeat:
                _schedule(workspace, stopped, list(chores.values()))
            for thread in threads:
                thread.join()
            lock.release()
        if lock or not repeat:
            return


def _schedule(workspace: Workspace, stopped: threading.Event, dues: list[threading.Event]) -> None:
    """Wakes the chores when they are due, and a last time so that they end."""
    changed_at = woken_at = time.monotonic()
    with closing(ChangeWatcher(workspace.db)) as store:
        while True:
            is_last, now = stopped.wait(EVERY_SECONDS), time.monotonic()
            # The chores meet the same fault, and log it.
            with suppress(StoreError):
                if store.changed():
                    changed_at = now
            if is_last or now - changed_at < BUSY_SECONDS or now - woken_at >= QUIET_SECONDS:
                woken_at = now
                for due in dues:
                    due.set()
            if is_last:
                return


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
