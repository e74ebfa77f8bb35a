"""Records where the server has each message. Every write marks its messages as changed.

Sync runs most of this for each batch or message, so that is plain SQL.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mailflare_services.model import clock
from mailflare_services.model.mail import Flags, Folder
from mailflare_services.store import listings, sql, tables
from mailflare_services.store.database import IN, Tx, among

if TYPE_CHECKING:
    from mailflare_services.store.ingest import Prepared

FLAG_NAMES = ("seen", "flagged", "answered", "deleted", "draft", "keywords")
FLAG_COLUMNS = ", ".join(FLAG_NAMES)


def flag_values(flags: Flags) -> tuple[bool, bool, bool, bool, bool, str]:
    """The values for `FLAG_COLUMNS`."""
    keywords = " ".join(sorted(flags.keywords))
    return flags.seen, flags.flagged, flags.answered, flags.deleted, flags.draft, keywords


def flags_from(values: Sequence[Any]) -> Flags:
    """Reads the values of `FLAG_COLUMNS`."""
    seen, flagged, answered, deleted, draft = map(bool, values[:5])
    return Flags(seen, flagged, answered, deleted, draft, frozenset(values[5].split()))


def flags_of(tx: Tx, messages: Iterable[int]) -> dict[int, dict[int, Flags]]:
    """The flags that the server has, by message and then by folder."""
    found: dict[int, dict[int, Flags]] = {}
    query = f"SELECT message, folder, {FLAG_COLUMNS} FROM placements WHERE message {IN}"
    for message, folder, *values in tx.all(query, [among(messages)]):
        found.setdefault(message, {})[folder] = flags_from(values)
    return found


def flags_at(tx: Tx, folder: int, uids: Iterable[int]) -> dict[int, Flags]:
    query = f"SELECT uid, {FLAG_COLUMNS} FROM placements WHERE folder = ? AND uid {IN}"
    return {uid: flags_from(values) for uid, *values in tx.all(query, [folder, among(uids)])}


def uids_by_keyword(tx: Tx, folder: int) -> dict[str, set[int]]:
    found: dict[str, set[int]] = {}
    query = "SELECT uid, keywords FROM placements WHERE folder = ? AND keywords != ''"
    for uid, keywords in tx.all(query, [folder]):
        for keyword in keywords.split():
            found.setdefault(keyword, set()).add(uid)
    return found


def place(tx: Tx, folder: int, rows: Sequence[tuple[int, int, Flags]]) -> None:
    """Each row is a UID, a message's key and its flags."""
    replaced = _messages_at(tx, folder, (uid for uid, _, _ in rows))
    tx.many(
        f"INSERT OR REPLACE INTO placements (folder, uid, message, {FLAG_COLUMNS})"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(folder, uid, key, *flag_values(flags)) for uid, key, flags in rows],
    )
    listings.mark_changed(tx, [*replaced, *(key for _, key, _ in rows)])


def remove(tx: Tx, folder: int, uids: Iterable[int]) -> None:
    uids = list(uids)
    affected = _messages_at(tx, folder, uids)
    tx.run(f"DELETE FROM placements WHERE folder = ? AND uid {IN}", [folder, among(uids)])
    listings.mark_changed(tx, affected)


def set_flags(tx: Tx, folder: int, flags: Mapping[int, Flags]) -> None:
    """Takes flags by UID, and writes only those that differ."""
    rows = tx.all(
        f"SELECT uid, message, {FLAG_COLUMNS} FROM placements WHERE folder = ? AND uid {IN}",
        [folder, among(flags)],
    )
    changed = [(uid, key, flags[uid]) for uid, key, *old in rows if flags_from(old) != flags[uid]]
    if changed:
        place(tx, folder, changed)


def share_flags(tx: Tx, folder: int, uids: Iterable[int]) -> None:
    """Gives these messages the same flags in their other folders, as Gmail's labels have."""
    shared = ("seen", "flagged", "answered", "draft", "keywords")
    ours, theirs = (", ".join(f"{row}.{name}" for name in shared) for row in ("given", "other"))
    rows = tx.all(
        f"SELECT other.folder, other.uid, other.message, {ours} FROM placements given"
        " CROSS JOIN placements other ON other.message = given.message"
        f" WHERE given.folder = ? AND given.uid {IN} AND ({ours}) != ({theirs})",
        [folder, among(uids)],
    )
    tx.many(
        f"UPDATE placements SET ({', '.join(shared)}) = (?, ?, ?, ?, ?)"
        " WHERE folder = ? AND uid = ?",
        [(*row[3:], row.folder, row.uid) for row in rows],
    )
    listings.mark_changed(tx, (row.message for row in rows))


