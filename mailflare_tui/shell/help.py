"""Every command and its keys."""

import asyncio
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding

from mailflare_services.search import operators
from mailflare_tui.shell import key_names, keys
from mailflare_tui.shell.keys import Bound, Keymap
from mailflare_tui.shell.pager import LinesScreen
from mailflare_widgets.bar import TitleBar
from mailflare_widgets.ink import Span, fit, printable_line, spread, width_of
from mailflare_widgets.key_hints import KeyHints
from mailflare_widgets.lines import Lines
from mailflare_widgets.wrapping import wrap_line

COLUMN = 39
"""The least width of one column of keys."""
ID_WIDTH = 28

Entry = tuple[str, str, str]
"""Keys, what they do, and the id by which [keys] changes them."""


class _Sheet(Lines):
    """Groups of keys, in as many columns as fit."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__()
        self._problems = problems
        self._lines: list[list[Span]] = []
        self.sections: list[dict[str, list[Entry]]] = []
        self.with_ids = False

    def on_resize(self) -> None:
        width = self.size.width - 2
        least = COLUMN + 16 + ID_WIDTH if self.with_ids else COLUMN if width < 110 else COLUMN + 12
        number = max(width // least, 1)
        self._lines = [
            [(f" {line}", "warning")]
            for problem in self._problems
            for line in wrap_line(printable_line(problem), width)
        ]
        for groups in self.sections:
            columns: list[list[list[Span]]] = [[] for _ in range(number)]
            for heading, entries in groups.items():
                min(columns, key=len).extend(self._group(heading, entries, width // number))
            for y in range(max(map(len, columns))):
                cells = (column[y] if y < len(column) else [] for column in columns)
                self._lines.append(
                    [span for cell in cells for span in spread(cell, [], width // number)]
                )
        self.count = len(self._lines)
        self.scroll_to_line(self.top)
        self.refresh()

    def _group(self, heading: str, entries: list[Entry], width: int) -> list[list[Span]]:
        key_width = min(max(width_of([(key, "")]) for key, _, _ in entries), 13) + 2
        room = width - key_width - 2 - (ID_WIDTH if self.with_ids else 0)
        lines: list[list[Span]] = [[], [(f" {heading}", "secondary bold")]]
        for key, title, id in entries:
            for place, part in enumerate(wrap_line(title, room)):
                shown = ("", "") if place else (key, id if self.with_ids else "")
                lines += [
                    [
                        (f" {fit(shown[0], key_width)}", "primary"),
                        (fit(part, room), ""),
                        (shown[1], "muted"),
                    ]
                ]
        return lines

    def draw(self, index: int, width: int) -> Sequence[Span]:
        return self._lines[index]


class HelpScreen(LinesScreen):
    BINDINGS = [
        Binding("space", "turn(1)", "More"),
        Binding("i", "toggle_ids", "Ids for remapping"),
        Binding("question_mark", "back", show=False),
    ]

    def __init__(self, keymap: Keymap, problems: Sequence[str]) -> None:
        super().__init__()
        self._keymap = keymap
        self._sheet = _Sheet(problems)
        mail = self._entries(keymap.mail_bindings())
        mail["App"].append((keys.QUIT, "Quit from anywhere; all is saved", ""))
        mail[f"Typed after {keymap.label('app.palette')}"] = [
            (f"{command.name} {command.argument}", command.title, "")
            for command in keymap.registry.typed.values()
        ]
        mail["In a search"] = [(*pair, "") for pair in operators.help_rows()]
        # A small terminal shows two groups, and a newcomer first needs to get around.
        self._sheet.sections = [{"Moving": mail["Moving"]} | mail]

    def _entries(self, bindings: list[Bound]) -> dict[str, list[Entry]]:
        palette = self._keymap.label("app.palette")
        return {
            heading: [
                (
                    " ".join(map(key_names.label, self._keymap.keys_of(bound))) or f"via {palette}",
                    bound.title,
                    "" if bound.group == keys.MACROS else bound.id,
                )
                for bound in group
            ]
            for heading, group in keys.grouped(bindings).items()
        }

    def compose(self) -> ComposeResult:
        yield TitleBar("Help", f"{self._keymap.label('app.palette')} runs any command by name")
        yield self._sheet
        yield KeyHints()

    def on_mount(self) -> None:
        self.run_worker(self._add_other_screens())

    async def _add_other_screens(self) -> None:
        """The other screens' keys are added later, because listing them imports every screen."""
        others = self._entries(await asyncio.to_thread(keys.screen_listing, self._keymap.registry))
        self._sheet.sections.append({f"In: {heading}": group for heading, group in others.items()})
        self._sheet.on_resize()

    def action_toggle_ids(self) -> None:
        self._sheet.with_ids = not self._sheet.with_ids
        self._sheet.on_resize()
