"""Reads the terminal's input. Textual's own reader wakes ten times a second to look for it."""

import codecs
import errno
import os
import select
import signal
import threading
import time
from typing import Any

from textual.drivers.linux_driver import LinuxDriver

from mailflare_tui.terminal.pasting import WholePastes

SILENCE_SECONDS = 0.1
"""An escape sequence that pauses for this long has ended."""
HANG_UP_SECONDS = 1
"""How long a closed terminal's own SIGHUP gets to end the app."""


class _SelectableEvent(threading.Event):
    """An event that `select` can wait for."""

    def __init__(self) -> None:
        super().__init__()
        self._readable, self._writable = os.pipe()

    def fileno(self) -> int:
        return self._readable

    def set(self) -> None:
        if not self.is_set():
            super().set()
            os.write(self._writable, b".")

    def clear(self) -> None:
        if self.is_set():
            os.read(self._readable, 1)
            super().clear()


class Driver(LinuxDriver):
    exit_event: _SelectableEvent

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.exit_event = _SelectableEvent()

    def run_input_thread(self) -> None:
        parser = WholePastes(self._debug)
        decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        while not self.exit_event.is_set():
            timeout = None if parser._timeout_time is None else SILENCE_SECONDS
            ready, _, _ = select.select([self.fileno, self.exit_event], [], [], timeout)
            if self.fileno in ready:
                if not (data := self._read()):
                    self._end_without_terminal()
                    return
                if text := decode(data):
                    for event in parser.feed(text):
                        self.process_message(event)
            for event in parser.tick():
                self.process_message(event)
        # Mouse reports that are still on their way are then discarded, and do not reach the shell.
        time.sleep(SILENCE_SECONDS)

    def _read(self) -> bytes:
        """Empty once the terminal has closed."""
        try:
            return os.read(self.fileno, 4096)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return b""

    def _end_without_terminal(self) -> None:
        """Textual's own way out can block, since it writes to the terminal."""
        if not self.exit_event.wait(HANG_UP_SECONDS):
            os.kill(os.getpid(), signal.SIGTERM)
