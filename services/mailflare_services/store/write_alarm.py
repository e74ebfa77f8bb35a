"""Tells when the store's files are written, so that an idle process need not keep polling.

It uses Linux's inotify. Elsewhere, or with no inotify instance left, it always reports activity.
"""

import os
import select
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

ACTIVE_SECONDS = 0.6
"""A commit becomes visible only after its write, so polling goes on for this long."""
LONGEST_SILENCE_SECONDS = 10

_PAUSE_SECONDS = 0.25
_IN_MODIFY = 2


class WriteAlarm:
    """Calls `on_write` from a thread of its own, at most four times a second.

    It repeats the call after pauses that double, for a commit that a slow disk has delayed.
    """

    def __init__(self, store: Path, on_write: Callable[[], object]) -> None:
        self._on_write = on_write
        self._written_at = time.monotonic()
        self._lock = threading.Lock()
        self._watch: tuple[int, int] | None = None
        if sys.platform == "linux":
            import ctypes

            self._libc = ctypes.CDLL(None)
            self._start(store.resolve().parent)

    def _start(self, folder: Path) -> None:
        if (events := self._libc.inotify_init1(os.O_CLOEXEC)) < 0:
            return
        if (watch := self._libc.inotify_add_watch(events, bytes(folder), _IN_MODIFY)) < 0:
            os.close(events)
            return
        self._watch = events, watch
        threading.Thread(target=self._listen, args=[events], daemon=True).start()

    @property
    def is_active(self) -> bool:
        """Whether a commit may be about to show."""
        return self._watch is None or time.monotonic() - self._written_at < ACTIVE_SECONDS

    def _listen(self, events: int) -> None:
        waiting = select.poll()
        waiting.register(events, select.POLLIN)
        while True:
            silence = max(time.monotonic() - self._written_at, _PAUSE_SECONDS)
            if written := bool(waiting.poll(1000 * min(silence, LONGEST_SILENCE_SECONDS))):
                os.read(events, 1 << 16)
            with self._lock:
                if self._watch is None:
                    os.close(events)
                    return
                if written:
                    self._written_at = time.monotonic()
                self._on_write()
            if written:
                time.sleep(_PAUSE_SECONDS)

    def close(self) -> None:
        """Removing the watch is itself an event, which ends the thread."""
        with self._lock:
            if self._watch:
                self._libc.inotify_rm_watch(*self._watch)
            self._watch = None
