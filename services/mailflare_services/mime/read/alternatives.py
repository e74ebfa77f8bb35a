"""Decides whether a message's plain version is worth reading in place of its HTML."""

import re
from html import unescape

from mailflare_services.mime import limits
from mailflare_services.mime.links import TRACKING_URL_CHARACTERS
from mailflare_services.mime.read.tree import Part

_WORD = re.compile(r"\w+")
_URL = re.compile(r"https?://[^\s<>]++")
_MARKUP = re.compile(
    r"<!doctype html|</(?:html|body|table|td|div|p|span|a|font|style)>|<br ?/?>"
    r"|&(?:nbsp|zwnj|#\d+);|\{\s*+(?:margin|padding|font|color|width|mso)[\w-]*+ ?:",
    re.IGNORECASE,
)
_ESCAPED_MARKUP = re.compile(r"&lt;/?[a-z!]|&amp;[a-z#]", re.IGNORECASE)
_NO_TEXT = re.compile(r"<(head|style|script)\b(?:[^<]++|<(?!/\1))*+|<[^<>]*+>", re.IGNORECASE)
_POINTS_ELSEWHERE = re.compile(r"html|browser|https?://", re.IGNORECASE)
_STRUCK_OUT = re.compile("</(?:s|del|strike)>")
_STRUCK_BY_STYLE = re.compile(r"line-through[^<>{}]{0,300}+>")
# The look ahead passes quickly over links without words, such as those around pictures.
_WEB_LINK = re.compile(
    r"""<a\s(?=[^<>]*+>[^<])[^<>]{0,500}?href=["']?http[^<>]{0,2000}+>([^<]{1,200})</a""",
    re.IGNORECASE,
)
_LONGEST_STUB = 1_500
_LONGEST_POINTER = 300


def is_sound(plain: str, html: Part) -> bool:
    """True if the plain version will do whatever the HTML says, which then stays undecoded."""
    return (
        len(plain) >= _LONGEST_STUB
        and "://" in plain
        and not (_has_markup(plain) or _is_wall_of_links(plain))
        and not html.may_contain(b"</s>", b"</del>", b"</strike>", b"line-through")
    )


def yields_to_html(plain: str, html: str) -> bool:
    """It runs on most mail of a first sync, so it looks at the HTML without parsing it."""
    return (
        _is_markup(plain, html)
        or _is_wall_of_links(plain)
        or _lost_meaning(plain, html)
        or (len(plain) < _LONGEST_STUB and _is_stub(plain, html))
    )


def can_replace(html_words: str, plain: str) -> bool:
    """False for HTML that is past a limit, or is remote pictures with next to no words."""
    if not html_words or limits.is_stand_in(html_words):
        return False
    said = len(" ".join(_URL.sub("", plain).split()))
    return said < _LONGEST_POINTER or _has_markup(plain) or len(html_words) > said / 3


def missing_words(text: str, other: str) -> tuple[int, int]:
    """How many of the other's distinct words the text lacks, and how many there are."""
    wanted = set(_WORD.findall(other.lower()))
    return len(wanted.difference(_WORD.findall(text.lower()))), len(wanted)


def _is_markup(plain: str, html: str) -> bool:
    """Mail that talks about HTML has the same tags in its HTML version, escaped."""
    return _has_markup(plain) and not _ESCAPED_MARKUP.search(html)


def _has_markup(plain: str) -> bool:
    start = plain[: _LONGEST_STUB * 2]
    return ("<" in start or "&" in start or "{" in start) and bool(_MARKUP.search(start))


def _is_wall_of_links(plain: str) -> bool:
    long = [url for url in _URL.findall(plain) if len(url) > TRACKING_URL_CHARACTERS]
    return sum(map(len, long)) > len(plain) / 5


def _lost_meaning(plain: str, html: str) -> bool:
    """Whether struck-out text reads as current in it, or it has none of the links' targets."""
    if _STRUCK_OUT.search(html) or _STRUCK_BY_STYLE.search(html):
        return True
    if "://" in plain or "href" not in html:
        return False
    return any("." not in link[1] for link in _WEB_LINK.finditer(html))


def _is_stub(plain: str, html: str) -> bool:
    text = unescape(_NO_TEXT.sub(" ", html))
    if text.split() == plain.split():
        return False
    missing, wanted = missing_words(plain, text)
    if len(" ".join(text.split())) > 3 * len(plain) and _POINTS_ELSEWHERE.search(plain):
        return True
    return missing > max(wanted / 2, 2)
