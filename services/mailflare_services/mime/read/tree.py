"""A message's MIME structure.

The standard library's parser handles every line of every attachment in Python, and has no limit
on nesting or parts. This one jumps from boundary to boundary and decodes only what is asked for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from mailflare_services.mime import limits
from mailflare_services.mime.lazy import lazy
from mailflare_services.mime.limits import Unreadable
from mailflare_services.mime.read import headers
from mailflare_services.mime.read.addresses import parse_addresses
from mailflare_services.mime.read.cover import Cover
from mailflare_services.mime.read.decoding import decoded_size, to_text, undo_transfer_encoding
from mailflare_services.mime.read.filenames import content_type_of
from mailflare_services.model.mail import Address
from mailflare_services.model.text import readable_size

_BLANK_LINE = re.compile(rb"\n\r?\n")
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:>?From (?! *:)[^\n]*+\n)?")
_FIELD = re.compile(r"^([!-9;-~]{1,200}+)[ \t]*+:(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_CONTENT_TYPE = re.compile(r'[\s"]*+([\w.+-]{1,80})\s*+/\s*+([\w.+-]{1,120})', re.ASCII)
_TOKEN = re.compile(r"[\w-]+")
_CHARSET = re.compile(rb"charset\s{0,9}=\s{0,9}([^\s;]{1,44})", re.IGNORECASE)
_BINARY = re.compile(rb"\nContent-Transfer-Encoding: *binary", re.IGNORECASE)
_BOUNDARY_END = re.compile(rb"(--)|[ \t\r]*+(?:\n|\Z)")
_FIRST_BOUNDARY = re.compile(rb"^--(\S[^\r\n]{0,200})\r?\nContent-", re.MULTILINE | re.IGNORECASE)


class Part:
    """A stretch of a message's bytes that starts with headers."""

    cover = Cover()

    def __init__(self, raw: bytes, start: int, end: int, default_type: str = "text/plain") -> None:
        self.raw, self.start, self.end = raw, start, end
        self.fields, self.body_start = _read_fields(raw, start, end)
        self._first = {name.lower(): value for name, value in reversed(self.fields)}
        written = self.field("content-type")
        named = _CONTENT_TYPE.match(written)
        self.content_type = f"{named[1]}/{named[2]}".lower() if named else default_type
        self.parameters = headers.parameters(written)
        self.children: list[Part] = []

    @classmethod
    def holding(cls, data: bytes, filename: str) -> "Part":
        """A part for bytes that came without one."""
        name = f"filename*=utf-8''{quote(filename, safe='', errors='replace')}"
        head = f"Content-Type: {content_type_of(filename)}\nContent-Disposition: attachment; {name}"
        raw = f"{head}\n\n".encode() + data
        return cls(raw, 0, len(raw))

    def may_contain(self, *marks: bytes) -> bool:
        """A quick look at the body, which misses a mark that a soft line break divides."""
        if self.keyword("content-transfer-encoding") == "base64":
            data = self.data()
            return any(mark in data for mark in marks)
        return any(self.raw.find(mark, self.body_start, self.end) >= 0 for mark in marks)

    def has(self, name: str) -> bool:
        return name in self._first

    def field(self, name: str) -> str:
        """The first such header, unfolded but not decoded. `name` is in lower case."""
        return _unfold(self._first[name]) if name in self._first else ""

    def keyword(self, name: str) -> str:
        """A header's first word, in lower case."""
        found = _TOKEN.search(self._first.get(name, ""))
        return found[0].lower() if found else ""

    def unicode(self, value: str) -> str:
        """One of this part's header values, with its raw 8-bit text read."""
        value = _unfold(value)
        return value if value.isascii() else headers.unicode_value(value, self._body_charset())

    def header(self, name: str) -> str:
        """The first such header as one harmless, decoded line."""
        return headers.phrase(self.unicode(self._first[name])) if name in self._first else ""

    def addresses(self, name: str) -> tuple[Address, ...]:
        """Those of every such header, since some mailers write one To for each recipient."""
        if name not in self._first:
            return ()
        values = [value for key, value in self.fields if key.lower() == name]
        return parse_addresses(self.unicode(",".join(values)))

    @lazy
    def filename(self) -> str:
        if not self.has("content-disposition") and "name" not in self.field("content-type").lower():
            return ""
        disposition = headers.parameters(self.field("content-disposition"))
        for found, key in ((disposition, "filename"), (self.parameters, "name")):
            if any(name.startswith(key) for name in found) and (
                name := headers.parameter_text(found, key, self._body_charset())
            ):
                return name
        return ""

    def data(self) -> bytes:
        body = self.raw[self.body_start : self.end]
        return undo_transfer_encoding(body, self.keyword("content-transfer-encoding"))

    def size(self) -> int:
        """The length of `data`."""
        body = self.raw[self.body_start : self.end]
        return decoded_size(body, self.keyword("content-transfer-encoding"))

    def text(self, most_bytes: int = limits.TEXT_BYTES) -> tuple[str, int]:
        """The start of the body as text, and the size of all of it in bytes."""
        data = start = self.data()
        if len(data) > most_bytes:
            # Cutting at a space or a line's end leaves no half of a character.
            cut = max(data.rfind(b"\n", 0, most_bytes), data.rfind(b" ", 0, most_bytes))
            start = data[: cut if cut > most_bytes // 2 else most_bytes]
        label = headers.charset_label(self.parameters.get("charset", ""))
        return to_text(start, label) if start else "", len(data)

    def walk(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def _body_charset(self) -> str:
        """That of this part, or else the first that the message names."""
        label = self.parameters.get("charset", "")
        if not label and (found := _CHARSET.search(self.raw, 0, limits.FIELD_CHARACTERS)):
            label = found[1].decode("latin-1")
        return headers.charset_label(label)


def read_head(raw: bytes) -> Part:
    """A message with its headers read and its body left alone."""
    if b"\n" not in raw:
        raw = raw.replace(b"\r", b"\n")
    start = _START.match(raw)
    return Part(raw, start.end() if start else 0, len(raw))


def with_unix_line_ends(raw: bytes) -> bytes:
    """As local programs expect mail, unless it has a binary part, where every byte is content."""
    return raw if _BINARY.search(raw) else raw.replace(b"\r\n", b"\n")


@dataclass
class Splitter:
    """Finds the parts of one message, those of the messages inside it included."""

    parts: int = 0
    boundaries: int = 0
    header_bytes: int = 0
    message_bytes: int = 0

    def split(self, part: Part, depth: int = 0) -> Part:
        self.header_bytes += part.body_start - part.start
        if part.end - part.start > limits.MESSAGE_BYTES:
            raise Unreadable(f"it is larger than {readable_size(limits.MESSAGE_BYTES)}")
        if self.header_bytes > limits.HEADER_BYTES:
            raise Unreadable(f"its headers are larger than {readable_size(limits.HEADER_BYTES)}")
        if depth > limits.NESTING:
            raise Unreadable(f"its parts are nested more than {limits.NESTING} deep")
        self.parts += 1
        self._check_count()
        if part.content_type.startswith("multipart/"):
            default = "message/rfc822" if part.content_type.endswith("/digest") else "text/plain"
            for start, end in self._sections(part):
                part.children.append(self.split(Part(part.raw, start, end, default), depth + 1))
            if not part.children:
                part.content_type = "text/plain"
        return part

    def split_enclosed(self, message: Part, depth: int) -> Part:
        """Each enclosed message is a copy, so nesting multiplies the memory that it takes."""
        self.message_bytes += len(message.raw)
        if self.message_bytes > 2 * limits.MESSAGE_BYTES:
            raise Unreadable("the messages inside it are too large")
        return self.split(message, depth)

    def _check_count(self) -> None:
        if self.parts > limits.PARTS or self.boundaries > limits.PARTS * limits.NESTING:
            raise Unreadable(f"it has more than {limits.PARTS} parts")

    def _sections(self, part: Part) -> list[tuple[int, int]]:
        declared = part.parameters.get("boundary", "").rstrip().encode("latin-1")
        if declared and (sections := self._between(part, declared)):
            return sections
        # Gateways rewrite one of the header and the body and forget the other.
        used = _FIRST_BOUNDARY.search(part.raw, part.body_start, part.end)
        return self._between(part, used[1].rstrip()) if used else []

    def _between(self, part: Part, boundary: bytes) -> list[tuple[int, int]]:
        raw, marker = part.raw, b"\n--" + boundary
        sections: list[tuple[int, int]] = []
        start, position = None, max(part.body_start - 1, 0)
        while (found := raw.find(marker, position, part.end)) >= 0:
            self.boundaries += 1
            self._check_count()
            position = found + len(marker)
            if not (ending := _BOUNDARY_END.match(raw, position, part.end)):
                continue
            if start is not None and start < (end := found - (raw[found - 1] == ord("\r"))):
                sections.append((start, end))
            if ending[1]:
                return sections
            start = ending.end()
        # The closing boundary is missing, or only the start of the message is here.
        return sections if start is None or start >= part.end else [*sections, (start, part.end)]


def _read_fields(raw: bytes, start: int, end: int) -> tuple[list[tuple[str, str]], int]:
    """The headers, and where the body starts."""
    if raw.startswith((b"\n", b"\r\n"), start, end):
        return [], raw.index(b"\n", start) + 1
    blank = _BLANK_LINE.search(raw, start, end)
    stop, body = blank.span() if blank else (end, end)
    block = raw[start : min(stop, start + limits.HEADER_BYTES)].decode("latin-1")
    if not _FIELD.match(block):
        return [], start
    fields = _FIELD.findall(block)
    # Lines after the last header are a body whose blank line is missing.
    last = fields[-1][1]
    if not (last and block.endswith(last)) and len(block) < limits.HEADER_BYTES:
        after = max(found.end() for found in _FIELD.finditer(block))
        if block[after:].strip():
            return fields, start + after + 1
    return fields, body


def _unfold(value: str) -> str:
    return value[: limits.FIELD_CHARACTERS].replace("\r", "").replace("\n", "").strip(" \t")
