"""One account's store and server, and the rule between them: a UID is used only while it is
known to name the stored message.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from mailflare_services.accounts import providers
from mailflare_services.config.settings import Account
from mailflare_services.imap.errors import Disconnected, Refused
from mailflare_services.imap.replies import Status
from mailflare_services.imap.session import Session
from mailflare_services.model import clock
from mailflare_services.model.mail import Flags, Role
from mailflare_services.store import accounts, placements, server_folders, state
from mailflare_services.store.database import Database, Tx
from mailflare_services.store.state import Severity
from mailflare_services.sync import departures, folder_states
from mailflare_services.sync.folder_states import FolderState
from mailflare_services.sync.identity import Identifier

ROWS_PER_WRITE = 500
"""The screen writes to the same file, and must not wait long."""
MOST_RENUMBERINGS = 3
"""Of one folder, from one survey to the next. Without a limit, sync would begin anew for ever."""
CHECKED_UIDS = 3
YAHOO_WINDOW = 10_000


class Outdated(Exception):
    """The folder was renumbered or deleted under the work in hand, which has to begin again."""


class OutOfReach(Exception):
    """The messages are older than the newest so many, which are all that the server shows."""

    def __init__(self, folder: int, uids: set[int]) -> None:
        self.folder, self.uids = folder, uids


class Link:
    def __init__(self, db: Database, account: Account, *, in_background: bool = False) -> None:
        self.db = db
        self.account = account
        self.in_background = in_background
        """Whether the person is at other work, and not waiting for this sync to end."""
        self.session = Session(account)
        with db.read() as tx:
            self.id_seed = accounts.id_seed(tx, account.key)
        self.identifier = Identifier(db, self.session, account.key, self.id_seed)
        self.provider = providers.for_host(account.imap.host)
        self.stale: set[int] = set()
        """Folders that may differ from the server's."""
        self.problems: dict[object, str] = {}
        """What is wrong now, by the thing that it is wrong with."""
        self.resting: set[object] = set()
        """Folders and kinds of work that are left alone until the next survey."""
        self.skipped: set[str] = set()
        """The names of the folders that are never fetched."""
        self.is_exchange: bool | None = None
        """None until a folder's name has raised the question."""
        self.put_off: set[int] = set()
        """Messages whose changes are left until then."""
        self.purged_unseen = 0
        """How many messages have passed through Trash or Junk between two looks at it."""
        self._status = Status(0, 0, None, None)
        """Of the folder that was opened last."""
        self._checked: dict[int, tuple[int, int | None]] = {}
        """On which connection, and at which UIDNEXT, each folder's UIDs were found to hold."""
        self._uncheckable: set[int] = set()
        self._renumberings = Counter[int]()
        self._drops = Counter[object]()
        self._told: set[str] = set()

    def give_all_another_try(self) -> None:
        self.resting.clear()
        self.put_off.clear()
        self.problems.pop("push", None)
        self._renumberings.clear()

    @contextmanager
    def resting_after_drops(self, subject: object, what: str) -> Iterator[None]:
        """Rests work that breaks the connection twice running, or nothing else would get a turn."""
        try:
            yield
        except Disconnected:
            self._drops[subject] += 1
            if self._drops[subject] > 1:
                self.resting.add(subject)
                self.problems[subject] = f"{what}: the connection keeps breaking."
            raise
        del self._drops[subject]

    def folders(self) -> list[FolderState]:
        with self.db.read() as tx:
            return folder_states.of_account(tx, self.account.key)

    def folder(self, id: int | None) -> FolderState | None:
        with self.db.read() as tx:
            return folder_states.get(tx, id)

    def open(self, folder: FolderState, *, writable: bool = False) -> tuple[FolderState, Status]:
        """Selects the folder, and unbinds its placements if their UIDs no longer hold."""
        status = self._status = self.session.select(folder.name, writable=writable)
        if status.validity != folder.validity:
            return self._renumber(folder, status), status
        if self._uids_were_reused(folder, status):
            return self._renumber_after_reuse(folder, status), status
        return folder, status

    def reopen(self, folder: FolderState, *, writable: bool = False) -> Status:
        """Selects a folder for work on UIDs that were read before."""
        current, status = self.open(folder, writable=writable)
        if current is not folder:
            raise Outdated
        return status

    def confirm(self, folder: FolderState, uids: Collection[int]) -> dict[int, Flags]:
        """The flags of those UIDs that the open folder has. Call this before any change by UID.

        If one names another message than the stored one, the folder is to be read again.
        """
        found = self.session.identify(uids)
        if not self.identifier.all_match(folder.id, found):
            self._renumber_after_reuse(folder, self._status)
            raise Outdated
        absent = set(uids) - found.keys()
        if absent and self.is_full_window(self._status):
            lowest = self.session.lowest_uid()
            if hidden := {uid for uid in absent if uid < lowest}:
                raise OutOfReach(folder.id, hidden)
        return {uid: fetched.flags or Flags() for uid, fetched in found.items()}

    def is_full_window(self, status: Status) -> bool:
        """Whether the folder may have older mail that the server does not show."""
        window = self.provider and self.provider.visible_messages
        if not window and self.session.has("XYMHIGHESTMODSEQ"):
            window = YAHOO_WINDOW  # Yahoo also serves other providers' domains.
        return bool(window and status.messages >= window and not self.session.uid_only)

    def check_uids_again(self) -> None:
        self._checked.clear()

    def _uids_were_reused(self, folder: FolderState, status: Status) -> bool:
        """A server that was restored from a backup counts again under the same UIDVALIDITY."""
        with self.db.read() as tx:
            highest = folder_states.highest_uids(tx, folder.id, CHECKED_UIDS)
        if highest and status.next_uid and status.next_uid < max(highest[0], folder.next_uid or 0):
            return True
        now = (self.session.connections, status.next_uid)
        if self._checked.get(folder.id) == now and not folder.is_due_a_check:
            return False
        is_unchanged = folder.has_same_mail(status) and folder.modseq == status.modseq
        may_wait = is_unchanged and folder.role != Role.INBOX and not folder.is_due_a_check
        if highest and not may_wait and not self._newest_match(folder, highest):
            return True
        self._checked[folder.id] = now
        if folder.is_due_a_check:
            with self.db.write() as tx:
                server_folders.record(tx, folder.id, checked_at=clock.now())
        return False

    def _newest_match(self, folder: FolderState, highest: list[int]) -> bool:
        """Reused UIDs are the highest, so a look at the highest that the server has is enough."""
        if folder.id in self._uncheckable:
            self._uncheckable.remove(folder.id)
            return True
        try:
            if not (found := self.session.identify(highest)) and len(highest) == CHECKED_UIDS:
                with self.db.read() as tx:
                    here = folder_states.uids(tx, folder.id)
                found = self.session.identify(sorted(here & self.session.search("ALL"))[-1:])
            return self.identifier.all_match(folder.id, found)
        except Refused:
            return True  # One damaged message must not stop the folder.
        except Disconnected:
            self._uncheckable.add(folder.id)
            raise

    def _renumber_after_reuse(self, folder: FolderState, status: Status) -> FolderState:
        """A restore seldom concerns one folder alone, so the others are checked as well."""
        others = [other for other in self.folders() if other.validity and other.id != folder.id]
        with self.db.write() as tx:
            for other in others:
                server_folders.record(tx, other.id, checked_at=None)
        self.stale.update(other.id for other in others if other.selectable)
        return self._renumber(folder, status, arrivals_from=folder.arrivals_from)

    def _renumber(
        self, folder: FolderState, status: Status, arrivals_from: int | None = None
    ) -> FolderState:
        self._renumberings[folder.id] += 1
        if self._renumberings[folder.id] > MOST_RENUMBERINGS:
            raise Refused("the server keeps renumbering its messages")
        next_uid = status.next_uid or max(self.session.search("ALL"), default=0) + 1
        self.stale.add(folder.id)
        self._checked[folder.id] = (self.session.connections, status.next_uid)
        with self.writing(folder) as tx:
            server_folders.put_on_server(tx, folder.id, folder.name)
            folder_states.unbind(tx, folder.id)
            server_folders.record(
                tx,
                folder.id,
                validity=status.validity,
                arrivals_from=min(next_uid, arrivals_from or next_uid),
                checked_at=clock.now(),
            )
            return folder_states.get(tx, folder.id) or folder

    @contextmanager
    def writing(self, folder: FolderState) -> Iterator[Tx]:
        """A write about a folder, which the person may have deleted meanwhile."""
        with self.db.write() as tx:
            if not tx.value("SELECT 1 FROM folders WHERE id = ?", [folder.id]):
                raise Outdated
            yield tx

    def remove_placements(self, folder: FolderState, uids: Iterable[int]) -> None:
        """For mail that left the server's folder without our doing. It may yet be kept."""
        for some in chunks(uids):
            with self.db.write() as tx:
                departures.record(tx, self.account.key, folder, some)
                placements.remove(tx, folder.id, some)

    def complain(self, subject: object, sentence: str) -> None:
        """Notes a problem. The person hears of it once, however often it comes up."""
        self.problems[subject] = sentence
        self.notify(sentence)

    def notify(self, sentence: str, severity: Severity = "error") -> None:
        if sentence not in self._told:
            self._told.add(sentence)
            with self.db.write() as tx:
                state.post_notice(tx, sentence, severity)


def chunks(uids: Iterable[int]) -> Iterator[list[int]]:
    ordered = sorted(uids)
    for start in range(0, len(ordered), ROWS_PER_WRITE):
        yield ordered[start : start + ROWS_PER_WRITE]
