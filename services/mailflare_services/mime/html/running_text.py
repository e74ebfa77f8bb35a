"""The words of HTML mail between its blocks: the look that they inherit, and their white space."""

import re
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from mailflare_services.mime.html.cleaning import is_struck
from mailflare_services.mime.html.visibility import Properties, font_pixels
from mailflare_services.mime.invisible import plain_body, without_padding
from mailflare_services.mime.links import linked_spans
from mailflare_services.model.document import (
    Block,
    Blocks,
    Link,
    Span,
    Spans,
    Style,
    spans_of,
    walk,
)

_TAG_STYLES = {
    **dict.fromkeys(("b", "strong", "th", "dt", "summary", "mark"), Style.BOLD),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), Style.ITALIC),
    **dict.fromkeys(("u", "ins"), Style.UNDERLINED),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), Style.CODE),
}
_BOLD_WEIGHTS = ("bold", "bolder", "600", "700", "800", "900")
_COLLAPSIBLE = re.compile(r"[ \t\r\n\f]+")
_HEADING_PIXELS = 20


class Context(NamedTuple):
    """What text inherits."""

    style: Style = Style.PLAIN
    link: Link | None = None
    keeps_space: bool = False
    large: bool = False
    in_line: bool = False
    """Inside a row or a heading that is shown as one line, where blocks break nothing."""


def inherited(context: Context, tag: str, properties: Properties) -> Context:
    if not properties and tag not in _TAG_STYLES and tag != "pre" and not is_struck(tag, {}):
        return context
    style = context.style | _TAG_STYLES.get(tag, Style.PLAIN)
    if weight := properties.get("font-weight"):
        style = style | Style.BOLD if weight in _BOLD_WEIGHTS else style & ~Style.BOLD
    if properties.get("font-style") in ("italic", "oblique"):
        style |= Style.ITALIC
    if is_struck(tag, properties):
        style |= Style.STRUCK
    white_space = properties.get("white-space", "pre" if tag == "pre" else "")
    keeps_space = white_space.startswith("pre") if white_space else context.keeps_space
    size = font_pixels(properties)
    large = context.large if size is None else size >= _HEADING_PIXELS
    return Context(style, context.link, keeps_space, large, context.in_line)


class RunningText:
    """The paragraph that is being written. Addresses that it finds in the words join `links`."""

    def __init__(self, links: list[Link]) -> None:
        self._links = links
        self._spans: list[Span] = []
        self._all_large = True
        self._gap = ""
        """The white space that is due before the next word: none, a space, or a line break."""

    @property
    def has_ended_line(self) -> bool:
        return self._gap == "\n"

    def add(self, text: str, context: Context) -> None:
        if not context.keeps_space:
            text = _COLLAPSIBLE.sub(" ", text)
            if text.startswith(" "):
                self.space()
            if text in ("", " "):
                return
        text = without_padding(plain_body(text))
        words = text if context.keeps_space else text.strip(" ")
        if not context.keeps_space and words.isspace():
            self.space()
        elif words:
            self.write(words.replace("\xa0", " "), context)
        if text != words and text.endswith(" "):
            self.space()

    def write(self, words: str, context: Context) -> None:
        if self._spans and self._gap:
            last = self._spans[-1]
            link = context.link if last.link == context.link else None
            style = context.style if last.style == context.style else Style.PLAIN
            self._spans.append(Span(self._gap, style, link))
        self._gap = ""
        self._all_large &= context.large
        if context.link:
            self._spans.append(Span(words, context.style, context.link))
        else:
            spans = linked_spans(words, context.style)
            self._links += [span.link for span in spans if span.link]
            self._spans += spans

    def space(self) -> None:
        self._gap = self._gap or " "

    def column_gap(self) -> None:
        self._gap = self._gap if self._gap == "\n" else "  "

    def end_line(self) -> None:
        self._gap = "\n"

    def take(self) -> tuple[Spans, bool]:
        """Ends the paragraph. Returns its spans, and whether they are all in large type."""
        taken = _merged(self._spans), self._all_large
        self._spans, self._all_large, self._gap = [], True, ""
        return taken


def flattened(blocks: Blocks | list[Block]) -> Spans:
    spans: list[Span] = []
    for block in walk(blocks):
        if own := spans_of(block):
            spans += [Span("\n"), *own] if spans else own
    return _merged(spans)


def _merged(spans: list[Span]) -> Spans:
    """Neighbours of one look become one span, and empty lines at both ends go."""
    runs = [
        Span("".join(span.text for span in run), style, link)
        for (style, link), run in groupby(spans, key=lambda span: (span.style, span.link))
    ]
    if runs:
        runs[0] = replace(runs[0], text=runs[0].text.lstrip("\n"))
        runs[-1] = replace(runs[-1], text=runs[-1].text.rstrip())
    return tuple(run for run in runs if run.text)