def record_arrivals(tx: Tx, folder: int, keys: Iterable[int]) -> None:
    """Marks mail as newly arrived, which automatic drafts, Flows and notifications act on."""
    tx.many(
        "INSERT OR IGNORE INTO arrivals (message, folder, at) VALUES (?, ?, ?)",
        [(key, folder, clock.now()) for key in sorted(keys)],
    )


def newest_arrival(tx: Tx) -> int:
    return int(tx.value("SELECT max(id) FROM arrivals") or 0)


def arrived_after(tx: Tx, after: int, limit: int) -> list[int]:
    """The keys of the newest messages whose arrival has a higher id."""
    arrival = tables.arrivals.c
    found = sql.select(arrival.message).where(arrival.id > after)
    return tx.column(found.order_by(arrival.id.desc()).limit(limit))


def forget_arrivals(tx: Tx, messages: Iterable[int]) -> None:
    tx.run(tables.arrivals.delete().where(tables.arrivals.c.message.in_(sql.each(messages))))


def prune_arrivals(tx: Tx, before: float) -> None:
    tx.run(tables.arrivals.delete().where(tables.arrivals.c.at < before))


def add_local(tx: Tx, folder: Folder, batch: Sequence[tuple["Prepared", Flags]]) -> int:
    """Files mail in a folder that has no server. Returns how many messages were new to it."""
    # It loads the mail parser, which those who only read placements do not need.
    from mailflare_services.store import ingest

    keys, _ = ingest.add(tx, folder.account, [mail for mail, _ in batch])
    there = set(
        tx.column(
            f"SELECT message FROM placements WHERE +folder = ? AND message {IN}",
            [folder.id, among(keys.values())],
        )
    )
    new = {keys[mail.id]: flags for mail, flags in batch if keys[mail.id] not in there}
    first = next_local_uid(tx, folder.id)
    place(tx, folder.id, [(uid, *entry) for uid, entry in enumerate(new.items(), first)])
    return len(new)


def next_local_uid(tx: Tx, folder: int) -> int:
    return int(tx.value("SELECT max(uid) FROM placements WHERE folder = ?", [folder]) or 0) + 1


def _messages_at(tx: Tx, folder: int, uids: Iterable[int]) -> list[int]:
    return tx.column(
        f"SELECT message FROM placements WHERE folder = ? AND uid {IN}", [folder, among(uids)]
    )


def flag_local(tx: Tx, message: int, flag: str, value: bool) -> None:
    """For an account without a server, whose placements follow each change at once."""
    query = f"SELECT folder, uid, {FLAG_COLUMNS} FROM placements WHERE message = ?"
    for folder, uid, *values in tx.all(query, [message]):
        place(tx, folder, [(uid, message, flags_from(values).changed(flag, value))])


def move_local(tx: Tx, message: int, source: int | None, target: int | None) -> None:
    """With no target, the message only leaves its source."""
    gone = tx.all(
        f"DELETE FROM placements WHERE +folder = ? AND message = ? RETURNING {FLAG_COLUMNS}",
        [source, message],
    )
    if gone and target is not None:
        place(tx, target, [(next_local_uid(tx, target), message, flags_from(gone[0]))])
    listings.mark_changed(tx, [message])


def copy_local(tx: Tx, message: int, folder: int, flags: Flags) -> None:
    if folder not in flags_of(tx, [message]).get(message, ()):
        place(tx, folder, [(next_local_uid(tx, folder), message, flags)])


def unbind(tx: Tx, folder: int) -> bool:
    """Makes the folder's UIDs negative, which changes no listing. False if it had none."""
    query = "UPDATE placements SET uid = ? - uid WHERE folder = ? AND uid > 0"
    return bool(tx.run(query, [_lowest_uid(tx, folder), folder]))


def place_unbound(tx: Tx, folder: int, mail: Sequence[tuple[int, Flags]]) -> None:
    below = _lowest_uid(tx, folder)
    place(tx, folder, [(below - n, *row) for n, row in enumerate(mail, 1)])


def bind(tx: Tx, folder: int, rows: Sequence[tuple[int, int, Flags]]) -> None:
    """Places messages under their UIDs, instead of any unbound placements of theirs."""
    if _lowest_uid(tx, folder) < 0:
        tx.run(
            f"DELETE FROM placements WHERE +folder = ? AND +uid < 0 AND message {IN}",
            [folder, among(key for _, key, _ in rows)],
        )
    place(tx, folder, rows)


def _lowest_uid(tx: Tx, folder: int) -> int:
    return min(tx.value("SELECT min(uid) FROM placements WHERE folder = ?", [folder]) or 0, 0)
