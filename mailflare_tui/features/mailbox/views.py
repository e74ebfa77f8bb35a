"""What the mail list can show: inboxes, a folder, a search, or any set of mail.

The first screen is a plain list, so the modules of search load at their first use.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mailflare_services.config.search_settings import SearchSettings
from mailflare_services.model.errors import InvalidArgument
from mailflare_services.model.folder_labels import folder_label
from mailflare_services.model.mail import Email, Folder, Order, Role, SyncStatus
from mailflare_services.store import folders
from mailflare_services.store.database import Database, Tx
from mailflare_services.store.thread_lists import (
    FolderThreads,
    ListedThreads,
    newest_shown,
    threads_in,
)

if TYPE_CHECKING:
    from mailflare_services.search.exact import Search
    from mailflare_services.search.found_threads import ListQuery
    from mailflare_services.search.ranked import Ranking

CLOSE_MATCHES = 30
BEST_HITS = 100
ORDER_NAMES = {
    Order.NEWEST: "newest first",
    Order.OLDEST: "oldest first",
    Order.SENDER: "sender, A to Z",
    Order.SIZE: "size, largest first",
}


@dataclass(frozen=True)
class View:
    """With no folder, query or ids it is the inboxes of its accounts."""

    key: str
    """The identity of the sidebar's entry for it."""
    title: str
    accounts: tuple[str, ...]
    folder_id: int | None = None
    query: str | None = None
    ids: Callable[[Tx], list[str]] | None = None
    empty: str = ""
    part: str = ""
    """The query that makes it one part of its folders, such as the newsletters."""
    filter: str = ""
    """A query that narrows it."""
    order: Order = Order.NEWEST
    best_first: bool = False
    close_matches: bool = False
    """Whether they follow the exact hits, where those are few."""
    like: Email | None = None
    """The message that this lists similar mail for. The query is then empty."""
    came_from: "View | None" = field(default=None, compare=False)

    @property
    def account(self) -> str | None:
        return self.accounts[0] if len(self.accounts) == 1 else None

    @property
    def is_place(self) -> bool:
        """Whether it is made of folders, and so somewhere to go back to."""
        return self.query is None and self.ids is None

    @property
    def is_plain(self) -> bool:
        """Whether it is all of its folders or its set of mail, newest first."""
        return self.query is None and not self._narrowing and self.order == Order.NEWEST

    @property
    def _narrowing(self) -> str:
        return f"{self.part} {self.filter}" if self.part else self.filter

    @property
    def search(self) -> "Search":
        from mailflare_services.search.exact import Search

        return Search(self.accounts, self.query or "", as_you_type=True)

    @property
    def remarks(self) -> list[str]:
        """How it is narrowed and ordered, for the top line."""
        remarks = [f"only {self.filter.strip()}"] if self.filter else []
        if self.like:
            return [self.like.subject, *remarks]
        if self.best_first:
            return [*remarks, "best first"]
        if self.order != Order.NEWEST:
            return [*remarks, ORDER_NAMES[self.order]]
        return remarks

    def as_query(self, shown: Sequence[Folder]) -> str:
        """One query for the same mail, given the folders in view. Empty if there is none."""
        from mailflare_services.search.operators import BY_NAME

        if not self._narrowing or self.like or self.ids:
            return self.query or ""
        places = [BY_NAME["in"].spelled(folder.role or folder.name) for folder in shown[:1]]
        return " ".join(filter(None, [*places, self.query, self._narrowing]))

    def folders(self, tx: Tx) -> list[Folder]:
        """The folders are looked up each time, since an inbox exists only after its first sync."""
        if self.folder_id is not None:
            return [
                folder
                for folder in folders.by_ids(tx, [self.folder_id]).values()
                if folder.selectable
            ]
        found = (folders.find(tx, account, Role.INBOX) for account in self.accounts)
        return [folder for folder in found if folder] if self.is_place else []

    def plain_threads(self, tx: Tx, db: Database) -> FolderThreads | ListedThreads:
        if self.ids:
            return ListedThreads(db, self.ids(tx))
        return FolderThreads(db, [folder.id for folder in self.folders(tx)])

    def list_query(self, tx: Tx, threaded: bool) -> "ListQuery":
        from mailflare_services.search.found_threads import ListQuery

        folder_ids = tuple(folder.id for folder in self.folders(tx)) if self.is_place else None
        email_ids = tuple(self.ids(tx)) if self.ids else None
        return ListQuery(self.search, self._narrowing, folder_ids, email_ids, self.order, threaded)

    def rank(self, db: Database, settings: SearchSettings) -> "Ranking":
        """It blocks, and at its first use it loads the libraries of ranked search."""
        from mailflare_services.search import ranked

        if self.like:
            return ranked.similar(db, self.like, self.search, settings, limit=CLOSE_MATCHES)
        if self.best_first:
            return ranked.find(db, self.search, settings, limit=BEST_HITS)
        return ranked.close_matches(db, self.search, settings, limit=CLOSE_MATCHES)

    def all_rows(self, tx: Tx, threaded: bool) -> dict[str, str]:
        """The thread of each row that matches exactly, by the row's id."""
        from mailflare_services.search.found_threads import all_rows

        if self.like:
            raise InvalidArgument("Similar mail is a guess, so it is selected row by row.")
        if not (self.is_plain and threaded):
            return all_rows(tx, self.list_query(tx, threaded))
        if self.ids:
            return {id: id for id in newest_shown(tx, self.ids(tx))}
        return {id: id for id in threads_in(tx, [folder.id for folder in self.folders(tx)])}


def _names(accounts: Sequence[SyncStatus]) -> tuple[str, ...]:
    return tuple(status.account for status in accounts)


def of_inboxes(accounts: Sequence[SyncStatus]) -> View:
    if len(accounts) == 1:
        return _of_inbox(accounts[0].account)
    return View("inboxes", "All inboxes" if accounts else "Mailflare", _names(accounts))


def of_inbox_part(accounts: Sequence[SyncStatus], title: str, query: str) -> View:
    return View(query, title, _names(accounts), part=query)


def first(tx: Tx, accounts: Sequence[SyncStatus]) -> View:
    """The inboxes, unless all mail is imported and none of it into one."""
    view = of_inboxes(accounts)
    if not all(status.local for status in accounts):
        return view
    held = [f for status in accounts for f in folders.of_account(tx, status.account) if f.total]
    return of_folder(held[0]) if held and all(f.role != Role.INBOX for f in held) else view


def _of_inbox(account: str) -> View:
    return View(f"inbox:{account}", "Inbox", (account,))


def of_folder(folder: Folder) -> View:
    if folder.role == Role.INBOX:
        return _of_inbox(folder.account)
    return View(f"folder:{folder.id}", folder_label(folder), (folder.account,), folder.id)


def of_search(
    accounts: Sequence[SyncStatus], query: str, account: str | None = None, name: str = ""
) -> View:
    searched = (account,) if account else _names(accounts)
    return View(f"search:{name}", name or "Search", searched, query=query, close_matches=not name)


def of_similar(accounts: Sequence[SyncStatus], email: Email, came_from: View) -> View:
    title, names = "More like this", _names(accounts)
    return View(title, title, names, query="", best_first=True, like=email, came_from=came_from)


def of_emails(
    accounts: Sequence[SyncStatus], title: str, ids: Callable[[Tx], list[str]], empty: str = ""
) -> View:
    return View(title, title, _names(accounts), ids=ids, empty=empty)
