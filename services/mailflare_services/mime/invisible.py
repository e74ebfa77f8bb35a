"""Characters that a model would read and a person would not see."""

import re

from mailflare_services.model.text import harmless

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,40}m")
# With a "+" the search would take over twice as long, and every body goes through it.
_TAGS = re.compile("[\U000e0000-\U000e007f]")
_ZERO_WIDTH = "\u034f\u200b-\u200f\u2060"
# Inside a word a joiner is spelling, as in Persian or an emoji. At its start it is padding.
_PADDING = re.compile(f"(?<!\\S)[{_ZERO_WIDTH}\u00ad\ufeff]+|[\u00ad\ufeff\u200b]+")


def plain_body(text: str) -> str:
    """Harmless, and without the colour codes of a mailed log, whose digits would otherwise stay."""
    return without_tags(harmless(_COLOUR_CODE.sub("", text)))


def without_tags(text: str) -> str:
    """Unicode's tag characters mirror ASCII and draw nothing, so they can smuggle orders."""
    return text if text.isascii() else _TAGS.sub("", text)


def without_padding(text: str) -> str:
    """Drops the zero-width filler that newsletters put after their preview line."""
    return text if text.isascii() else _PADDING.sub("", text)
