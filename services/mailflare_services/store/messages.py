"""Writes the rows of `messages`. It is plain SQL, because a first sync spends its time here."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import NamedTuple

from mailflare_services.model import clock
from mailflare_services.model.mail import Parsed
from mailflare_services.store.database import IN, Tx, among

KEYS_PER_SECOND = 256
"""A message's key is its date times this, plus a count among mail of the same second."""


class ParsedColumns(NamedTuple):
    """The part of a row that comes from the message's bytes."""

    date: int | None
    """Without one, the row gets the time of arrival."""
    sender_address: str
    sender_name: str
    list_id: str
    message_id: str
    subject: str
    automatic: str
    has_attachment: bool
    snippet: str
    details: str
    kind: str
    event_uid: str | None = None
    event_from: int | None = None
    event_until: int | None = None


_PARSED = ", ".join(ParsedColumns._fields[1:])
_PARSED_VALUES = ", ".join("?" for _ in ParsedColumns._fields[1:])


class NewMessage(NamedTuple):
    key: int
    id: str
    thread: str
    received: int
    size: int
    complete: bool
    parsed: ParsedColumns


def insert(tx: Tx, account: str, new: Iterable[NewMessage]) -> None:
    tx.many(
        "INSERT INTO messages (account, key, id, thread, received, size, complete, date,"
        f" {_PARSED}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, {_PARSED_VALUES})",
        [
            (
                account,
                message.key,
                message.id,
                message.thread,
                message.received,
                message.size,
                message.complete,
                message.received if message.parsed.date is None else message.parsed.date,
                *message.parsed[1:],
            )
            for message in new
        ],
    )


def set_parsed(tx: Tx, mail: Mapping[int, ParsedColumns]) -> None:
    tx.many(
        f"UPDATE messages SET date = coalesce(?, received), ({_PARSED}) = ({_PARSED_VALUES})"
        " WHERE key = ?",
        [(*parsed, key) for key, parsed in mail.items()],
    )


def set_complete(tx: Tx, key: int) -> bool:
    """False if the message is no longer stored."""
    return bool(tx.run("UPDATE messages SET complete = 1 WHERE key = ?", [key]))


def note_orphans(tx: Tx, keys: Iterable[int]) -> None:
    """Sets `orphaned_at` on those that have no placement, and clears it on the rest."""
    tx.run(
        "UPDATE messages SET orphaned_at = CASE WHEN orphaned_at IS NULL THEN ? END"
        f" WHERE key {IN} AND (orphaned_at IS NOT NULL)"
        " = EXISTS (SELECT 1 FROM placements WHERE message = messages.key)",
        [clock.now(), among(keys)],
    )


def merge_thread(tx: Tx, old: str, new: str) -> None:
    tx.run("UPDATE messages SET thread = ? WHERE thread = ?", [new, old])


def delete(tx: Tx, keys: Iterable[int]) -> set[str]:
    """Returns the threads that they were in."""
    return set(tx.column(f"DELETE FROM messages WHERE key {IN} RETURNING thread", [among(keys)]))


def free_keys(tx: Tx, dates: Iterable[int]) -> list[int]:
    """Unused keys for dates in rising order. A crowded second spills into the next."""
    step = KEYS_PER_SECOND
    starts = [date * step for date in dates]
    last_in = f"(SELECT max(key) FROM messages WHERE key BETWEEN value AND value + {step - 1})"
    query = f"SELECT value, {last_in} FROM json_each(?)"
    last: dict[int, int | None] = dict(tx.all(query, [among(set(starts))]))
    keys: list[int] = []
    for start in starts:
        while (taken := last[start]) == start + step - 1:
            start += step
            if start not in last:
                last.update(tx.all(query, [among([start])]))
        keys.append(start if taken is None else taken + 1)
        last[start] = keys[-1]
    return keys


def parsed_columns(mail: Parsed) -> ParsedColumns:
    details = {
        "to": [(a.name, a.address) for a in mail.to],
        "cc": [(a.name, a.address) for a in mail.cc],
        "bcc": [(a.name, a.address) for a in mail.bcc],
        "reply_to": [(a.name, a.address) for a in mail.reply_to],
        "references": mail.references,
        "attachments": [(a.filename, a.content_type, a.size, a.inline) for a in mail.attachments],
        "signed": mail.signed,
        "encrypted": mail.encrypted,
    }
    filled = {name: value for name, value in details.items() if value}
    return ParsedColumns(
        mail.date,
        mail.sender.address,
        mail.sender.name,
        mail.list_id,
        mail.message_id,
        mail.subject,
        mail.automatic,
        any(not attachment.inline for attachment in mail.attachments),
        mail.snippet,
        json.dumps(filled, ensure_ascii=False, separators=(",", ":")),
        mail.kind.value,
        *(astuple(mail.event) if mail.event else ()),
    )
