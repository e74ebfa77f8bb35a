"""Transfer encodings to bytes, and bytes to text."""

import binascii
import codecs
import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from mailflare_services.mime.read.uuencode import decode_lines

_ALPHABET = (string.ascii_letters + string.digits + "+/").encode()
_NOT_ALPHABET = bytes(byte for byte in range(256) if byte not in _ALPHABET)
_PROSE = re.compile(rb"[^A-Za-z0-9+/\r\n]")
_MOST_BASE64_RUNS = 100_000
# WHATWG's decoders for these take more than Python's codecs of the same name.
_SUPERSETS = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_mobile"}


def _mobile_codec(name: str) -> codecs.CodecInfo | None:
    """ISO-2022-JP as Japanese phones write it: their own emoji become U+FFFD, as in a browser."""
    if name != "iso2022_jp_mobile":
        return None
    base = codecs.lookup("iso2022_jp_ext")

    def decode(data: Any, errors: str = "strict") -> tuple[str, int]:
        return base.decode(data, "replace" if bytes(data).isascii() else errors)

    return codecs.CodecInfo(base.encode, decode, name=name)


codecs.register(_mobile_codec)


def to_text(data: bytes, *labels: str) -> str:
    """The only place where mail's bytes become text. `labels` are the charsets it declares."""
    from bs4.dammit import UnicodeDammit

    names = [codec for label in labels if label for codec in _codecs(label)]
    return UnicodeDammit(data, names).unicode_markup or ""


def charset_of(data: bytes) -> str:
    """The charset to declare for a text file that names none."""
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(data, user_encodings=["utf-8"]).original_encoding or "utf-8"
    # With a byte order mark, the label names no order.
    return re.sub(r"^(utf-(?:16|32))[bl]e$", r"\1", found).replace("_", "-")


@lru_cache(maxsize=64)
def _codecs(label: str) -> tuple[str, ...]:
    """What browsers take the label to mean, which is often a superset, and then the label."""
    import webencodings

    # WHATWG reads ASCII as Windows-1252, but mail that is mislabelled so is mostly UTF-8.
    encoding = webencodings.lookup("utf-8" if label in ("us-ascii", "ascii") else label)
    if encoding is None or encoding.name in ("replacement", "x-user-defined", "utf-16le"):
        return (label,)
    name = encoding.codec_info.name
    return _SUPERSETS.get(name, name), label


def undo_transfer_encoding(data: bytes, encoding: str) -> bytes:
    match encoding:
        case "base64":
            return from_base64(data)
        case "quoted-printable":
            return binascii.a2b_qp(data)
        case "x-uuencode" | "uuencode" | "x-uue":
            return _from_uuencode(data)
    return data


def decoded_size(data: bytes, encoding: str) -> int:
    """Base64 is only counted, which is several times faster than decoding it."""
    if encoding == "base64":
        return sum(len(letters) * 3 // 4 for letters in _base64_runs(data))
    return len(undo_transfer_encoding(data, encoding))


def from_base64(data: bytes) -> bytes:
    """Takes wrong padding, a cut-off end, and runs that were each padded on their own."""
    return b"".join([binascii.a2b_base64(letters + b"==") for letters in _base64_runs(data)])


def _base64_runs(data: bytes) -> Iterator[bytes]:
    for place, run in enumerate(filter(None, data.split(b"=", _MOST_BASE64_RUNS))):
        if place and _PROSE.search(run):
            return  # A mailing list put its footer after the encoded body.
        letters = run.translate(None, _NOT_ALPHABET)
        yield letters[:-1] if len(letters) % 4 == 1 else letters


def _from_uuencode(data: bytes) -> bytes:
    lines = data.partition(b"begin ")[2].partition(b"\nend")[0].splitlines()[1:]
    try:
        return decode_lines(lines)
    except binascii.Error:
        return data
