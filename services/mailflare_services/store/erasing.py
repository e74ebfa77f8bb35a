"""Takes a few deleted rows out of the store's files, without the rewrite that a purge does."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from mailflare_services.store.database import Database, Tx, connect, explained

_PATIENCE_MS = 500


@contextmanager
def overwriting(tx: Tx) -> Iterator[None]:
    """What is deleted meanwhile is overwritten with zeros."""
    before = tx.value("PRAGMA secure_delete")
    tx.value("PRAGMA secure_delete = ON")
    try:
        yield
    finally:
        tx.value(f"PRAGMA secure_delete = {('OFF', 'ON', 'FAST')[before]}")


def empty_log(db: Database) -> None:
    """Writers wait for this, so it gives way to a long read. Later writes then reuse the log."""
    with explained(db.path), closing(connect(db.path)) as connection:
        connection.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
