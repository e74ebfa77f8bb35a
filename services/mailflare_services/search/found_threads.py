"""The rows of a mail list that is searched, filtered, sorted or unthreaded, a page at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mailflare_services.model.mail import Order
from mailflare_services.search import exact
from mailflare_services.search.exact import Filter, Search, Selection
from mailflare_services.search.query import AllOf, Term
from mailflare_services.store import folders
from mailflare_services.store.database import IN, Database, Tx, among

_FIRST_READ = 100
_SMALL_FOLDER = 3000
"""Sorting this many messages is quicker than picking them out of an index of all mail."""
_RECHECKED = 150


_SORT_VALUES = {
    Order.SENDER: "lower(coalesce(nullif(m.sender_name, ''), m.sender_address))",
    Order.SIZE: "-m.size",
}
"""These are the expressions of the indexes messages_by_sender and messages_by_size."""


@dataclass(frozen=True)
class ListQuery:
    """What a list holds. A thread stands where its first matching message does in the order."""

    search: Search
    filter: str = ""
    """A second query, which the mail must match too."""
    folders: tuple[int, ...] | None = None
    email_ids: tuple[str, ...] | None = None
    order: Order = Order.NEWEST
    threaded: bool = True


class Match(NamedTuple):
    thread_id: str
    email_id: str
    key: int


class FoundThreads:
    """`matches` holds the start of the list, and grows as rows near its end are asked for."""

    def __init__(self, db: Database, wanted: ListQuery, rows: int = 1) -> None:
        self._db = db
        self.wanted = wanted
        self.matches: list[Match] = []
        self.more = True
        self._listed: set[str] = set()
        self._read = 0
        self._last: tuple[Any, int] | None = None
        with db.read() as tx:
            self._conditions = _Conditions(tx, wanted)
            self.extend(rows)

    def row_id(self, match: Match) -> str:
        return match.thread_id if self.wanted.threaded else match.email_id

    def extend(self, rows: int) -> None:
        with self._db.read() as tx:
            while self.more and len(self.matches) < rows:
                limit = max(_FIRST_READ, self._read, rows - len(self.matches))
                parts = self._conditions.selections(self.wanted.order, limit)
                found = sorted(row for part in parts for row in self._next(tx, part, limit))[:limit]
                self.more = len(found) == limit
                self._read += len(found)
                self._last = found[-1][:2] if found else self._last
                for _, _, thread_id, email_id, key in found:
                    if (id := thread_id if self.wanted.threaded else email_id) not in self._listed:
                        self._listed.add(id)
                        self.matches.append(Match(thread_id, email_id, key))

    def _next(self, tx: Tx, found: Selection, limit: int) -> list[Any]:
        """Each row starts with two values by which the rows of several folders sort as one."""
        oldest, value = self.wanted.order == Order.OLDEST, _SORT_VALUES.get(self.wanted.order)
        after: list[object]
        if value:
            order = f"{value}, m.key DESC"
            paging = f"AND {value} >= ? AND ({value}, -m.key) > (?, ?)"
            after = [self._last[0], *self._last] if self._last else []
        else:
            order = f"{found.key} {'ASC' if oldest else 'DESC'}"
            paging = f"AND {found.key} {'>' if oldest else '<'} ?"
            after = [self._last[1] if oldest else -self._last[1]] if self._last else []
        return tx.all(
            f"SELECT {value or 0} AS value, {'m.key' if oldest else '-m.key'} AS position,"
            f" m.thread, m.id, m.key {found.sql} {paging if after else ''}"
            f" ORDER BY {order} LIMIT ?",
            [*found.parameters, *after, limit],
        )

    def drop_filed(self, tx: Tx, near: int) -> None:
        """Takes out the rows around `near` that have left the list, without searching again."""
        start, end = max(near - _RECHECKED, 0), near + _RECHECKED
        checked = self.matches[start:end]
        column = "m.thread" if self.wanted.threaded else "m.id"
        kept = self._conditions.passing(tx, column, list(map(self.row_id, checked)))
        self.matches[start:end] = [match for match in checked if self.row_id(match) in kept]

    def allowed(self, tx: Tx, keys: Collection[int]) -> set[int]:
        """Those of the messages that pass the operators and the filter, whatever their words."""
        return self._conditions.passing(tx, "m.key", keys, self._conditions.filter)

    def exactly(self, tx: Tx, keys: Collection[int]) -> set[int]:
        return self._conditions.passing(tx, "m.key", keys, self._conditions.everything)


def all_rows(tx: Tx, wanted: ListQuery) -> dict[str, str]:
    """The thread of every row, by the row's id. It refuses a query that was not understood."""
    conditions = _Conditions(tx, replace(wanted, search=replace(wanted.search, strict=True)))
    columns = f"{'m.thread' if wanted.threaded else 'm.id'} AS id, m.thread"
    return {
        id: thread
        for found in conditions.selections()
        for id, thread in tx.all(f"SELECT {columns} {found.sql}", found.parameters)
    }


