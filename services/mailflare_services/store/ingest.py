"""Puts messages into the store, and takes them out for good."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mailflare_services.mime.read.parse import parse
from mailflare_services.model import clock
from mailflare_services.model.ids import derived_id
from mailflare_services.model.mail import Parsed
from mailflare_services.store import (
    attachment_index,
    index_queue,
    listings,
    messages,
    threads,
    word_index,
)
from mailflare_services.store.database import IN, Tx, among
from mailflare_services.store.packing import pack

ORPHAN_SECONDS = 7 * clock.DAY
TEXT_STAGE = "text"
TEXT_VERSION = "2"
"""Raise this when `parse` or the word index reads mail differently, to reach stored mail."""

_HEADER_END = re.compile(rb"\r?\n\r?\n")


@dataclass(frozen=True)
class Prepared:
    """A message that is parsed and compressed, so that its transaction can be short.

    It holds plain values and has no slots, which makes it cheap to pass between processes.
    """

    id: str
    parsed: messages.ParsedColumns
    links: tuple[str, ...]
    received: int
    size: int
    complete: bool
    words: word_index.Entry
    indexed: bytes
    raw: bytes


def content_identity(raw: bytes) -> str:
    """Tells mail apart by its bytes. Message-ID cannot: it may be missing, or shared."""
    # Line ends differ between a server's copy and a file's.
    return hashlib.sha256(raw.replace(b"\r", b"").rstrip(b"\n")).hexdigest()


def header_identity(start: bytes, size: int) -> str:
    """For a message too large to fetch whole: its header and its size."""
    return f"{content_identity(_HEADER_END.split(start, 1)[0])}:{size}"


def email_id(id_seed: str, identity: str) -> str:
    """`id_seed` comes from `accounts.id_seed`. For imported mail it is the account's name."""
    return derived_id("m", id_seed, identity)


def prepare(
    id_seed: str,
    raw: bytes,
    *,
    received: float,
    identity: str | None = None,
    full_size: int | None = None,
) -> Prepared:
    """Give `full_size` when `raw` is only the start of the message."""
    if identity is None:
        identity = content_identity(raw) if full_size is None else header_identity(raw, full_size)
    parsed = parse(raw)
    words = word_index.entry_of(parsed)
    id = email_id(id_seed, identity)
    return Prepared(
        id=id,
        parsed=messages.parsed_columns(parsed),
        links=threads.links_of(id, parsed),
        received=int(received),
        size=full_size or len(raw),
        complete=full_size is None,
        words=words,
        indexed=words.packed(),
        raw=pack(raw),
    )


def keys_of(tx: Tx, ids: Iterable[str]) -> dict[str, int]:
    """The keys of those messages that are stored, shown or not."""
    return dict(tx.all(f"SELECT id, key FROM messages WHERE id {IN}", [among(ids)]))


def add(tx: Tx, account: str, batch: Sequence[Prepared]) -> tuple[dict[str, int], set[int]]:
    """Stores what is not yet stored. Returns every key by id, and the keys that are new.

    A message shows once it has a placement: see `placements.place`.
    """
    keys = keys_of(tx, (prepared.id for prepared in batch))
    _replace_starts(tx, {keys[prepared.id]: prepared for prepared in batch if prepared.id in keys})
    new = {p.id: p for p in sorted(batch, key=_sort_date) if p.id not in keys}
    keys.update(zip(new, messages.free_keys(tx, map(_sort_date, new.values())), strict=True))
    thread = threads.assign(tx, account, {id: prepared.links for id, prepared in new.items()})
    index_queue.set_version(tx, TEXT_STAGE, TEXT_VERSION, index_queue.Covers.OLDER)
    messages.insert(
        tx,
        account,
        (
            messages.NewMessage(keys[id], id, thread[id], p.received, p.size, p.complete, p.parsed)
            for id, p in new.items()
        ),
    )
    _add_sources(tx, {keys[id]: prepared for id, prepared in new.items()})
    return keys, {keys[id] for id in new}


def _replace_starts(tx: Tx, known: Mapping[int, Prepared]) -> None:
    """A repair leaves a made-up start in place of lost bytes, until sync fetches them again."""
    sql = f"SELECT key FROM messages WHERE key {IN} AND NOT complete"
    for key in tx.column(sql, [among(known)]) if known else ():
        if known[key].complete:
            messages.set_complete(tx, key)
        _replace_source(tx, key, known[key])


def _replace_source(tx: Tx, key: int, prepared: Prepared) -> None:
    messages.set_parsed(tx, {key: prepared.parsed})
    _remove_sources(tx, [key])
    _add_sources(tx, {key: prepared})


def complete(tx: Tx, key: int, whole: Prepared) -> None:
    """Replaces the start of a very large message with all of it."""
    if messages.set_complete(tx, key):
        _replace_source(tx, key, whole)


def reparse(tx: Tx, mail: Mapping[int, Parsed]) -> None:
    """Replaces what was derived from stored messages. Their ids and keys stay."""
    words = {key: word_index.entry_of(parsed) for key, parsed in mail.items()}
    indexed = word_index.entries(tx, mail)
    changed = {key: entry for key, entry in words.items() if entry != indexed.get(key)}
    messages.set_parsed(tx, {key: messages.parsed_columns(parsed) for key, parsed in mail.items()})
    threads.relink(tx, mail)
    word_index.remove(tx, changed)
    tx.many(
        "UPDATE sources SET indexed = ? WHERE message = ?",
        [(entry.packed(), key) for key, entry in changed.items()],
    )
    word_index.add(tx, changed)
    index_queue.add(tx, changed)


def forget(tx: Tx, keys: Iterable[int]) -> None:
    """Deletes messages from the store for good. The server is not told."""
    keys = sorted(keys)
    _remove_sources(tx, keys)
    affected = sorted(messages.delete(tx, keys))
    listings.mark_threads_changed(tx, affected)
    threads.drop_if_empty(tx, affected)


def forget_orphans(tx: Tx, account: str, limit: int = 500) -> None:
    """Deletes mail that has been in no folder for a week."""
    forget(
        tx,
        tx.column(
            "SELECT key FROM messages WHERE orphaned_at < ? AND account = ?"
            " AND NOT EXISTS (SELECT 1 FROM listings WHERE message = key) LIMIT ?",
            [clock.now() - ORPHAN_SECONDS, account, limit],
        ),
    )


def _sort_date(prepared: Prepared) -> int:
    """A date in the future would pin a message to the top of every list."""
    date = prepared.parsed.date
    return prepared.received if date is None or date > clock.now() + clock.DAY else date


def _add_sources(tx: Tx, mail: dict[int, Prepared]) -> None:
    tx.many(
        "INSERT INTO sources (message, indexed, raw) VALUES (?, ?, ?)",
        [(key, prepared.indexed, prepared.raw) for key, prepared in mail.items()],
    )
    word_index.add(tx, {key: prepared.words for key, prepared in mail.items()})
    index_queue.add(tx, mail)


def _remove_sources(tx: Tx, keys: list[int]) -> None:
    word_index.remove(tx, keys)
    attachment_index.remove(tx, keys)
    tx.run(f"DELETE FROM sources WHERE message {IN}", [among(keys)])
