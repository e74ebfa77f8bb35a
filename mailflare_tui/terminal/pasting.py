"""Keeps pasted text from acting as keys.

Textual takes an escape character inside a paste for the start of a key, and hands what follows
to the app as key presses. Coloured output copied from a terminal would then run commands, and a
control character in it could approve a review.
"""

from collections.abc import Iterator

from textual import events
from textual._xterm_parser import XTermParser
from textual.message import Message

from mailflare_services.mime.invisible import plain_body
from mailflare_tui.terminal.reports import ANSWERS

_START, _END = "\x1b[200~", "\x1b[201~"


class WholePastes(XTermParser):
    """Takes each paste out of the input, so that Textual's parser never sees its text."""

    _recent = ""
    """The last of the input, since a read can end in the middle of a mark."""
    _pasted: list[str] | None = None

    def feed(self, data: str) -> Iterator[Message]:
        if not data:
            yield from super().feed(data)
        data = ANSWERS.take_from(data)
        while data:
            # Text can hold an end mark of its own, so the last one that has come counts.
            seen = self._recent + data
            found = seen.find(_START) if self._pasted is None else seen.rfind(_END)
            cut = len(data) if found < 0 else found + len(_START) - len(self._recent)
            taken, data = data[:cut], data[cut:]
            self._recent = seen[1 - len(_START) :] if found < 0 else ""
            if self._pasted is None:
                keys = super().feed(taken if found < 0 else taken + _END)
                yield from (key for key in keys if not isinstance(key, events.Paste))
                self._pasted = None if found < 0 else []
                continue
            self._pasted.append(taken)
            if found >= 0:
                text, self._pasted = "".join(self._pasted).removesuffix(_END), None
                yield events.Paste(plain_body(text))
