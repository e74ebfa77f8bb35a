"""Decides when there is something to take to the server, and takes it in the right order."""

from collections.abc import Callable
from functools import partial

from mailflare_services.imap.errors import Refused
from mailflare_services.store import state
from mailflare_services.sync import changes, folder_push
from mailflare_services.sync.copies import Copies
from mailflare_services.sync.link import Link, Outdated
from mailflare_services.sync.push import Push
from mailflare_services.sync.push_state import PushState


class Outgoing:
    def __init__(self, link: Link, copies: Copies) -> None:
        self._link, self._copies = link, copies
        self._tried: tuple[int, frozenset[str]] = (0, frozenset())
        """The newest change and the folder changes that the last pass began with."""
        self._retry = False
        self._held = False
        self._lost: set[int] = set()
        self._sought: set[int] = set()
        self._awaited: set[int] = set()
        self.unbound: set[int] = set()

    def start_afresh(self) -> None:
        """For a new connection. The old one may have made copies that no search has seen."""
        self._sought, self._lost, self._retry = set(), set(), True

    def retry(self) -> None:
        self._retry = True

    def retry_held(self) -> None:
        """Call this after fetching, which may have found what a held change needs."""
        self._retry |= self._held

    def searched_everywhere(self) -> bool:
        """Call this when nothing is left to fetch. Returns whether that settles any change."""
        if self._lost <= self._sought:
            return False
        self._sought, self._retry = set(self._lost), True
        return True

    def next_job(self) -> Callable[[], bool] | None:
        """The job returns whether the account should be surveyed after it."""
        link, account = self._link, self._link.account.key
        with link.db.read() as tx:
            paused = state.is_paused(tx)
            newest, folder_changes = (
                changes.newest_waiting(tx, account),
                folder_push.waiting_changes(tx, account),
            )
            news = newest > self._tried[0] or bool(folder_changes - self._tried[1])
            if self._awaited and newest:
                still = list(changes.states(tx, self._awaited).values()).count("waiting")
                news = news or still < len(self._awaited)
            if not paused and (news or (self._retry and (newest or folder_changes))):
                return lambda: self._push(newest, folder_changes)
            if copy_job := self._copies.next_job(tx, drafts_too=not paused):
                return partial(_without_survey, copy_job)
        return None

    def _push(self, newest: int, folder_changes: frozenset[str]) -> bool:
        link = self._link

        if folder_changes:
            self._push_folders()
        push = PushState(link, self._sought)
        Push(push).run()
        if self._folder_changes():
            self._push_folders()  # A folder is deleted only once the mail has been moved out of it.
        # Only the folder changes that were tried count. Any that came meanwhile start a new pass.
        self._tried, self._retry = (newest, folder_changes & self._folder_changes()), False
        self._held, self.unbound = bool(push.held), push.unbound
        self._awaited = push.awaited
        newly_lost, self._lost = push.lost - self._lost, push.lost
        return bool(folder_changes - self._tried[1] or newly_lost or push.side_effects)

    def _folder_changes(self) -> frozenset[str]:
        with self._link.db.read() as tx:
            return folder_push.waiting_changes(tx, self._link.account.key)

    def _push_folders(self) -> None:
        link, what = self._link, "A change to a folder has to wait"
        if "folders" in link.resting:
            return
        try:
            with link.resting_after_drops("folders", what):
                folder_push.push(link)
            link.problems.pop("folders", None)
        except Outdated:
            pass  # The change is still due, and the next try starts from the folder as it is now.
        except Refused as refusal:
            link.resting.add("folders")
            link.complain("folders", f"{what}: {refusal}.")


def _without_survey(job: Callable[[], None]) -> bool:
    job()
    return False
