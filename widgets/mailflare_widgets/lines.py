"""The bases of the widgets that draw only the lines on screen, however many they have."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from textwrap import wrap

from textual import events
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from mailflare_widgets.ink import Span, clip, ink_of, width_of

KEPT_LINES = 300
FAR = 10**9
"""More lines than anything has."""


class Lines(Widget, can_focus=True):
    """Scrolls by itself, which needs no layout pass, and draws its scroll bar in the last cell."""

    ALLOW_SELECT = False
    GROUND = "page"
    WHEEL = 3

    top = 0
    count = 0
    empty: Sequence[str] = ()
    """What to say in place of no lines: a headline, then what to do next."""

    _frame = Size(0, 0)

    @cached_property
    def _kept(self) -> LRUCache[Hashable, Strip]:
        return LRUCache(KEPT_LINES)

    def draw(self, index: int, width: int) -> Sequence[Span]:
        raise NotImplementedError

    def ground(self, index: int) -> str:
        return self.GROUND

    @property
    def page(self) -> int:
        return max(self.size.height, 1)

    def cache_key(self, index: int) -> Hashable:
        """All that `draw` depends on for this line, if it is worth keeping while scrolling."""
        return None

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works a size out anew each time that it is asked.
        self._frame = self.size
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        ink, width, index = ink_of(self.app), self._frame.width - 1, self.top + y
        bar = self._scroll_bar(y, self._frame.height)
        if index >= self.count:
            spans = () if self.count else self._empty_line(y, width)
            return ink.line(spans, width + 1, self.GROUND)
        cache_key, ground = self.cache_key(index), self.ground(index)
        key = (cache_key, ground, width, bar, ink)
        if cache_key is None or (line := self._kept.get(key)) is None:
            line = ink.line(self.draw(index, width), width, ground)
            line += ink.line([(bar, "faint")], 1, self.GROUND)
            if cache_key is not None:
                self._kept[key] = line
        return line

    def _empty_line(self, y: int, width: int) -> list[Span]:
        lines: list[Span] = []
        for place, text in enumerate(self.empty):
            look = "muted" if place else "bold"
            lines += [(line, look) for line in wrap(text, max(min(width - 4, 68), 8))]
            lines += [] if place else [("", "")]
        index = y - max((self.page - len(lines)) * 2 // 5, 0)
        if not 0 <= index < len(lines):
            return []
        span = (clip(lines[index][0], width), lines[index][1])
        return [(" " * ((width - width_of([span])) // 2), ""), span]

    def _scroll_bar(self, y: int, page: int) -> str:
        if self.count <= page:
            return " "
        length = max(page * page // self.count, 1)
        start = round(self.top / (self.count - page) * (page - length))
        return "▐" if start <= y < start + length else " "

    def repaint(self, index: int) -> None:
        if 0 <= index - self.top < self.page:
            self.refresh(Region(0, index - self.top, self.size.width, 1))

    def scroll_to_line(self, top: int) -> None:
        if (top := max(min(top, self.count - self.page), 0)) != self.top:
            self.top = top
            self.refresh()

    def move(self, lines: int) -> None:
        self.scroll_to_line(self.top + lines)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.move(self.WHEEL)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.move(-self.WHEEL)


class CursorLines(Lines):
    """Lines with a cursor. A move within the page repaints two of them."""

    class Moved(Message):
        def can_replace(self, message: Message) -> bool:
            return type(message) is type(self)

    class Chosen(Message):
        """The line under the cursor was clicked."""

    MARGIN = 2
    WHEEL = 1
    cursor = 0

    def ground(self, index: int) -> str:
        if index != self.cursor:
            return self.GROUND
        return "cursor" if self.has_focus else "resting"

    def move(self, lines: int) -> None:
        self.place(self.cursor + lines)

    def place(self, index: int) -> None:
        before, self.cursor = self.cursor, max(min(index, self.count - 1), 0)
        self.reveal()
        if before != self.cursor:
            self.repaint(before)
            self.repaint(self.cursor)
            self.post_message(self.Moved())

    def reveal(self) -> None:
        if self.size.height:
            margin = min(self.MARGIN, (self.page - 1) // 2)
            lowest = self.cursor + margin + 1 - self.page
            self.scroll_to_line(min(max(self.top, lowest), self.cursor - margin))

    def on_resize(self) -> None:
        self.reveal()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.index_at(offset.y)) < self.count:
            self.clicked(index, event)

    def index_at(self, y: int) -> int:
        return self.top + y

    def clicked(self, index: int, event: events.Click) -> None:
        if index == self.cursor:
            self.post_message(self.Chosen())
        self.place(index)
