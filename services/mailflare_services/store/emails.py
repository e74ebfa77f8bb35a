"""Reads stored messages. Mail that is in no folder is not found."""

import json
from collections.abc import Sequence
from itertools import groupby, starmap
from operator import itemgetter
from typing import Any

from mailflare_services.model.errors import NotFound
from mailflare_services.model.mail import Address, Attachment, Email, Flags, Folder
from mailflare_services.store import folders, labels, sql, tables, threads
from mailflare_services.store.database import IN, Tx, among
from mailflare_services.store.packing import unpack


def get(tx: Tx, email_id: str) -> Email | None:
    return next(iter(by_ids(tx, [email_id])), None)


def by_ids(tx: Tx, ids: Sequence[str]) -> list[Email]:
    """In the order given."""
    found = {email.id: email for email in _load(tx, f"id {IN}", among(ids))}
    return [found[id] for id in ids if id in found]


def by_keys(tx: Tx, keys: Sequence[int]) -> list[Email]:
    """In the order given."""
    found = {email.key: email for email in _load(tx, f"key {IN}", among(keys))}
    return [found[key] for key in keys if key in found]


def in_thread(tx: Tx, thread_id: str) -> list[Email]:
    """Oldest first, from every folder."""
    return _load(tx, "thread = ?", threads.resolve(tx, thread_id))


def keys_in(tx: Tx, folder: int) -> list[int]:
    """Oldest first."""
    message = tables.listings.c.message
    return tx.column(sql.select(message).filter_by(folder=folder).order_by(message))


def stored_count(tx: Tx) -> int:
    """Counts the messages that are in no folder too."""
    return tx.count(sql.select(tables.messages.c.key))


def raw(tx: Tx, email: Email) -> bytes:
    """The message's bytes; only their start if it is not `complete`."""
    if (data := raw_by_key(tx, email.key)) is None:
        raise NotFound("That message is no longer stored.")
    return data


def raw_by_key(tx: Tx, key: int) -> bytes | None:
    """Also of mail that is in no folder."""
    data = tx.value("SELECT raw FROM sources WHERE message = ?", [key])
    return None if data is None else unpack(data)


def addresses(pairs: Sequence[Sequence[str]]) -> tuple[Address, ...]:
    return tuple(starmap(Address, pairs)) if pairs else ()


def _load(tx: Tx, where: str, parameter: object) -> list[Email]:
    """Rows are unpacked by position: this is most of what a search costs."""
    rows = tx.all(
        "SELECT key, folder, seen, flagged, answered, id, account, thread, subject, sender_name,"
        " sender_address, date, message_id, list_id, automatic, snippet, size, complete, details"
        f" FROM messages CROSS JOIN listings ON message = key WHERE {where} ORDER BY key",
        [parameter],
    )
    known = folders.by_ids(tx, {row[1] for row in rows})
    keywords = labels.of_messages(tx, (row[0] for row in rows))
    by_message = groupby(rows, itemgetter(0))
    return [_email(list(places), known, keywords.get(key, ())) for key, places in by_message]


def _email(places: list[Any], known: dict[int, Folder], labelled: tuple[str, ...]) -> Email:
    """From one row for each folder that shows the message."""
    keys, folder_ids, seen, flagged, answered = zip(*[row[:5] for row in places], strict=True)
    id, account, thread, subject, name, address, date = places[0][5:12]
    message_id, list_id, automatic, snippet, size, complete, encoded = places[0][12:]
    details = json.loads(encoded)
    return Email(
        id=id,
        key=keys[0],
        account=account,
        thread_id=thread,
        subject=subject,
        sender=Address(name, address),
        to=addresses(details.get("to", ())),
        cc=addresses(details.get("cc", ())),
        bcc=addresses(details.get("bcc", ())),
        reply_to=addresses(details.get("reply_to", ())),
        date=date,
        message_id=message_id,
        references=tuple(details.get("references", ())),
        list_id=list_id,
        automatic=automatic,
        attachments=tuple(starmap(Attachment, details.get("attachments", ()))),
        snippet=snippet,
        size=size,
        complete=bool(complete),
        labels=labelled,
        signed="signed" in details,
        encrypted="encrypted" in details,
        unread=not all(seen),
        flagged=any(flagged),
        answered=any(answered),
        folders=tuple([folder for id, folder in known.items() if id in folder_ids]),
    )


def flags_of(tx: Tx, email: Email) -> Flags:
    """As the person sees them, with the waiting changes laid over."""
    keywords = labels.keywords_of(tx, [email.key]).get(email.key, frozenset())
    seen = not email.unread
    return Flags(seen, email.flagged, email.answered, draft=email.is_draft, keywords=keywords)


def received(tx: Tx, email: Email) -> int:
    """When the server got it."""
    return int(tx.value("SELECT received FROM messages WHERE key = ?", [email.key]))


def account_of(tx: Tx, key: int) -> str | None:
    """Of a stored message, whether a folder shows it or not."""
    account: str | None = tx.value("SELECT account FROM messages WHERE key = ?", [key])
    return account
