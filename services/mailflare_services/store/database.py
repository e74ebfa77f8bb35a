"""Connections and transactions."""

import json
import re
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, lru_cache
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, TypeVarTuple, overload

from mailflare_services.model.errors import (
    MailflareError,
    PermissionDenied,
    StoreDamaged,
    StoreError,
)
from mailflare_services.store import write_faults

if TYPE_CHECKING:
    from sqlalchemy import Executable, Row, Select, Table

    from mailflare_services.store.core import CoreConnection

BUSY_SECONDS = 30
IDLE_CONNECTIONS = 5

K = TypeVar("K")
T = TypeVar("T")
Ts = TypeVarTuple("Ts")
Statement: TypeAlias = "str | Executable"
Parameters = Sequence[object] | Mapping[str, object]
Authorizer = Callable[[int, str | None, str | None, str | None, str | None], int]

IN = "IN (SELECT value FROM json_each(?))"
"""Pair with `among(values)`: one parameter, however many values there are."""

_DAMAGE_WITHOUT_A_CODE = (
    "unsupported file format",
    "vtable constructor failed",
    "invalid fts5 file format",
    "Could not decode to UTF-8",
)
_DERIVED = re.compile(r"\b(listings|folder_threads|folders|orphaned_at)\b")
"""What `store.listings` derives. The triggers on its tables keep the counts in `folders`."""


def among(values: Iterable[object]) -> str:
    return json.dumps(list(values))


class _Connection:
    """A sqlite3 connection. SQLAlchemy is imported only when it first gets a Core statement."""

    def __init__(self, driver: sqlite3.Connection, path: Path) -> None:
        self.driver = driver
        self.path = path

    @cached_property
    def core(self) -> "CoreConnection":
        from mailflare_services.store.core import CoreConnection

        return CoreConnection(self.driver)


