"""The FTS5 index of the words of messages. Only this module writes it.

The index holds no text, and an entry is removed by giving its words again. They are kept,
compressed, in `sources.indexed`.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mailflare_services.model.mail import Address, Parsed
from mailflare_services.store import saved_vocabulary
from mailflare_services.store.database import IN, Tx, among
from mailflare_services.store.packing import pack, unpack
from mailflare_services.store.words import searchable


class Entry(NamedTuple):
    """A message's text in its searchable form, by column of the index."""

    subject: str
    sender: str
    recipients: str
    list: str
    body: str
    """Ends with the names of the attachments."""
    cc: str = ""
    bcc: str = ""
    files: str = ""
    written: str = ""
    """The body as it was written, where that differs from its searchable form. Not a column."""
    own: str = ""
    """The same without quotes and signatures, if it has any. Not a column."""

    @property
    def text(self) -> str:
        """The body to show."""
        return self.written or self.body.removesuffix(self.files).rstrip()

    @property
    def columns(self) -> tuple[str, ...]:
        return self[: len(COLUMNS)]

    def packed(self) -> bytes:
        return pack(json.dumps(self).encode())


COLUMNS = Entry._fields[:-2]

_MERGE_PAGES = 400
_NAMES = ", ".join(COLUMNS)
_VALUES = ", ".join("?" * (1 + len(COLUMNS)))


def entry_of(mail: Parsed) -> Entry:
    def people(addresses: Iterable[Address]) -> str:
        return searchable(" ".join(f"{person.name} {person.address}" for person in addresses))

    body = searchable(mail.text)
    files = searchable(" ".join(attachment.filename for attachment in mail.attachments))
    return Entry(
        subject=searchable(mail.subject),
        sender=people([mail.sender]),
        recipients=people(mail.to + mail.cc + mail.bcc),
        list=searchable(mail.list_id),
        body=f"{body} {files}" if files else body,
        cc=people(mail.cc),
        bcc=people(mail.bcc),
        files=files,
        written="" if body == mail.text else mail.text,
        own="" if mail.own_text == mail.text else mail.own_text,
    )


def unpacked(indexed: bytes) -> Entry:
    return Entry(*json.loads(unpack(indexed)))


def entries(tx: Tx, keys: Iterable[int]) -> dict[int, Entry]:
    rows = tx.all(f"SELECT message, indexed FROM sources WHERE message {IN}", [among(keys)])
    return {key: unpacked(indexed) for key, indexed in rows if indexed}


def add(tx: Tx, new: Mapping[int, Entry]) -> None:
    """The caller stores each entry, packed, in `sources.indexed`."""
    # FTS5 writes out a segment whenever a rowid is lower than the one before.
    tx.many(
        f"INSERT INTO search (rowid, {_NAMES}) VALUES ({_VALUES})",
        [(key, *new[key].columns) for key in sorted(new)],
    )


def remove(tx: Tx, keys: Iterable[int]) -> None:
    """Call this before the messages' rows of `sources` are changed or deleted."""
    if keys := list(keys):
        saved_vocabulary.discard(tx)
    tx.many(
        f"INSERT INTO search (search, rowid, {_NAMES}) VALUES ('delete', {_VALUES})",
        [(key, *entry.columns) for key, entry in sorted(entries(tx, keys).items())],
    )


def merge_some(tx: Tx) -> None:
    """Merges segments as later additions would, but at a time of the caller's choosing."""
    tx.run("INSERT INTO search (search, rank) VALUES ('merge', ?)", [_MERGE_PAGES])


def erase_removed_words(connection: sqlite3.Connection) -> None:
    """The index only marks words as deleted, until its segments are merged."""
    connection.execute("INSERT INTO search (search) VALUES ('optimize')")


def version(tx: Tx) -> object:
    """Differs after any change: it is FTS5's own record of totals and segments."""
    return tx.column("SELECT block FROM search_data WHERE id IN (1, 10)")


def phrase(words: str, *, prefix: bool = False) -> str:
    """Searchable text as an FTS5 phrase, in which no character is syntax."""
    quoted = '"' + words.replace('"', '""') + '"'
    return f"{quoted}*" if prefix else quoted


def in_headers(match: str) -> str:
    return f"{{subject sender recipients list cc bcc}} : ({match})"
