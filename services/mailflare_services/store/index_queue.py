"""Which messages wait for which kind of derived data.

Ingest and every search come through here, so it is plain SQL and does not load SQLAlchemy.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from mailflare_services.store.database import IN, Tx, among

VECTOR_STAGE = "vectors"


class Covers(StrEnum):
    """The messages that a stage has to see."""

    ALL = "all"
    ATTACHMENTS = "attachments"
    OLDER = "older"
    """Only those stored by another version, because ingest derives this data itself."""


_QUEUE = (
    "INSERT OR REPLACE INTO index_queue (stage, message)"
    " SELECT name, key FROM index_stages CROSS JOIN messages"
    " WHERE (covers != 'attachments' OR has_attachment)"
)


def version_of(tx: Tx, stage: str) -> str | None:
    version: str | None = tx.value("SELECT version FROM index_stages WHERE name = ?", [stage])
    return version


def set_version(tx: Tx, stage: str, version: str, covers: Covers) -> None:
    """Queues all stored mail if the stage is new, or was at another version."""
    if version_of(tx, stage) != version:
        tx.run("INSERT OR REPLACE INTO index_stages VALUES (?, ?, ?)", [stage, version, covers])
        add_all(tx, stage)


def add_all(tx: Tx, stage: str) -> None:
    tx.run(f"{_QUEUE} AND name = ?", [stage])


def add(tx: Tx, keys: Iterable[int]) -> None:
    """For messages that are new, or whose text has changed."""
    tx.run(f"{_QUEUE} AND covers != 'older' AND key {IN}", [among(keys)])


def add_to(tx: Tx, stage: str, keys: Iterable[int]) -> None:
    """For one stage, whose input another has changed."""
    tx.run(f"{_QUEUE} AND name = ? AND key {IN}", [stage, among(keys)])


def newest(tx: Tx, stage: str, limit: int) -> dict[int, int]:
    """The id of each entry, by its message's key."""
    query = "SELECT message, id FROM index_queue WHERE stage = ? ORDER BY message DESC LIMIT ?"
    return dict(tx.all(query, [stage, limit]))


def take(tx: Tx, entries: Mapping[int, int]) -> set[int]:
    """Removes entries of `newest`. Returns the keys that were not deleted or queued again since."""
    query = f"DELETE FROM index_queue WHERE id {IN} RETURNING message"
    return set(tx.column(query, [among(entries.values())]))


def count(tx: Tx, stage: str) -> int:
    return int(tx.value("SELECT count(*) FROM index_queue WHERE stage = ?", [stage]))


def waiting(tx: Tx, accounts: Iterable[str], stages: Iterable[str]) -> set[str]:
    """Those of the stages for which mail of the accounts waits."""
    sql = (
        f"SELECT name FROM index_stages WHERE name {IN} AND EXISTS (SELECT 1 FROM index_queue"
        f" CROSS JOIN messages ON key = message WHERE stage = name AND account {IN})"
    )
    return set(tx.column(sql, [among(stages), among(accounts)]))
