"""The app's one fast timer. It slows down while nobody types and nothing writes to the store."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from textual.app import App
from textual.signal import Signal
from textual.timer import Timer

from mailflare_services.store.write_alarm import WriteAlarm

TICK_SECONDS = 0.08
FAST_SECONDS = 1
"""How long one call of `speed_up` lasts."""
BULK_SECONDS = 1.5
"""A large sync commits without pause, and reading after each commit would hold up keys."""


class Ticker:
    def __init__(
        self, app: App[None], poll_store: Callable[[], None], in_bulk_sync: Callable[[], bool]
    ) -> None:
        self.ticked: Signal[None] = Signal(app, "ticked")
        self._app, self._poll_store = app, poll_store
        self._in_bulk_sync = in_bulk_sync
        self._fast_until = self._polled_at = 0.0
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

    def _tick(self) -> None:
        assert self._timer and self._alarm
        if not self._alarm.is_active and monotonic() > self._fast_until:
            self._timer.pause()
        if monotonic() - self._polled_at > BULK_SECONDS or not self._in_bulk_sync():
            self._polled_at = monotonic()
            self._poll_store()
        self.ticked.publish(None)

    def stop(self) -> None:
        if self._alarm:
            self._alarm.close()
