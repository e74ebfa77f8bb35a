"""Builds a document's blocks from the visible tree of HTML mail. Its text is never parsed again."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from selectolax.lexbor import LexborNode

from mailflare_services.mime import limits
from mailflare_services.mime.html.cleaning import BLOCK_TAGS, BOX_DISPLAYS, visible
from mailflare_services.mime.html.running_text import Context, RunningText, flattened, inherited
from mailflare_services.mime.html.tables import (
    DataTable,
    Slot,
    align_columns,
    data_tables,
    is_one_line,
    words_in,
)
from mailflare_services.mime.html.visibility import Properties
from mailflare_services.mime.invisible import plain_body
from mailflare_services.mime.links import read_link
from mailflare_services.mime.plain import FindPicture, is_patch
from mailflare_services.model.document import (
    Block,
    Blocks,
    Cell,
    Code,
    Heading,
    Item,
    ItemList,
    Link,
    Paragraph,
    Quote,
    Rule,
    Spans,
    Style,
    Table,
    spans_of,
    text_of,
)
from mailflare_services.model.text import one_line

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = frozenset({"p", "table", "tr", "dl", "figure", "caption", "section", "article"})
_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_NUMBER = re.compile(r"[-+−(]?(?:[A-Z]{3} |[A-Z]?[$€£¥₹] ?)?\d[\d.,' ]{0,30}(?:[%$€£¥)]|[A-Z]{3})?")
_WHOLE_NUMBER = re.compile(r"\s*(-?\d{1,9})")
_LONGEST_HEADING = 120


@dataclass
class _Frame:
    """The blocks of the document, a quotation, a list, an item or a cell, while they are built."""

    blocks: list[Block] = field(default_factory=list)
    items: list[Item] | None = None
    number: int | None = None


def html_as_blocks(html: str, find_picture: FindPicture) -> tuple[Blocks, list[Link]]:
    """With the links in order, those that show no words too. Raises `Unreadable` past a limit."""
    page = visible(html)
    builder = _Builder(page.styles, data_tables(page.tree), find_picture)
    return builder.build(page.tree.body, Context()), builder.links


class _Builder:
    def __init__(
        self, styles: dict[int, Properties], tables: dict[int, DataTable], find_picture: FindPicture
    ) -> None:
        self.links: list[Link] = []
        self._styles, self._tables, self._find_picture = styles, tables, find_picture
        self._frames = [_Frame()]
        self._text = RunningText(self.links)
        self._waiting: list[tuple[LexborNode, Context] | Callable[[], None]] = []

    def build(self, root: LexborNode | None, context: Context) -> Blocks:
        # HTML nests deeper than Python recurses, so what ends an element waits on a stack too.
        if root is not None:
            self._waiting.append((root, context))
        while self._waiting:
            step = self._waiting.pop()
            if callable(step):
                step()
            elif step[0].is_text_node:
                self._text.add(step[0].text(), step[1])
            else:
                self._enter(*step)
        self._end_paragraph()
        return tuple(self._frames[0].blocks)

    def _enter(self, element: LexborNode, outer: Context) -> None:
        tag, properties = element.tag or "", self._styles.get(element.mem_id, {})
        context = inherited(outer, tag, properties)
        if tag == "a":
            context = self._enter_link(element, context)
        if tag == "br":
            self._break_line(context)
        elif tag == "img":
            self._add_picture(element, context)
        elif tag == "sup" and (raised := _raised(element.text())):
            self._text.add(raised, context)
        elif table := self._tables.get(element.mem_id):
            self._add_table(table, context)
        else:
            context = self._open(element, tag, properties, context)
            children = list(element.iter(include_text=True))
            self._waiting += [(child, context) for child in reversed(children)]

    def _open(
        self, element: LexborNode, tag: str, properties: Properties, context: Context
    ) -> Context:
        """Begins what the element stands for, and leaves on the stack what ends it."""
        display = properties.get("display", "")
        nests = len(self._frames) <= 2 * limits.INDENTS
        if tag not in BLOCK_TAGS and tag not in ("td", "th") and display not in BOX_DISPLAYS:
            if display == "inline-block":
                self._around(self._text.space)
        elif context.in_line and tag in ("td", "th"):
            self._around(self._text.column_gap)
        elif context.in_line or (display == "inline" and tag in ("div", "p", "li")):
            self._around(self._text.space)
        elif tag in _HEADINGS:
            self._end_paragraph()
            self._waiting.append(partial(self._end_paragraph, _HEADINGS[tag]))
            return context._replace(in_line=True)
        elif tag == "hr":
            self._add(Rule())
        elif tag == "pre":
            self._push(_Frame(), self._end_code)
        elif tag == "blockquote" and nests:
            self._push(_Frame(), self._end_quote)
        elif tag in ("ul", "ol") and nests:
            first = _whole_number(element, "start", 1) if tag == "ol" else None
            self._push(_Frame(items=[], number=first), self._end_list)
        elif tag == "li" and self._frames[-1].items is not None:
            self._push(_Frame(), partial(self._end_item, _whole_number(element, "value", None)))
        elif (tag == "tr" or self._has_columns(element)) and is_one_line(element):
            self._around(self._end_paragraph)
            return context._replace(in_line=True)
        elif tag == "p" and (element.attrs.get("class") or "").lower().startswith(("mso", "x_mso")):
            # Word writes each line as a paragraph without margins, and an empty one between them.
            self._around(self._text.end_line if words_in(element) else self._end_paragraph)
        else:
            ends_paragraph = tag in _PARAGRAPHS or tag in ("td", "th")
            self._around(self._end_paragraph if ends_paragraph else self._text.end_line)
        return context

    def _has_columns(self, element: LexborNode) -> bool:
        """Responsive mail sets boxes side by side, where older mail has the cells of a row."""
        displays = (self._styles.get(child.mem_id, {}).get("display") for child in element.iter())
        return all(display == "inline-block" for display in displays)

    def _around(self, step: Callable[[], None]) -> None:
        step()
        self._waiting.append(step)

    def _enter_link(self, anchor: LexborNode, context: Context) -> Context:
        words, image = words_in(anchor), anchor.css_first("img")
        if not words and image is not None:
            words = one_line(image.attrs.get("alt") or "") or "(picture)"
        link = read_link(anchor.attrs.get("href") or "", plain_body(words)) if words else None
        if link is None:
            return context
        self.links.append(link)
        return context._replace(link=link)

    def _break_line(self, context: Context) -> None:
        if context.keeps_space:
            self._text.write("\n", context)
        elif self._text.has_ended_line and not context.in_line:
            self._end_paragraph()
        else:
            self._text.end_line()

    def _end_paragraph(self, heading: int = 0) -> None:
        spans, all_large = self._text.take()
        if not (text := text_of(spans).strip()):
            return
        # Newsletters set their headings in large type far more often than in <h2>.
        if not heading and all_large and len(text) <= _LONGEST_HEADING and "\n" not in text:
            heading = 2
        blocks = self._frames[-1].blocks
        if blocks and _only_repeats(blocks[-1], text):
            blocks.pop()
        blocks.append(Heading(spans, heading) if heading else Paragraph(spans))

    def _add(self, block: Block) -> None:
        self._end_paragraph()
        blocks = self._frames[-1].blocks
        if block != Rule() or blocks[-1:] != [block]:
            blocks.append(block)

    def _push(self, frame: _Frame, end: Callable[[_Frame], None]) -> None:
        def pop() -> None:
            self._end_paragraph()
            end(self._frames.pop())

        self._end_paragraph()
        self._frames.append(frame)
        self._waiting.append(pop)

    def _end_quote(self, frame: _Frame) -> None:
        if frame.blocks:
            self._add(Quote(tuple(frame.blocks)))

    def _end_code(self, frame: _Frame) -> None:
        if spans := flattened(frame.blocks):
            self._add(Code(spans, is_patch(text_of(spans))))

    def _end_item(self, value: int | None, frame: _Frame) -> None:
        listing = self._frames[-1]
        _take_strays(listing)
        marker = "•"
        if listing.number is not None:
            number = listing.number if value is None else value
            marker, listing.number = f"{number}.", number + 1
        if frame.blocks and listing.items is not None:
            listing.items.append(Item(marker, tuple(frame.blocks)))

    def _end_list(self, frame: _Frame) -> None:
        _take_strays(frame)
        if frame.items:
            self._add(ItemList(tuple(frame.items)))

    def _add_picture(self, image: LexborNode, context: Context) -> None:
        alt = plain_body(one_line(image.attrs.get("alt") or ""))[:200]
        if picture := self._find_picture((image.attrs.get("src") or "").strip()):
            width = (
                None
                if "%" in (image.attrs.get("width") or "")
                else _whole_number(image, "width", None)
            )
            self._add(replace(picture, name=picture.name or alt, width=width, link=context.link))
        elif alt:
            self._text.space()
            self._text.write(f"[{alt}]", context._replace(style=context.style | Style.PICTURE))
            self._text.space()

    def _add_table(self, table: DataTable, context: Context) -> None:
        if caption := table.element.css_first("caption"):
            self._add(Paragraph(self._spans_in(caption, context)))
        rows = [[self._cell(slot, context) for slot in row] for row in table.rows]
        align_columns(rows)
        first = [span for cell in rows[0] for span in cell.spans if span.text.strip()]
        in_head = all(slot.cell.tag == "th" for slot in table.rows[0] if slot.cell)
        has_header = in_head or all(Style.BOLD in span.style for span in first)
        self._add(Table(tuple(map(tuple, rows)), has_header))

    def _cell(self, slot: Slot, context: Context) -> Cell:
        if slot.cell is None:
            return Cell(())
        spans = self._spans_in(slot.cell, context)
        align = self._styles.get(slot.cell.mem_id, {}).get("text-align")
        right = (align or slot.cell.attrs.get("align") or "").lower() == "right"
        return Cell(spans, slot.columns, right or bool(_NUMBER.fullmatch(text_of(spans))))

    def _spans_in(self, element: LexborNode, context: Context) -> Spans:
        # A cell holds only spans, so its pictures are shown after the message's text.
        inner = _Builder(self._styles, {}, lambda _: None)
        spans = flattened(inner.build(element, context._replace(in_line=False)))
        self.links += inner.links
        return spans


def _only_repeats(block: Block, text: str) -> bool:
    """Whether the block stands for a remote picture whose words are those of its caption."""
    spans = spans_of(block)
    is_picture = (
        isinstance(block, Paragraph) and len(spans) == 1 and Style.PICTURE in spans[0].style
    )
    return is_picture and spans[0].text.casefold() == f"[{text}]".casefold()


def _whole_number(element: LexborNode, attribute: str, default: int | None) -> int | None:
    found = _WHOLE_NUMBER.match(element.attrs.get(attribute) or "")
    return int(found[1]) if found else default


def _raised(text: str) -> str:
    """A power or a footnote's number, which would otherwise join the number before it."""
    return text.translate(_RAISED) if re.fullmatch(r"[+-]?[0-9]{1,3}", text) else ""


def _take_strays(listing: _Frame) -> None:
    """What stands in a list outside its items, as Gmail's nested lists do, joins the last item."""
    if listing.blocks and listing.items is not None:
        last = listing.items.pop() if listing.items else Item("", ())
        listing.items.append(Item(last.marker, (*last.blocks, *listing.blocks)))
        listing.blocks.clear()
