"""Keeps the mail list on its view as the store changes, with the cursor on its thread.

Rows are read a page at a time, on a thread, ahead of the cursor. Drawing never reads the store.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mailflare_services.model.errors import InvalidArgument
from mailflare_services.model.mail import Email, Folder, ThreadRow
from mailflare_services.store import emails, threads
from mailflare_services.store.database import Database, Tx
from mailflare_services.store.state import get as stored_state
from mailflare_services.store.thread_lists import FolderThreads, ListedThreads
from mailflare_tui.features.mailbox.state import UNTHREADED, MailboxState
from mailflare_tui.features.mailbox.views import View
from mailflare_tui.shell.host import Host
from mailflare_tui.shell.tasks import Refresher
from mailflare_widgets.mail_list import MailList

if TYPE_CHECKING:
    from mailflare_services.search.list_results import Results

PAGE = 40
KEPT_PAGES = 50
UNREAD_REACH = 2000
"""How many rows are searched for the next unread thread."""
FAR_DOWN = 5000
CLOSE_MATCH_PATIENCE = 0.12
BEST_FIRST_PATIENCE = 1.0
"""Seconds for which a list waits for its ranking, so that it is drawn once and not twice."""


@dataclass(frozen=True)
class _Page:
    rows: list[ThreadRow]
    emails: dict[str, Email]
    """The message that each row stands for, so that a key finds its target without a read."""


@dataclass
class _Source:
    """What the list is asked to show. Only a plain list of threads needs no results."""

    view: View
    threaded: bool
    results: "Results | None" = None
    is_ranking: bool = False

    @property
    def is_plain(self) -> bool:
        return self.view.is_plain and self.threaded

    def find(self, tx: Tx, db: Database) -> None:
        if not self.is_plain:
            from mailflare_services.search.list_results import Results

            wanted = self.view.list_query(tx, self.threaded)
            self.results = Results(db, wanted, best_first=self.view.best_first)

    @property
    def wants_ranking(self) -> bool:
        has_few = self.results is not None and self.results.has_few
        return self.view.best_first or (self.view.close_matches and has_few)


@dataclass
class _Loaded:
    source: _Source
    folders: list[Folder]
    threads: "FolderThreads | ListedThreads | Results"
    position: int | None = None
    pages: dict[int, _Page] = field(default_factory=dict)

    def row(self, index: int) -> ThreadRow | None:
        number, within = divmod(index, PAGE)
        page = self.pages.get(number)
        return page.rows[within] if page and within < len(page.rows) else None

    def find(self, row_id: str) -> int | None:
        for number, page in self.pages.items():
            for within, row in enumerate(page.rows):
                if row.id == row_id:
                    return number * PAGE + within
        return None

    def missing(self, index: int, reach: int) -> list[int]:
        """The numbers of the pages within `reach` rows of `index` that are yet to be read."""
        last = min(index + reach, self.threads.total) - 1
        wanted = range(max(index - reach, 0) // PAGE, last // PAGE + 1)
        return [number for number in wanted if number not in self.pages]

    def read_around(self, tx: Tx, index: int, reach: int) -> None:
        # The screen draws from `pages` meanwhile, so it is replaced and not changed.
        pages = {n: page for n, page in self.pages.items() if abs(n - index // PAGE) < KEPT_PAGES}
        for number in self.missing(index, reach):
            rows = self.threads.rows(number * PAGE, PAGE)
            mail = emails.by_ids(tx, [row.email_id for row in rows])
            pages[number] = _Page(rows, {email.id: email for email in mail})
        self.pages = pages


def _load(
    tx: Tx, db: Database, source: _Source, follow: str | None, near: int, reach: int
) -> _Loaded:
    view, results = source.view, source.results
    if results:
        if results.more:
            results.found.extend(near + PAGE)
        results.refresh(tx, near)
    loaded = _Loaded(source, view.folders(tx), results or view.plain_threads(tx, db))
    if follow:
        loaded.position = loaded.threads.position(threads.resolve(tx, follow))
    middle = min(near, loaded.threads.total) if loaded.position is None else loaded.position
    loaded.read_around(tx, middle, reach)
    return loaded


def _load_first(tx: Tx, db: Database, view: View) -> _Loaded:
    source = _Source(view, threaded=not stored_state(tx, UNTHREADED))
    source.find(tx, db)
    return _load(tx, db, source, None, 0, PAGE)


class Listing:
    """Searching and ranking run outside the lock on the rows, so that no key waits for them."""

    def __init__(self, app: Host, state: MailboxState, on_ranked: Callable[[], None]) -> None:
        self._app, self._state, self._on_ranked = app, state, on_ranked
        self._db = db = app.workspace.db
        self._loaded = app.store.read_off_loop(lambda tx: _load_first(tx, db, state.view))
        self._wanted = self._loaded.source
        self._lock = asyncio.Lock()
        self._searching = asyncio.Lock()
        self._ranking = asyncio.Lock()
        self._left_at: dict[str, tuple[str | None, int]] = {}
        self._leaving: set[str] = set()
        self._prefetcher = Refresher(app.background, self._prefetch)
        self.widget = MailList(self._row_to_draw)
        self.widget.marked = state.marks
        self.widget.count = self._loaded.threads.total
        state.set_view(state.view, self._loaded.folders, self._wanted.threaded)
        self._report_cursor()

    @property
    def settled(self) -> bool:
        """Whether the view on screen is the one last asked for."""
        return self._wanted is self._loaded.source

    @property
    def results(self) -> "Results | None":
        return self._loaded.source.results

    @property
    def is_far_down(self) -> bool:
        """Whether searching again down to the cursor would cost too much to do at every change."""
        return self.widget.cursor > FAR_DOWN

    @property
    def is_ranking(self) -> bool:
        return self._loaded.source.is_ranking

    @property
    def more(self) -> bool:
        """Whether a search has matches beyond those counted so far."""
        return self._loaded.threads.more

    @property
    def _reach(self) -> int:
        return max(self.widget.page, PAGE // 2)

    def _current_id(self) -> str | None:
        row = self._loaded.row(self.widget.cursor)
        return row.id if row else None

    def _row_to_draw(self, index: int) -> ThreadRow | None:
        if index // PAGE not in self._loaded.pages:
            self._prefetcher.mark_stale()
        return self._loaded.row(index)

    def _report_cursor(self) -> None:
        row = self._loaded.row(self.widget.cursor)
        page = self._loaded.pages.get(self.widget.cursor // PAGE)
        self._state.point_at(row, page.emails.get(row.email_id) if row and page else None)

    def cursor_moved(self) -> None:
        self._report_cursor()
        if self._loaded.missing(self.widget.cursor, self._reach + PAGE // 2):
            self._prefetcher.mark_stale()

    def move(self, lines: int) -> Awaitable[None] | None:
        """Moves at once if the rows there are at hand. Otherwise the result must be awaited."""
        index = max(min(self.widget.cursor + lines, self.widget.count - 1), 0)
        if self._loaded.missing(index, 1):
            return self.go_to(index)
        self._place(index)
        return None

    async def go_to(self, index: int) -> None:
        await self._read_around(index, self._reach)
        self._place(index)

    def _place(self, index: int) -> None:
        self.widget.place(index)
        self.cursor_moved()

    async def _prefetch(self) -> None:
        await self._read_around(self.widget.cursor, self._reach + PAGE)

    async def _read_around(self, index: int, reach: int) -> None:
        if not self._loaded.missing(index, reach):
            return
        async with self._lock:
            loaded, top = self._loaded, self.widget.top
            blank = loaded.missing(top, self.widget.page)
            await self._app.store.read(lambda tx: loaded.read_around(tx, index, reach))
            if blank or top != self.widget.top or self.widget.count != loaded.threads.total:
                self.widget.count = loaded.threads.total
                self.widget.refresh()
            self._report_cursor()

    async def next_unread(self, besides: str | None) -> int | None:
        """The first row from the cursor down, and then from the top, that has unread mail."""

        def find(_: Tx) -> int | None:
            for first, end in ((here, here + UNREAD_REACH), (0, min(here, UNREAD_REACH))):
                for start in range(first, end, PAGE):
                    rows = self._loaded.threads.rows(start, PAGE)
                    for index, row in enumerate(rows, start):
                        if row.unread and besides not in (row.thread_id, row.id):
                            return index
                    if len(rows) < PAGE:
                        break
            return None

        async with self._lock:
            here = self.widget.cursor
            found = await self._app.store.read(find)
            self.widget.count = self._loaded.threads.total
            return found

    async def rows_to_cursor(self, first_id: str, most: int) -> dict[str, str]:
        """The thread of each row from that one to the cursor, by row id. Empty if it has gone."""

        def read(_: Tx) -> dict[str, str]:
            if (first := self._loaded.threads.position(first_id)) is None:
                return {}
            if abs(here - first) >= most:
                raise InvalidArgument(f"A range has at most {most:,} rows; filter and select all.")
            rows = self._loaded.threads.rows(min(first, here), abs(here - first) + 1)
            return {row.id: row.thread_id for row in rows}

        async with self._lock:
            here = self.widget.cursor
            return await self._app.store.read(read)

    async def show(self, view: View, threaded: bool | None = None) -> None:
        """Of views that are asked for faster than they load, only the last is shown."""
        source = _Source(view, self._state.threaded if threaded is None else threaded)
        self._wanted = source
        follow, index = self._starting_point(source)
        if not source.is_plain:
            async with self._searching:
                if self._wanted is not source:
                    return
                await self._app.store.read(lambda tx: source.find(tx, self._db))
        if source.wants_ranking:
            ranked = self._start_ranking(source)
            patience = BEST_FIRST_PATIENCE if view.best_first else CLOSE_MATCH_PATIENCE
            with suppress(TimeoutError):
                await asyncio.wait_for(ranked.wait(), patience)
        async with self._lock:
            if self._wanted is not source:
                return
            loaded = await self._fetch(source, follow, index)
            if self._wanted is source:
                self._state.clear_marks()
                self.widget.top = 0
                self._apply(loaded, index if loaded.position is None else loaded.position)

    def _starting_point(self, source: _Source) -> tuple[str | None, int]:
        """A folder opens where it was left, and a new filter keeps the cursor's thread."""
        before, view, row = self._state.view, source.view, self._state.row
        if before.is_place and before.is_plain:
            self._left_at[before.key] = (self._current_id(), self.widget.cursor)
        if row and replace(before, filter=view.filter) == view:
            return row.thread_id if source.threaded else row.email_id, 0
        return self._left_at.get(view.key, (None, 0)) if view.is_plain else (None, 0)

    def rank_again(self) -> None:
        """For when the index or the settings of search have changed."""
        if self.settled and self._wanted.wants_ranking:
            self._start_ranking(self._wanted)

    def _start_ranking(self, source: _Source) -> asyncio.Event:
        ranked, source.is_ranking = asyncio.Event(), True

        async def rank() -> None:
            try:
                async with self._ranking:
                    if self._wanted is source and source.results:
                        settings = self._app.workspace.settings.search
                        ranking = await asyncio.to_thread(source.view.rank, self._db, settings)
                        source.results.ranking = ranking
            finally:
                source.is_ranking = False
                ranked.set()
            async with self._lock:
                is_shown = self._loaded.source is source
            if is_shown:
                at_top = self.widget.cursor == 0 and not self._state.is_open
                await self.reload(near=0 if at_top else None, search_again=False)
                self._on_ranked()

        self._app.background(rank)
        return ranked

    async def reload(
        self, *, go_to: str | None = None, near: int | None = None, search_again: bool = True
    ) -> None:
        """The cursor ends on the row `go_to`, else on line `near`, else where it is.

        Without `search_again` a search or a filter loses what was filed, but gains nothing.
        """
        source, found = self._loaded.source, None
        if search_again and source.results:
            from mailflare_services.search.found_threads import FoundThreads

            rows = self.widget.cursor + 2 * PAGE
            found = await self._app.store.read(
                lambda tx: FoundThreads(self._db, source.view.list_query(tx, source.threaded), rows)
            )
        async with self._lock:
            if found and source.results:
                source.results.found = found
            while True:
                before = self._current_id()
                follow = go_to or (before if near is None else None)
                index = self.widget.cursor if near is None else near
                loaded = await self._fetch(self._loaded.source, follow, index)
                position, now = loaded.position, self._current_id()
                if now is None or now == before:
                    break
                # The person has moved the cursor during the read, and their move counts.
                if (position := loaded.find(now)) is not None:
                    break
                go_to = near = None
            self._apply(loaded, index if position is None else position)

    async def _fetch(self, source: _Source, follow: str | None, near: int) -> _Loaded:
        db, reach = self._db, self._reach
        return await self._app.store.read(lambda tx: _load(tx, db, source, follow, near, reach))

    def _apply(self, loaded: _Loaded, cursor: int) -> None:
        widget, old = self.widget, self._loaded
        source = loaded.source
        same = old.source is source and widget.count == loaded.threads.total
        unchanged = same and all(old.pages.get(n) == page for n, page in loaded.pages.items())
        self._loaded, widget.count = loaded, loaded.threads.total
        widget.first_close_match = source.results.first_close_match if source.results else None
        self._state.set_view(source.view, loaded.folders, source.threaded)
        if not unchanged or cursor != widget.cursor:
            # The cursor keeps its line on screen, but at the top new mail should come into sight.
            top = widget.top + cursor - widget.cursor if widget.top else 0
            widget.cursor = max(min(cursor, widget.count - 1), 0)
            widget.scroll_to_line(top)
            widget.reveal()
            widget.refresh()
        self._report_cursor()

    def step_off(self, ids: Collection[str]) -> bool:
        """Moves the cursor off rows that are about to go. False if there is no other row.

        A second `e` then archives the next thread even if the first still waits on a lock.
        """
        self._leaving.update(ids)
        here = self.widget.cursor
        for index in (*range(here, here + PAGE), *range(here - 1, here - PAGE, -1)):
            row = self._loaded.row(index)
            if row and self._leaving.isdisjoint((row.thread_id, row.email_id)):
                self._place(index)
                return True
        return False

    def have_left(self, ids: Collection[str]) -> None:
        self._leaving.difference_update(ids)
