"""The app's one fast timer. It slows down while nobody types and nothing writes to the store."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from textual.app import App
from textual.signal import Signal
from textual.timer import Timer

from mailflare_services.store.write_alarm import WriteAlarm
from mailflare_tui.shell.store import Store

TICK_SECONDS = 0.08
FAST_SECONDS = 1
"""How long one call of `speed_up` lasts."""
BULK_SECONDS = 1.5
"""A large sync commits without pause, and reading after each commit would hold up keys."""
TYPING_SECONDS = 0.4
"""Keys that come closer together than this are one run."""
TYPING_BULK_SECONDS = 5
"""During a large sync, indexing or an answer, the screen waits this long for keys to pause."""


class Ticker:
    def __init__(
        self,
        app: App[None],
        store: Store,
        in_bulk_sync: Callable[[], bool],
        in_bulk_indexing: Callable[[], bool],
    ) -> None:
        self.ticked: Signal[None] = Signal(app, "ticked")
        self._app, self._store = app, store
        self._in_bulk_sync, self._in_bulk_indexing = in_bulk_sync, in_bulk_indexing
        self._fast_until = self._polled_at = self._key_at = self._answering_until = 0.0
        self._timer: Timer | None = None
        self._alarm: WriteAlarm | None = None

    def start(self, store: Path) -> None:
        loop = asyncio.get_running_loop()
        self._timer = timer = self._app.set_interval(TICK_SECONDS, self._tick)
        self._alarm = WriteAlarm(store, lambda: loop.call_soon_threadsafe(timer.resume))

    def speed_up(self) -> None:
        self._fast_until = monotonic() + FAST_SECONDS
        if self._timer:
            self._timer.resume()

    def note_answer(self) -> None:
        """The assistant is answering, and so saves its text again and again."""
        self._answering_until = monotonic() + FAST_SECONDS
        self.speed_up()

    def key_pressed(self) -> None:
        self._key_at = monotonic()

    def _tick(self) -> None:
        assert self._timer and self._alarm
        if monotonic() - self._polled_at >= self._pause_between_polls():
            if not self._alarm.is_active and monotonic() > self._fast_until:
                self._timer.pause()
            self._polled_at = monotonic()
            self._store.poll()
        self.ticked.publish(None)

    def _pause_between_polls(self) -> float:
        if self._store.has_own_changes:
            return 0
        is_typing = monotonic() - self._key_at < TYPING_SECONDS
        is_answering = monotonic() < self._answering_until
        if is_typing and (is_answering or self._in_bulk_sync() or self._in_bulk_indexing()):
            return TYPING_BULK_SECONDS
        return BULK_SECONDS if self._in_bulk_sync() else 0

    def stop(self) -> None:
        if self._alarm:
            self._alarm.close()
