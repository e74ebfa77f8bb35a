"""Runs a script in Monty: a Python subset in a process of its own, without files or network."""

import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mailflare_services.config import extras
from mailflare_services.model import cancellation
from mailflare_services.model.errors import InvalidArgument, MailflareError, RateLimited

MAX_SECONDS = 60.0
MAX_MEMORY = 128_000_000
MAX_OUTPUT = 8_000
"""Characters: about 2,000 tokens."""
MAX_AT_ONCE = 4
"""Scripts in one process. Each makes one call at a time, so this bounds their calls too."""

_slots = threading.BoundedSemaphore(MAX_AT_ONCE)


class Stop(Exception):
    """Raised by a host function to end the script, whatever the script would catch."""

    def __init__(self, reason: MailflareError) -> None:
        self.reason = reason


@dataclass
class Printed:
    text: str = ""
    truncated: bool = False

    def add(self, _stream: str, text: str) -> None:
        room = MAX_OUTPUT - len(self.text)
        self.text += text[:room]
        self.truncated |= len(text) > room


def run(code: str, functions: Mapping[str, Callable[..., Any]]) -> Printed:
    extras.SCRIPTS.require()
    if not _slots.acquire(blocking=False):
        raise RateLimited(f"{MAX_AT_ONCE} scripts are running already; try again when one ends.")
    try:
        return _run(code, functions)
    finally:
        _slots.release()


def _run(code: str, functions: Mapping[str, Callable[..., Any]]) -> Printed:
    from pydantic_monty import Monty, MontyError, ResourceLimits

    printed = Printed()
    stopped: list[MailflareError] = []
    # The worker keeps a time limit of its own too, in case this process dies first.
    limits = ResourceLimits(max_memory=MAX_MEMORY, max_feed_duration_secs=MAX_SECONDS + 1)
    with Monty(max_processes=1) as pool, pool.checkout(limits=limits) as session:
        worker = session.worker_pid

        def stop(reason: MailflareError) -> None:
            stopped.append(reason)
            if worker:
                with suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)

        def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*positional: Any, **named: Any) -> Any:
                try:
                    return function(*positional, **named)
                except Stop as ending:
                    stop(ending.reason)
                    return None

            return call

        # Monty's clock stands still during host calls and sleeps, so the deadline is kept here.
        ended, cancelled = threading.Event(), cancellation.signal.get()
        threading.Thread(target=_supervise, args=[stop, ended, cancelled], daemon=True).start()
        try:
            lookup = {name: guarded(function) for name, function in functions.items()}
            session.feed_run(code, external_lookup=lookup, print_callback=printed.add)
        except MontyError as error:
            stopped.append(_explained(error))
        finally:
            ended.set()
    if stopped:
        raise stopped[0]
    return printed


def _supervise(
    stop: Callable[[MailflareError], None],
    ended: threading.Event,
    cancelled: threading.Event | None,
) -> None:
    deadline = time.monotonic() + MAX_SECONDS
    while not ended.wait(0.05):
        if cancelled and cancelled.is_set():
            stop(InvalidArgument("The script was cancelled."))
            return
        if time.monotonic() > deadline:
            stop(InvalidArgument(f"The script was stopped after {MAX_SECONDS:g} seconds."))
            return


def _explained(error: Exception) -> InvalidArgument:
    from pydantic_monty import MontyRuntimeError, MontySyntaxError

    if not isinstance(error, MontyRuntimeError | MontySyntaxError):
        return InvalidArgument("The script crashed its sandbox, probably by using too much memory.")
    cause = error.exception()
    if isinstance(cause, MemoryError):
        return InvalidArgument(f"The script was stopped at {MAX_MEMORY // 10**6} MB of memory.")
    where = "".join(f" on line {frame.line}" for frame in error.traceback()[-1:])
    message = f"The script failed{where}: {error.display('type-msg')[:500]}"
    if isinstance(cause, OSError | ImportError | NotImplementedError):
        message += ". A script has no files, network or shell, only the read tools."
    return InvalidArgument(message)
