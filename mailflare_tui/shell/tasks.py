"""Runs commands beside the screen, and holds each key until the one before has taken effect.

Textual sends a key to whatever has focus when it arrives. Text typed right after `r` would then
reach the mail list before the composer opens, and its `d` would trash a thread. A key that
waited keeps its own time, by which a review screen knows that it was typed ahead.
"""

import asyncio
import inspect
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.message_pump import MessagePump
from textual.screen import Screen

from mailflare_services.model.errors import MailflareError
from mailflare_tui.shell.keys import QUIT
from mailflare_tui.terminal.internals import PatchedApp
from mailflare_tui.terminal.quick_escape import Pair

Typed = events.Key | events.Paste

PAUSE = 0.003
PATIENCE = 2.5
"""Seconds for which keys wait on a command that has not opened its screen."""
LONGEST_REST = 0.4
_LINE_FEED = "ctrl+j"

log = logging.getLogger(__name__)

Work = Awaitable[object] | Callable[[], object]
"""A coroutine, or a function that may return one."""


class Tasks:
    def __init__(self, app: PatchedApp, on_failure: Callable[[Exception, bool], None]) -> None:
        """`on_failure` gets the error, and whether keys were waiting for the task."""
        self._app = app
        self._on_failure = on_failure
        self._holding: dict[object, list[Screen[Any]]] = {}
        """The tasks that hold keys, each with the screens that were open when it began."""

    def start(self, work: Work, *, holds_keys: bool) -> None:
        if self._app.leaving:
            if inspect.iscoroutine(work):
                work.close()
            return
        try:
            rest = work if inspect.isawaitable(work) else work()
        except Exception as error:
            self._on_failure(error, holds_keys)
            return
        if inspect.isawaitable(rest):
            if holds_keys:
                self._holding[rest] = self._app.screen_stack
            self._app.run_worker(self._finish(rest), name="task", description="task")

    async def run(self, work: Callable[[], object]) -> None:
        """As `start` without holding keys, for a caller that waits for the end."""
        try:
            if inspect.isawaitable(rest := work()):
                await rest
        except Exception as error:
            self._on_failure(error, False)

    async def _finish(self, rest: Awaitable[object]) -> None:
        try:
            await rest
        except Exception as error:
            self._on_failure(error, rest in self._holding)
        finally:
            self._holding.pop(rest, None)

    @property
    def holding_keys(self) -> bool:
        """Whether a task is at work and not waiting for the person, so a screen may yet appear."""
        return any(self._app.screen in screens for screens in self._holding.values())

    def release_keys(self) -> None:
        self._holding.clear()


class KeyQueue:
    def __init__(
        self,
        app: PatchedApp,
        tasks: Tasks,
        deliver: Callable[[Typed], Awaitable[None]],
        command_for: Callable[[str], object],
    ) -> None:
        self._app = app
        self._tasks = tasks
        self._command_for = command_for
        self._deliver = deliver
        self._waiting: deque[Typed] = deque()
        self.busy = False

    async def put(self, event: Typed) -> None:
        if self.busy or self._tasks.holding_keys:
            self._waiting.append(event)
        else:
            await self._hand_over(event)
        if not self.busy and not self._app.leaving:
            self.busy = True
            self._app.run_worker(self._drain(), name="keys", description="keys")

    async def _drain(self) -> None:
        try:
            await self._settle()
            while self._waiting and self._app.screen_stack:
                await self._hand_over(self._waiting.popleft())
                await self._settle()
        finally:
            self.busy = False

    async def _hand_over(self, event: Typed) -> None:
        if isinstance(event, Pair):
            event, *rest = event.meaning(self._app.screen, self._command_for)
            self._waiting.extendleft(rest)
        # Until the app has taken the terminal over, Enter arrives as a line feed.
        if isinstance(event, events.Key) and event.key == _LINE_FEED and not self._is_bound(event):
            event = events.Key("enter", "\r")
        await self._deliver(event)

    def _is_bound(self, event: events.Key) -> bool:
        return bool(self._command_for(event.key)) or event.key in self._app.screen.active_bindings

    async def _settle(self) -> None:
        # Pauses are counted, not timed, so that a slow import does not use up the patience.
        pauses, calm = 0, 0
        while calm < 2 and self._app.screen_stack:
            path = self._path()
            for node in path:
                await _caught_up(node)
            if not self._app.screen_stack:
                return
            calm = calm + 1 if path == self._path() else 0
            while self._app.screen_stack and self._tasks.holding_keys:
                pauses, calm = pauses + 1, 0
                await asyncio.sleep(PAUSE)
                if pauses * PAUSE > PATIENCE:
                    self._give_up()

    def _path(self) -> list[MessagePump]:
        """The way that a key takes, from the focused widget up to the app."""
        screen = self._app.screen
        return list((screen.focused or screen).ancestors_with_self)

    def _give_up(self) -> None:
        self._tasks.release_keys()
        if self.drop_waiting():
            text = "The last command is slow, so the keys typed since were ignored."
            self._app.notify(text, severity="warning", timeout=10)

    def drop_waiting(self) -> int:
        """Keys meant for a screen that has not come must not run as commands instead."""
        before = len(self._waiting)
        self._waiting = deque(
            event for event in self._waiting if getattr(event, "key", None) == QUIT
        )
        return before - len(self._waiting)


async def _caught_up(node: MessagePump) -> None:
    """Returns once the node has handled the messages that it has now, or has gone."""
    reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    if node.call_later(lambda: reached.set_result(None)):
        # The app has no task of its own, and ends this wait by cancelling its workers.
        ends: list[asyncio.Future[None]] = [reached] if node is node.app else [reached, node.task]
        await asyncio.wait(ends, timeout=PATIENCE, return_when=asyncio.FIRST_COMPLETED)


class Refresher:
    """Runs `reload` after each change, one run at a time, however fast the changes come."""

    def __init__(
        self, background: Callable[[Work], None], reload: Callable[[], Awaitable[object]]
    ) -> None:
        self._background, self._reload = background, reload
        self._stale = self._running = False

    def mark_stale(self, _signal: object = None) -> None:
        self._stale = True
        if not self._running:
            self._running = True
            self._background(self._catch_up)

    async def _catch_up(self) -> None:
        try:
            while self._stale:
                self._stale, began = False, time.monotonic()
                await self._reload()
                # A first sync commits without pause; following it may take a fifth of the time.
                await asyncio.sleep(min(4 * (time.monotonic() - began), LONGEST_REST))
        finally:
            self._running = False


def sentence_for(error: BaseException) -> str:
    if isinstance(error, MailflareError):
        return str(error)
    log.error("A command failed", exc_info=error)
    return f"That failed on a fault in Mailflare ({type(error).__name__}); mailflare.log has more."
