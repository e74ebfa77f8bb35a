"""Puts another database in the store's place, and keeps the old one."""

import fcntl
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mailflare_services.model.errors import Conflict
from mailflare_services.store.database import is_damage
from mailflare_services.store.safety_copies import SIDE_FILES

_LOCK_SECONDS = 2
_LOCK_BYTES, _LOCK_OFFSET = 512, 0x40000000
"""Where in a database file SQLite takes its locks."""


class HeldStore:
    """A store that no other process has open, or can open."""

    def __init__(self, path: Path, file: BinaryIO, connection: sqlite3.Connection | None) -> None:
        self._path, self._file, self._connection = path, file, connection

    def copy_to(self, target: Path) -> None:
        """Copies it byte for byte, with any log that it still needs, so damage is no obstacle."""
        self._file.seek(0)
        _save(self._file, target)
        if (log := Path(f"{self._path}-wal")).exists() and log.stat().st_size:
            with log.open("rb") as file:
                _save(file, Path(f"{target}-wal"))

    def replace_with(self, database: Path) -> None:
        """A crash leaves the old store or the new one, never a mix."""
        if self._connection:
            try:
                with closing(sqlite3.connect(database)) as source:
                    source.backup(self._connection)
                return
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
            self._connection.close()
        move(database, self._path)


@contextmanager
def held(store: Path) -> Iterator[HeldStore]:
    # Closing any descriptor of a file drops all of this process's locks on it, so it closes last.
    with store.open("r+b") as file, ExitStack() as stack:
        connection = sqlite3.connect(store, timeout=_LOCK_SECONDS, isolation_level=None)
        stack.callback(connection.close)
        is_locked = _lock(connection)
        if not is_locked:
            connection.close()
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, _LOCK_BYTES, _LOCK_OFFSET)
            except (BlockingIOError, PermissionError) as error:
                raise _in_use() from error
        yield HeldStore(store, file, connection if is_locked else None)


def move(database: Path, target: Path) -> None:
    """Moves its write-ahead log too, which would corrupt any other file that took its name."""
    for suffix in (*SIDE_FILES, ""):
        source, destination = Path(f"{database}{suffix}"), Path(f"{target}{suffix}")
        if source.exists():
            source.replace(destination)
        else:
            destination.unlink(missing_ok=True)


def _lock(connection: sqlite3.Connection) -> bool:
    """False if the store is too damaged for SQLite to open it."""
    try:
        # Under WAL every open connection holds a shared lock, even an idle one. This lock is
        # therefore granted only if no other process has the store open, and it lasts until close.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.executescript("BEGIN EXCLUSIVE; COMMIT")
        with suppress(sqlite3.OperationalError):  # The log is copied if it cannot be emptied.
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.Error as error:
        code = error.sqlite_errorcode & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise _in_use() from error
        # The file is open for writing, so only a damaged header can make it read-only.
        if not is_damage(error) and code != sqlite3.SQLITE_READONLY:
            raise
        return False
    return True


def _in_use() -> Conflict:
    return Conflict(
        "Mailflare is in use. Close the app, `mailflare sync` and any program that runs"
        " `mailflare mcp`, then try again. Nothing was changed."
    )


def _save(source: BinaryIO, target: Path) -> None:
    target.touch(mode=0o600)
    with target.open("wb") as file:
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())
