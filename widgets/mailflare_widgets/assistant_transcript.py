"""The assistant's transcript: cards, with a cursor on those that lead somewhere."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from textual import events
from textual.binding import Binding
from textual.message import Message

from mailflare_services.model.assistant import Action, Card
from mailflare_widgets.assistant_cards import card_lines, sits_close
from mailflare_widgets.assistant_markdown import Line
from mailflare_widgets.ink import width_of
from mailflare_widgets.lines import Lines

SCROLL_LINES = 3


class Transcript(Lines):
    DEFAULT_CSS = "Transcript { height: 1fr; }"
    GROUND = "side"
    BINDINGS = [
        Binding("k,up", "step(-1)", "Up", id="assistant.card.up"),
        Binding("j,down", "step(1)", "Down, then back to the prompt", id="assistant.card.down"),
        Binding("enter", "act('open')", "Open", id="assistant.card.open"),
        Binding("v", "act('review')", "Review", id="assistant.card.review"),
        Binding("r", "act('regenerate')", "Regenerate the draft", id="assistant.card.regenerate"),
        Binding(
            "d", "act('discard')", "Discard the draft, or not now", id="assistant.card.discard"
        ),
    ]

    @dataclass
    class Acted(Message):
        card: Card
        action: Action

    class Moved(Message):
        """The cursor is on another card."""

    class Left(Message):
        """The cursor went past the last card."""

    def __init__(self) -> None:
        super().__init__()
        self.cards: Sequence[Card] = ()
        self._drawn: dict[Card, list[Line]] = {}
        self._width = 0
        self._lines: list[Line] = []
        self._places: dict[str, range] = {}
        self._cursor = ""
        self._following = True

    @property
    def current(self) -> Card | None:
        return next((c for c in self.cards if c.key == self._cursor and c.actions), None)

    def show(self, cards: Sequence[Card]) -> None:
        if cards != self.cards:
            self.cards = cards
            self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        width = max(self.size.width - 2, 12)
        known = self._drawn if width == self._width else {}
        self._drawn = {card: known.get(card) or card_lines(card, width) for card in self.cards}
        before, places_before = self._lines, self._places
        self._width, self._lines, self._places = width, [], {}
        for place, card in enumerate(self.cards):
            if not (place and sits_close(self.cards[place - 1], card)):
                self._lines.append(())
            start = len(self._lines)
            self._lines += self._drawn[card]
            self._places[card.key] = range(start, len(self._lines))
        self.count = len(self._lines)
        self.scroll_to_line(self.count if self._following else self.top)
        if self._places != places_before:
            self.refresh()
            return
        # Most words of a streaming answer change one line, and keys wait while others are drawn.
        for index in range(self.top, min(self.top + self.page, self.count)):
            if self._lines[index] != before[index]:
                self.repaint(index)

    def scroll_to_line(self, top: int) -> None:
        super().scroll_to_line(top)
        self._following = self.top + self.page >= self.count

    def follow(self) -> None:
        """Goes to the end, and stays there as it grows."""
        self._cursor = ""
        self.scroll_to_line(self.count)

    def draw(self, index: int, width: int) -> Line:
        return [(" ", ""), *self._lines[index]]

    def cache_key(self, index: int) -> Hashable:
        return tuple(self._lines[index])

    def ground(self, index: int) -> str:
        return (
            "cursor"
            if self.has_focus and index in self._places.get(self._cursor, ())
            else self.GROUND
        )

    def _in_view(self, key: str) -> bool:
        place = self._places.get(key)
        return place is not None and place.stop > self.top and place.start < self.top + self.page

    def enter(self) -> None:
        """Takes the focus, with the cursor on the last card in view."""
        self._cursor = ""
        self.focus()
        self.action_step(-1)

    def action_step(self, way: int) -> None:
        """Moves to the next card in view, or else scrolls, so that a long answer can be read."""
        keys = [card.key for card in self.cards if card.actions][::way]
        ahead = keys[keys.index(self._cursor) + 1 :] if self._cursor in keys else keys
        if not any(map(self._in_view, ahead)):
            if way > 0 and self._following:
                self.post_message(self.Left())
            self.move(way * SCROLL_LINES)
        if key := next(filter(self._in_view, ahead), None):
            self._cursor, place = key, self._places[key]
            self.scroll_to_line(min(max(self.top, place.stop - self.page), place.start))
        self.refresh()
        self.post_message(self.Moved())

    def action_act(self, action: Action) -> None:
        if (card := self.current) and self._in_view(card.key):
            offered = [name for name, _ in card.actions]
            if action in offered or action == "open":
                self.post_message(self.Acted(card, action if action in offered else offered[0]))

    def on_click(self, event: events.Click) -> None:
        line = self.top + event.y
        place = next((n for n, c in enumerate(self.cards) if line in self._places[c.key]), None)
        if place is None:
            return
        card: Card | None = self.cards[place]
        if self.cards[place].kind == "answer":
            card = self._cited_at(place, self._lines[line], event.x - 1)
        if card and card.actions:
            self._cursor = card.key
            self.refresh()
            self.post_message(self.Moved())
            offered = [name for name, _ in card.actions]
            self.post_message(self.Acted(card, "open" if "open" in offered else offered[0]))

    def _cited_at(self, answer: int, line: Line, column: int) -> Card | None:
        """The link card of the [number] in that column. An answer's links follow it."""
        text = "".join(part for part, _ in line)
        for found in re.finditer(r"\[\d+\]", text):
            start = width_of([(text[: found.start()], "")])
            if start <= column < start + len(found[0]):
                turn = takewhile(lambda card: card.kind != "question", self.cards[answer:])
                links = (card for card in turn if card.kind == "link")
                return next((link for link in links if link.title.startswith(found[0])), None)
        return None

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()
