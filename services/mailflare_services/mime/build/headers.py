"""Header fields for outgoing mail. Whatever text goes in, exactly one field comes out.

The standard library's header objects decode what looks like an encoded word, which lets a
subject add a header, so fields are assembled here from encoded pieces instead.
"""

import re
from collections.abc import Iterable
from email.header import Header
from email.utils import getaddresses
from urllib.parse import quote

from mailflare_services.model.errors import InvalidArgument
from mailflare_services.model.mail import Address
from mailflare_services.model.text import one_line

MAX_NAME = 200

# It names what is left out, since a class of all other characters takes 10 ms to compile.
_ATOM = r'[^\x00-\x20"(),.:;<>@\[\\\]\x7f-\xa0]+'
_LOCAL_PART = re.compile(rf'{_ATOM}(\.{_ATOM})*|"[ !#-;=?-\[\]-~]+"')
_STRAY_DOTS = re.compile(r"\.*[A-Za-z0-9][A-Za-z0-9._+-]*")
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_DOMAIN = re.compile(rf"{_LABEL}(\.{_LABEL})*")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9' -]+")
_FIELD_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,75}")
_RESERVED_FIELD = re.compile(
    r"(?i)from|to|cc|bcc|reply-to|subject|date|sender|message-id|in-reply-to|references|received"
    r"|return-path|mime-version|content-(?!language$).*|resent-.*"
)
_HEADER_END = re.compile(rb"\r?\n\r?\n|\Z")
_PLAIN_FILENAME = re.compile(r"[A-Za-z0-9 ._()+,-]{1,60}")


def wire_address(address: str) -> str:
    """The address as SMTP and the headers carry it, with its domain in ASCII."""
    local, _, domain = address.rpartition("@")
    if not domain.isascii():
        import idna

        try:
            domain = idna.encode(domain, uts46=True).decode()
        except UnicodeError:
            domain = ""
    if _STRAY_DOTS.fullmatch(local) and not _LOCAL_PART.fullmatch(local):
        local = f'"{local}"'  # Phone carriers gave out such addresses. Quoted, they are valid.
    # Readers decode "=?…?=" even in an address, and would then show another than the one used.
    wellformed = address.isprintable() and "=?" not in local and len(address) <= 254
    if not (wellformed and _LOCAL_PART.fullmatch(local) and _DOMAIN.fullmatch(domain)):
        raise InvalidArgument(
            f"{address[:80]!r} is not a mail address; write one as name@example.org."
        )
    return f"{local}@{domain}"


def is_sendable(address: str) -> bool:
    try:
        wire_address(address)
    except InvalidArgument:
        return False
    return True


def is_message_id(text: str) -> bool:
    return bool(_MESSAGE_ID.fullmatch(text))


def text_field(name: str, text: str) -> str:
    text = one_line(text)
    charset = "us-ascii" if _needs_no_encoding(text) else "utf-8"
    value = Header(text, charset, header_name=name).encode(" ", linesep="\r\n")
    return f"{name}: {value}\r\n"


def address_field(name: str, people: Iterable[Address]) -> str:
    """Empty if there is nobody to name."""
    value = ",\r\n ".join(_mailbox(person) for person in people)
    return value and f"{name}: {value}\r\n"


def id_field(name: str, ids: Iterable[str]) -> str:
    """Ids come from other people's mail, so any that is malformed is left out."""
    value = "\r\n ".join(filter(is_message_id, ids))
    return value and f"{name}: {value}\r\n"


def custom_field(name: str, value: str) -> str:
    """Raises for a name that would change the mail's recipients, identity or structure."""
    if not _FIELD_NAME.fullmatch(name) or _RESERVED_FIELD.fullmatch(name):
        raise InvalidArgument(f"The header {one_line(name)[:80]} cannot be set by hand; remove it.")
    value = one_line(value)
    if value.isascii() and len(value) <= 900:
        return f"{name}: {value}\r\n"
    if name.lower().endswith("-to"):
        return address_field(name, (Address(*person) for person in getaddresses([value])))
    return text_field(name, value)


def without_fields(raw: bytes, *names: str) -> bytes:
    """Another's message without those header fields. All other bytes stay."""
    head = _HEADER_END.split(raw, 1)[0]
    end = raw.find(b"\n", len(head)) + 1 or len(raw)
    fields = rf"(?im)^(?:{'|'.join(names)})[ \t]*:.*(?:\n[ \t].*)*\n?"
    return re.sub(fields.encode(), b"", raw[:end]) + raw[end:]


def disposition_field(filename: str, disposition: str = "attachment") -> str:
    if _PLAIN_FILENAME.fullmatch(filename):
        parameters = [f'filename="{filename}"']
    else:
        pieces = [quote(filename[at : at + 20], safe="") for at in range(0, len(filename), 20)]
        pieces[0] = f"utf-8''{pieces[0]}"
        numbered = [f"filename*{number}*={piece}" for number, piece in enumerate(pieces)]
        parameters = numbered if len(pieces) > 1 else [f"filename*={pieces[0]}"]
    return ";\r\n ".join([f"Content-Disposition: {disposition}", *parameters]) + "\r\n"


def _mailbox(person: Address) -> str:
    address, name = wire_address(person.address), one_line(one_line(person.name)[:MAX_NAME])
    if not name:
        return address
    if not _needs_no_encoding(name):
        name = Header(name, "utf-8", header_name="From").encode(linesep="\r\n")
    elif not _PLAIN_NAME.fullmatch(name):
        name = '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'
    return f"{name} <{address}>"


def _needs_no_encoding(text: str) -> bool:
    return text.isascii() and "=?" not in text and all(len(word) < 66 for word in text.split())
