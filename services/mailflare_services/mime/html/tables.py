"""Tells tables that hold data from the many that only place things, and lays out both."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mailflare_services.mime.invisible import without_padding
from mailflare_services.model.document import Cell

_LONGEST_LABEL = 60
_LONGEST_VALUE = 300
_MOST_COLUMNS = 60
_MOST_SLOTS = 40_000
_MOST_WRAPPERS = 3
_USUAL_CELL_CHARACTERS = 60
_LONGEST_CELL_CHARACTERS = 400
_LOOKED_AT_CHARACTERS = 20_000
_PAGE_CONTENT = "h1, h2, h3, blockquote, pre, hr"
_INSIDE_THE_MESSAGE = "img[src^='cid:' i], img[src^='data:' i]"


class Slot(NamedTuple):
    cell: LexborNode | None
    """None below a cell that spans rows, and at the end of a short row."""
    columns: int


class DataTable(NamedTuple):
    element: LexborNode
    rows: list[list[Slot]]
    """Without the empty rows and columns that serve as spacers."""


def data_tables(tree: LexborHTMLParser) -> dict[int, DataTable]:
    """By their `mem_id`. None of them is inside another."""
    found: dict[int, DataTable] = {}
    containers: set[int] = set()
    heights: dict[int, int] = {}
    room = _MOST_SLOTS
    for table in reversed(tree.css("table")):
        key, rows = table.mem_id, _rows(table)
        has_columns = any(len(row) > 1 for row in rows)
        height = heights.get(key, 0)
        contains_page = key in containers or height > _MOST_WRAPPERS
        if has_columns and len(rows) > 1 and not contains_page and room > 0:
            grid = _grid(rows)
            room -= sum(map(len, grid))
            if slots := _as_data(table, grid):
                found[key] = DataTable(table, slots)
        if (outer := _table_around(table)) is not None:
            heights[outer] = max(heights.get(outer, 0), height + 1)
            if contains_page or key in found:
                containers.add(outer)
    return found


def words_in(node: LexborNode) -> str:
    """Only the first of very many, since each level of nested tables asks for them again."""
    return " ".join(without_padding(node.text().lstrip()[:_LOOKED_AT_CHARACTERS]).split())


def _table_around(table: LexborNode) -> int | None:
    parent = table.parent
    while parent is not None and parent.tag != "table":
        parent = parent.parent
    return None if parent is None else parent.mem_id


def _rows(table: LexborNode) -> list[list[LexborNode]]:
    order = {"thead": 0, "tbody": 1, "tfoot": 2}
    groups = sorted(
        (group for group in table.iter() if group.tag in order), key=lambda g: order[g.tag or ""]
    )
    rows = (row for group in groups for row in group.iter() if row.tag == "tr")
    return [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]


def _span(cell: LexborNode, name: str) -> int:
    written = (cell.attrs.get(name) or "").strip()[:4]
    return max(int(written), 1) if written.isdecimal() else 1


def _grid(rows: list[list[LexborNode]]) -> list[list[LexborNode | None]]:
    """A cell stands in each column that it spans. Empty if there are too many columns."""
    grid = []
    taken_until: dict[int, int] = {}
    for number, row in enumerate(rows):
        line: list[LexborNode | None] = []
        for cell in row:
            while taken_until.get(len(line), 0) > number:
                line.append(None)
            if len(line) >= _MOST_COLUMNS:
                return []
            for _ in range(min(_span(cell, "colspan"), _MOST_COLUMNS - len(line))):
                taken_until[len(line)] = number + _span(cell, "rowspan")
                line.append(cell)
        grid.append(line)
    width = max(map(len, grid))
    return [line + [None] * (width - len(line)) for line in grid]


def _as_data(table: LexborNode, grid: list[list[LexborNode | None]]) -> list[list[Slot]]:
    """The rows, or none if the table is layout."""
    cells = {cell.mem_id: cell for line in grid for cell in line if cell}
    lengths = {key: length for key, cell in cells.items() if (length := len(words_in(cell)))}
    keys = [[c.mem_id if c and c.mem_id in lengths else 0 for c in line] for line in grid]
    keys = [line for line in keys if any(line)]
    full_rows = sum(len(set(line) - {0}) > 1 for line in keys)
    border = (table.attrs.get("border") or "0").strip() not in ("0", "0px")
    declared = border or any(cells[key].tag == "th" for key in lengths)
    if not full_rows or len(keys) < 2 or table.css_first(_PAGE_CONTENT):
        return []
    if not declared or table.attrs.get("role") in ("presentation", "none"):
        usual = sorted(lengths.values())[len(lengths) // 2]
        if (
            full_rows < max(2, len(keys) / 3)
            or usual > _USUAL_CELL_CHARACTERS
            or max(lengths.values()) > _LONGEST_CELL_CHARACTERS
            or table.css_first(_INSIDE_THE_MESSAGE)
        ):
            return []
    columns = sorted({line.index(key) for line in keys for key in line if key})
    return [
        [
            slot
            for key, run in groupby(line[column] for column in columns)
            for slot in (
                [Slot(cells[key], len(list(run)))] if key else [Slot(None, 1) for _ in run]
            )
        ]
        for line in keys
    ]


def is_one_line(row: LexborNode) -> bool:
    """Whether a layout row sets short things side by side, such as a label and its value."""
    cells = list(row.iter())
    if len(cells) < 2 or row.css_first("h1, h2, h3, ul, ol, blockquote, pre, br, p + p"):
        return False
    lengths = [length for cell in cells if (length := len(words_in(cell)))]
    return (
        len(lengths) > 1
        and max(lengths[:-1]) <= _LONGEST_LABEL
        and lengths[-1] <= _LONGEST_VALUE
        and len(row.css("tr")) <= len(cells) + 1
    )


def align_columns(rows: list[list[Cell]]) -> None:
    """A column stands to the right as a whole, if most of its cells below the first row do."""
    full = [row for row in rows if all(cell.columns == 1 for cell in row)]
    for place in range(len(full[0]) if full else 0):
        votes = [row[place].right_aligned for row in full[1:] or full if row[place].spans]
        right = 2 * sum(votes) > len(votes)
        for row in full:
            row[place] = replace(row[place], right_aligned=right)
