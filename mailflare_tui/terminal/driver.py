"""Reads the terminal's input. Textual's own reader wakes ten times a second to look for it."""

import codecs
import os
import select
import threading
import time
from typing import Any

from textual.drivers.linux_driver import LinuxDriver

from mailflare_tui.terminal.pasting import WholePastes

SILENCE_SECONDS = 0.1
"""An escape sequence that pauses for this long has ended."""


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
        parser, decode = WholePastes(self._debug), codecs.getincrementaldecoder("utf-8")().decode
        while not self.exit_event.is_set():
            timeout = None if parser._timeout_time is None else SILENCE_SECONDS
            ready, _, _ = select.select([self.fileno, self.exit_event], [], [], timeout)
            if self.fileno in ready and (text := decode(os.read(self.fileno, 4096))):
                for event in parser.feed(text):
                    self.process_message(event)
            for event in parser.tick():
                self.process_message(event)
        # Mouse reports that are still on their way are then discarded, and do not reach the shell.
        time.sleep(SILENCE_SECONDS)
