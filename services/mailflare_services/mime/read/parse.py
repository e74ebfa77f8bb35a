"""Bytes to the fields that the store keeps. This runs on every message of a first sync.

A change to its results reaches stored mail when `store.ingest.TEXT_VERSION` is raised.
"""

import logging
import re
from importlib import import_module

from mailflare_services.mime import limits
from mailflare_services.mime.invisible import without_padding
from mailflare_services.mime.links import without_urls
from mailflare_services.mime.read.automatic import why_automatic
from mailflare_services.mime.read.dates import parse_date
from mailflare_services.mime.read.headers import message_ids
from mailflare_services.mime.read.kinds import kind_of
from mailflare_services.mime.read.opened import Opened
from mailflare_services.mime.read.pieces import ATTACHED_MESSAGE
from mailflare_services.mime.read.tree import Part
from mailflare_services.model.mail import Attachment, Parsed

SNIPPET_CHARACTERS = 140

_SNIPPET_SOURCE = 8_000
_LIST_ID = re.compile(r"<([^<>]+)>")
# Brackets that held an address, stand-ins for pictures, and lines drawn with punctuation.
_NO_WORDS = re.compile(
    r"[-=_*#(<\[](?:(?<=[(<\[])\s*+[)>\]]|(?<=\[)(?:image|cid):[^\]\n]*+\]|[-=_*#]{3,}+)"
)

log = logging.getLogger(__name__)


def parse(raw: bytes) -> Parsed:
    """Never raises. `raw` may be only the start of a message."""
    try:
        return _parse(Opened(raw))
    except Exception as error:
        log.warning("A message could not be parsed: %s", type(error).__name__)
        return Parsed(subject="(unreadable message)", snippet=limits.stand_in(error))


def load_libraries() -> None:
    """Imports ahead of time what the first text and the first HTML would wait for."""
    import_module("bs4.dammit")
    import_module("mailflare_services.mime.html.words")


def _parse(opened: Opened) -> Parsed:
    head = opened.head
    own_id = message_ids(head.field("message-id"))[:1]
    list_id = head.header("list-id")
    # This comes before the body, whose reading may change the content type of a broken message.
    automatic = why_automatic(head, opened.sender, opened.subject)
    event = opened.invitation
    about_event = f"\n\n{event.title}\n{event.location}" if event else ""
    return Parsed(
        subject=opened.subject,
        sender=opened.sender,
        to=opened.addresses("to"),
        cc=opened.addresses("cc"),
        bcc=opened.addresses("bcc"),
        reply_to=opened.addresses("reply-to"),
        date=parse_date(head.field("date")),
        message_id="".join(own_id),
        references=_ancestors(head, own_id),
        list_id=found[1] if (found := _LIST_ID.search(list_id)) else list_id,
        automatic=automatic,
        kind=kind_of(head, opened.sender, opened.subject, automatic),
        event=event.span if event else None,
        attachments=tuple(
            Attachment(file.filename, file.content_type, file.size, file.inline)
            for file in opened.attachments
        ),
        signed=opened.signed,
        encrypted=opened.encrypted,
        text=opened.words + about_event,
        own_text=opened.own_words + about_event,
        snippet=_snippet(opened.own_words) or _snippet(about_event),
    )


def _ancestors(head: Part, own_id: list[str]) -> tuple[str, ...]:
    if not head.has("references") and not head.has("in-reply-to"):
        return ()
    named = message_ids(head.field("references")) + message_ids(head.field("in-reply-to"))[:1]
    ids = [ancestor for ancestor in dict.fromkeys(named) if ancestor not in own_id]
    return (*ids[:1], *ids[1:][1 - limits.REFERENCES :])


def _snippet(text: str) -> str:
    """The first words. An address is shown only if there is nothing else."""
    above, _, attached = text.partition(ATTACHED_MESSAGE)
    text = (above if above.strip() else attached).lstrip()
    for length in (SNIPPET_CHARACTERS + 40, _SNIPPET_SOURCE):
        source = without_padding(text[:length])
        words = " ".join(_NO_WORDS.sub(" ", without_urls(source)).split())
        if len(words) > SNIPPET_CHARACTERS or len(text) <= length:
            break
    return (words or " ".join(source.split()))[:SNIPPET_CHARACTERS].rstrip()