class Tx:
    """An open transaction, for Core statements and plain SQL. Rows have columns as attributes."""

    def __init__(self, connection: _Connection, *, writing: bool, durable: bool) -> None:
        self.connection = connection
        self.writing = writing
        self.durable = durable
        self._stale: dict[Callable[[Tx, set[Any]], None], set[Any]] = {}

    def _execute(self, statement: Statement, parameters: Parameters) -> Any:
        """A sqlite3 cursor or a Core result, which are read alike."""
        if not isinstance(statement, str):
            return self.connection.core.execute(statement, parameters, self._refresh_before)
        self._refresh_before(statement)
        bound = dict(parameters) if isinstance(parameters, Mapping) else tuple(parameters)
        return self.connection.driver.execute(statement, bound)

    @overload
    def all(self, statement: "Select[*Ts]") -> "list[Row[*Ts]]": ...
    @overload
    def all(self, statement: Statement, parameters: Parameters = ()) -> list[Any]: ...
    def all(self, statement: Statement, parameters: Parameters = ()) -> list[Any]:
        result = self._execute(statement, parameters)
        if isinstance(statement, str):
            return list(map(_row_type(result.description), result))
        return list(result.fetchall())

    @overload
    def one(self, statement: "Select[*Ts]") -> "Row[*Ts] | None": ...
    @overload
    def one(self, statement: Statement, parameters: Parameters = ()) -> Any: ...
    def one(self, statement: Statement, parameters: Parameters = ()) -> Any:
        """The first row, or None."""
        with closing(self._execute(statement, parameters)) as result:
            row = result.fetchone()
            return _row_type(result.description)(row) if type(row) is tuple else row

    @overload
    def value(self, statement: "Select[T]") -> T | None: ...
    @overload
    def value(self, statement: Statement, parameters: Parameters = ()) -> Any: ...
    def value(self, statement: Statement, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.one(statement, parameters)
        return None if row is None else row[0]

    @overload
    def column(self, statement: "Select[T]") -> list[T]: ...
    @overload
    def column(self, statement: Statement, parameters: Parameters = ()) -> list[Any]: ...
    def column(self, statement: Statement, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self._execute(statement, parameters).fetchall()]

    def mapping(self, statement: "Select[K, T]") -> dict[K, T]:
        """The second column of each row, by the first."""
        return {row[0]: row[1] for row in self.all(statement)}

    def rows(self, make: Callable[..., T], statement: "Select[*Ts]") -> list[T]:
        """Typed rows: `make`, usually a dataclass, gets each row's columns by name."""
        return [make(**row._asdict()) for row in self.all(statement)]

    def row(self, make: Callable[..., T], statement: "Select[*Ts]") -> T | None:
        return next(iter(self.rows(make, statement.limit(1))), None)

    def count(self, statement: "Select[*Ts]") -> int:
        from sqlalchemy import func

        return self.value(func.count().select().select_from(statement.subquery())) or 0

    def run(self, statement: Statement, parameters: Parameters = ()) -> int:
        """Returns the number of rows changed."""
        with closing(self._execute(statement, parameters)) as result:
            return int(result.rowcount)

    def many(self, statement: Statement, rows: Iterable[Parameters]) -> None:
        """Runs the statement for each row: a tuple for plain SQL, a dict for Core."""
        if not (batch := list(rows)):
            return
        if isinstance(statement, str):
            self._refresh_before(statement)
            self.connection.driver.executemany(statement, batch)
        else:
            self._execute(statement, batch)

    def insert(self, table: "str | Table[Any]", /, **values: object) -> int:
        """Adds one row and returns its rowid. The table and column names come from code."""
        if not isinstance(table, str):
            return int(self._execute(table.insert(), values).lastrowid)
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return int(self._execute(sql, tuple(values.values())).lastrowid)

    def mark_stale(self, refresh: "Callable[[Tx, set[T]], None]", keys: Iterable[T]) -> None:
        """Has `refresh` called with the keys before the commit, or before derived rows are used."""
        if keys := set(keys):
            self._stale.setdefault(refresh, set()).update(keys)

    def _refresh_before(self, sql: str) -> None:
        if self._stale and _DERIVED.search(sql):
            self._refresh()

    def _refresh(self) -> None:
        while stale := self._stale:
            self._stale = {}
            for refresh, keys in stale.items():
                refresh(self, keys)

    def commit(self) -> None:
        self._refresh()
        self.connection.driver.commit()


@lru_cache(maxsize=512)
def _row_type(description: tuple[tuple[Any, ...], ...] | None) -> type[tuple[Any, ...]]:
    """A tuple with the columns as attributes. A namedtuple would take far longer to define."""
    columns = enumerate(description or ())
    attributes = {column[0]: property(itemgetter(place)) for place, column in columns}
    return type("Row", (tuple,), {**attributes, "__slots__": ()})


class Database:
    """mail.db, usable from any thread.

    A transaction opened inside another on the same thread joins it, so never hold one across
    an `await`, a `yield` or the network.
    """

    def __init__(
        self, path: Path, authorizer: Authorizer | None = None, *, foreign_keys: bool = True
    ) -> None:
        """Only a repair turns `foreign_keys` off, to work on rows whose parents are lost."""
        self._foreign_keys = foreign_keys
        self.path = path
        self._authorizer = authorizer
        self._local = threading.local()
        self._idle: list[_Connection] = []

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path)
        if not self._foreign_keys:
            connection.execute("PRAGMA foreign_keys = OFF")
        if self._authorizer:
            connection.set_authorizer(self._authorizer)
        return connection

    @contextmanager
    def _pooled(self) -> Iterator[_Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = _Connection(self._connect(), self.path)
        try:
            yield connection
        finally:
            connection.driver.rollback()
            if len(self._idle) < IDLE_CONNECTIONS:
                self._idle.append(connection)
            else:
                connection.driver.close()

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """One consistent snapshot. It never waits for a writer."""
        with self._transaction(writing=False, durable=False) as tx:
            yield tx

    @contextmanager
    def write(self, *, durable: bool = False) -> Iterator[Tx]:
        """A short write. A durable one survives a power cut once it has returned."""
        with self._transaction(writing=True, durable=durable) as tx:
            yield tx

    @contextmanager
    def _transaction(self, *, writing: bool, durable: bool) -> Iterator[Tx]:
        outer: Tx | None = getattr(self._local, "tx", None)
        if outer:
            if writing > outer.writing or durable > outer.durable:
                raise RuntimeError("A transaction cannot join a weaker one.")
            yield outer
            return
        with explained(self.path), self._pooled() as connection:
            tx = self._local.tx = Tx(connection, writing=writing, durable=durable)
            try:
                if writing:
                    tx.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    self._begin_writing(tx)
                else:
                    tx.run("BEGIN")
                yield tx
                tx.commit()
            finally:
                self._local.tx = None

    def _begin_writing(self, tx: Tx) -> None:
        while True:
            try:
                tx.run("BEGIN IMMEDIATE")
                return
            except sqlite3.Error as error:
                from mailflare_services.store import rewriting

                if _code(error) != sqlite3.SQLITE_BUSY or not rewriting.is_under_way(self.path):
                    raise

    def checkpoint(self) -> None:
        """Copies the log into the file, which a later commit would otherwise wait for."""
        with explained(self.path), self._pooled() as connection:
            connection.driver.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.driver.close()


class ChangeWatcher:
    """Notices commits made by any other connection, and a sync process that cannot commit."""

    def __init__(self, db: Database) -> None:
        self._path = db.path
        with explained(db.path):
            self._connection = connect(db.path)
        self._seen = self._version()

    def _version(self) -> tuple[int, dict[str, int]]:
        with explained(self._path):
            commits = self._connection.execute("PRAGMA data_version").fetchone()[0]
        return commits, write_faults.codes(self._path)

    def changed(self) -> bool:
        before, self._seen = self._seen, self._version()
        return before != self._seen

    def close(self) -> None:
        self._connection.close()


def connect(path: Path) -> sqlite3.Connection:
    # The driver's own transactions begin at the first write, which loses concurrent updates.
    connection = sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    connection.execute("PRAGMA foreign_keys = ON")
    # On macOS a plain fsync leaves the data in the disk's cache. Other systems ignore this.
    connection.execute("PRAGMA fullfsync = ON")
    # At the default of 1,000 pages, every batch of a first sync would end in a checkpoint.
    connection.execute("PRAGMA wal_autocheckpoint = 4000")
    connection.execute("PRAGMA journal_size_limit = 33554432")
    return connection


def use_wal(path: Path) -> None:
    """SQLite answers with the old mode, not with an error, where it cannot keep such a log."""
    with closing(connect(path)) as connection:
        granted = connection.execute("PRAGMA journal_mode = WAL").fetchone()[0]
    if granted != "wal":
        raise StoreError(
            f"The disk that holds {path} cannot keep SQLite's write-ahead log, which Mailflare"
            " needs; set MAILFLARE_HOME to a folder on a local disk."
        )


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the faults that a person can mend into sentences. Bugs pass through unchanged."""
    try:
        yield
    except sqlite3.Error as error:
        if explanation := explanation_of(error, path):
            raise explanation from error
        raise
    except json.JSONDecodeError as error:
        # SQLite does not notice when the last page of a long value has been wiped.
        if error.doc.endswith("\0"):
            raise StoreDamaged(path) from error
        raise


def explanation_of(error: sqlite3.Error, path: Path) -> MailflareError | None:
    return StoreDamaged(path) if is_damage(error) else explain(_code(error), path)


def is_damage(error: sqlite3.Error) -> bool:
    corrupt = _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return corrupt or str(error).startswith(_DAMAGE_WITHOUT_A_CODE)


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def explain(code: int, path: Path) -> MailflareError | None:
    match code:
        case sqlite3.SQLITE_AUTH:
            return PermissionDenied("Only the person can make that change.")
        case sqlite3.SQLITE_FULL:
            return StoreError(f"The disk that holds {path} is full; free some space and try again.")
        case sqlite3.SQLITE_IOERR:
            return StoreError(f"{path} could not be read or written; check that its disk has room.")
        case sqlite3.SQLITE_BUSY:
            return StoreError(f"Another program keeps {path} locked; close it and try again.")
        case sqlite3.SQLITE_CORRUPT:
            return StoreDamaged(path)
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            return StoreError(f"{path} cannot be opened for writing; check its permissions.")
    return None
