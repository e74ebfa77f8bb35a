"""Address headers, as the standard has them and as mailers really write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from mailflare_services.mime import limits
from mailflare_services.mime.invisible import without_tags
from mailflare_services.mime.read.headers import phrase, unescape
from mailflare_services.model.mail import Address
from mailflare_services.model.text import one_line

_USUAL = re.compile(r'\s*+([^"(),:;<>@\\]*+)<([\w.+=-]++@[\w.-]++)>\s*+')
_MAILBOX = r"[\w.+=-]{1,200}+@[\w.-]{1,255}(?<!\.)"
_USUAL_ENTRY = re.compile(
    rf'\s*+(?:(?:"([^"\\]{{0,400}}+)" *+|([^"(),:;<>@\\]*+))<({_MAILBOX})>|({_MAILBOX}))\s*+'
)
_TOKEN = re.compile(
    r"""(?P<word>=\?[^?\s]{1,60}\?[bBqQ]\?[^?]{0,1000}+\?=(?![\w.=?-]{0,80}@))
    |(?P<quoted>"(?:[^"\\]|\\.){0,400}+")
    |(?P<angle><[^<>]*+>?)
    |(?P<mark>[(,;:])
    |(?P<space>\s++)
    |(?P<atom>\[[\w:.]{1,60}\]|[^\s"<(,;:\[]++|.)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"\\.|[()]", re.DOTALL)
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_LOOSE_SPACE = re.compile(r'("(?:[^"\\]|\\.){0,400}+")|\s')
_LONGEST_REMEMBERED = 200


@dataclass
class _Entry:
    """What stands between two commas."""

    words: list[str] = field(default_factory=lambda: [""])
    shown: str = ""
    angle: str | None = None
    comment: str = ""


def parse_addresses(text: str) -> tuple[Address, ...]:
    """Groups are flattened. An entry that is only a name has an empty address."""
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _parse(text)


def _parse(text: str) -> tuple[Address, ...]:
    usual = [_USUAL_ENTRY.fullmatch(entry) for entry in text.split(",", limits.ADDRESSES)]
    if all(usual) and len(usual) <= limits.ADDRESSES:
        return tuple(Address(_name(m[1] or m[2] or ""), m[3] or m[4]) for m in usual if m)
    found: list[Address] = []
    surname = ""
    for entry in islice(_entries(text), limits.ADDRESSES):
        person = _address(entry)
        if entry.angle is not None and person.name and surname:
            # The comma of an unquoted "Doe, Jane <jane@example.org>" separates nothing.
            found[-1] = Address(f"{surname}, {person.name}", person.address)
        elif person.label:
            found.append(person)
        surname = person.label if entry.angle is None and "@" not in person.address else ""
    return tuple(found)


# Most mail is from and to a few people.
_remembered = lru_cache(maxsize=1024)(_parse)


def without_comments(text: str) -> str:
    kept, position = [], 0
    while (start := text.find("(", position)) >= 0:
        kept.append(text[position:start])
        position = _comment_end(text, start)
    return "".join(kept) + text[position:]


def _comment_end(text: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if not depth:
            return mark.end()
    # Left open, it would swallow the address that follows.
    return angle if (angle := text.rfind("<")) > start else len(text)


def _entries(text: str) -> Iterator[_Entry]:
    entry, position = _Entry(), 0
    while token := _TOKEN.match(text, position):
        kind, value, position = token.lastgroup, token[0], token.end()
        if value == "(":
            position = _comment_end(text, token.start())
            entry.comment = text[token.end() : position].removesuffix(")")
        elif value == ":":
            # An empty group may be an address like jörg@, rewritten in ASCII (RFC 6857).
            downgraded = text.startswith(";", position) and "@" in _name(entry.shown)
            entry = entry if entry.angle or downgraded else _Entry()
        elif kind == "mark":
            yield entry
            entry = _Entry()
        elif kind == "angle":
            if entry.angle and "@" in entry.angle and not entry.shown.strip():
                yield entry
                entry = _Entry()
            entry.angle = value.strip("<>")
        elif kind == "space":
            entry.shown += " "
            entry.words.append("")
        else:
            entry.shown += unescape(value[1:-1]) if kind == "quoted" else value
            entry.words[-1] += value
    yield entry


def _address(entry: _Entry) -> Address:
    if entry.angle is not None:
        return Address(_name(entry.shown) or _name(entry.comment), _mailbox(entry.angle))
    words = [word for word in entry.words if word]
    if "@" in words[1:-1]:
        return Address(_name(entry.comment), _mailbox("".join(words)))
    for word in reversed(words):
        if "@" in word and not word.endswith("?="):
            bare = word.strip("\"'") if word[0] == word[-1] else word
            name = "" if len(words) == 1 else _name(entry.shown.replace(bare, ""))
            return Address(name or _name(entry.comment), _mailbox(bare))
    if len(words) == 1 and words[0][0] not in '"=':
        return Address(_name(entry.comment), _mailbox(words[0]))
    name = _name(entry.shown)
    # Some mailers encode the name and the address as one word.
    whole = _USUAL.fullmatch(name)
    return Address(whole[1].strip(), whole[2]) if whole else Address(name, "")


def _name(text: str) -> str:
    name = phrase(text)
    # Outlook wraps names in apostrophes, and quotes turn up inside encoded words.
    return name[1:-1].strip() if len(name) > 1 and name[0] == name[-1] in "'\"" else name


def _mailbox(text: str) -> str:
    text = text[: limits.PHRASE_CHARACTERS].strip()
    if '"' not in text:
        text = without_comments(text)
        if text.startswith("@") or text.lower().startswith(("mailto:", "smtp:")) or ":;" in text:
            text = text.partition(":")[2].strip(";")
    text = _INVISIBLE.sub("", without_tags(one_line(_LOOSE_SPACE.sub(r"\1", text)))).strip(">")
    if len(text) > 2 and text[0] == text[-1] == "'":
        text = text[1:-1]
    # A domain may be written with its final dot.
    return text.removesuffix(".") if "@" in text else text
