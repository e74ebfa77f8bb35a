"""Takes a few deleted rows out of the store's files, without the rewrite that a purge does."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mailflare_services.store.database import Database, Tx, connect, explained

_PATIENCE_MS = 500
_RETRY_SECONDS = 0.01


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
        truncate_log(connection)


def truncate_log(connection: sqlite3.Connection) -> bool:
    """False if others have kept the log in use for the connection's busy timeout."""
    deadline = time.monotonic() + connection.execute("PRAGMA busy_timeout").fetchone()[0] / 1000
    # SQLite waits for readers and writers, but gives up at once during another checkpoint.
    while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        if time.monotonic() >= deadline:
            return False
        time.sleep(_RETRY_SECONDS)
    return True