class _Conditions:
    def __init__(self, tx: Tx, wanted: ListQuery) -> None:
        self._wanted = wanted
        query = exact.understand(tx, wanted.search).root
        narrowing = exact.understand(tx, replace(wanted.search, query=wanted.filter)).root
        self.filter = exact.filter_of(tx, wanted.search, narrowing)
        parts = [exact.filter_of(tx, wanted.search, query), self.filter]
        if wanted.email_ids is not None:
            chosen = f"m.key IN (SELECT key FROM messages WHERE id {IN})"
            parts.append(Filter("", chosen, [among(wanted.email_ids)]))
        self.everything = exact.all_of(parts, [])
        self._unread_only = _requires_unread(narrowing)
        known = folders.by_ids(tx, wanted.folders or ()).values()
        self._totals: dict[int | None, int] = {folder.id: folder.total for folder in known}

    def selections(self, order: Order = Order.NEWEST, limit: int = 0) -> list[Selection]:
        """One for each folder, since each has its mail in order already."""
        return [self._selection(id, order, limit) for id in self._folder_ids()]

    def _folder_ids(self) -> Sequence[int | None]:
        return [None] if self._wanted.folders is None else self._wanted.folders

    def _selection(self, folder: int | None, order: Order, limit: int) -> Selection:
        search, wanted = replace(self._wanted.search, folder=folder), self.everything
        wanted = exact.all_of([wanted, _awake(folder)], [])
        # A folder that is read to its end, as for `G`, is also quicker to sort than to pick out.
        sorts = folder in self._totals and self._totals[folder] <= max(_SMALL_FOLDER, limit)
        if order in _SORT_VALUES and not sorts:
            sql, parameters = exact.condition_of(search, wanted)
            source = f"messages m INDEXED BY messages_by_{order}"
            return Selection(f"FROM {source} WHERE {sql}", parameters, "m.key")
        if self._unread_only and folder is not None and not wanted.match:
            # The folder's own row then rules a message out before the message is read.
            wanted = exact.all_of([Filter("", "NOT l.seen"), wanted], [])
        return exact.selection_of(search, wanted)

    def passing(
        self, tx: Tx, column: str, values: Collection[object], also: Filter | None = None
    ) -> set[Any]:
        """Filing changes no words, so the word index is asked only for `also`."""
        parts = [Filter("", self.everything.sql, self.everything.parameters)]
        parts += [also] if also else []
        search, found = self._wanted.search, set()
        for id in self._folder_ids():
            wanted = exact.all_of([*parts, _awake(id)], [])
            sql, parameters = exact.condition_of(replace(search, folder=id), wanted)
            # The brackets and the plus keep SQLite from starting with the word index.
            statement = f"SELECT {column} FROM messages m WHERE {column} {IN} AND +({sql})"
            found.update(tx.column(statement, [among(values), *parameters]))
        return found


def _awake(folder: int | None) -> Filter:
    """A snoozed thread is in the inbox, but not in its list."""
    listed = "EXISTS (SELECT 1 FROM folder_threads WHERE thread = m.thread AND folder = ?)"
    return Filter() if folder is None else Filter("", listed, [folder])


def _requires_unread(query: AllOf) -> bool:
    operators = (part.operator for part in query.parts if isinstance(part, Term))
    return any(operator and operator.name == "is:unread" for operator in operators)
