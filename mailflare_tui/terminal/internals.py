"""The private parts of Textual that the app relies on, under public names."""

from typing import Any

from rich.text import Text
from textual.app import App
from textual.keys import _character_to_key

from mailflare_tui.terminal import partial_frames, quick_escape
from mailflare_tui.terminal.driver import Driver

character_to_key = _character_to_key


class PatchedApp(App[None], inherit_bindings=False):
    def __init__(self, **options: Any) -> None:
        quick_escape.install()
        partial_frames.install()
        super().__init__(driver_class=Driver, **options)
        self._terminal_title: str | None = None

    @property
    def leaving(self) -> bool:
        return self._exit or not self.is_running

    def write_to_terminal(self, sequence: str) -> None:
        """In turn with the screen's own output."""
        if self._driver and not self.leaving:
            self._driver.write(sequence)
            self._driver.flush()

    def set_terminal_title(self, title: str | None) -> None:
        """None gives the terminal back the title that it had before the first call."""
        if title != self._terminal_title and self._driver:
            save = "\x1b[22;2t" if self._terminal_title is None else ""
            self._driver.write(f"{save}\x1b]2;{title}\x07" if title else "\x1b]2;\x07\x1b[23;2t")
            self._terminal_title = title

    def explain_crash(self, error: BaseException) -> str | None:
        """A sentence to print in place of the traceback."""
        return None

    def _fatal_error(self) -> None:
        """As Textual's, but without the local variables, which hold mail and passwords."""
        from rich.traceback import Traceback

        error = getattr(self._exception, "error", self._exception)  # A worker wraps its error.
        sentence = self.explain_crash(error) if error else None
        self.panic(Text(sentence) if sentence else Traceback())
