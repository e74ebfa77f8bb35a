"""What one pass through the queue of changes has found, and the steps that all kinds share."""

from collections.abc import Collection, Mapping, Sequence

from mailflare_services.model.mail import Flags
from mailflare_services.store import server_folders
from mailflare_services.sync import changes
from mailflare_services.sync.changes import Change
from mailflare_services.sync.folder_states import FolderState
from mailflare_services.sync.link import Link

ELSEWHERE = "it was moved or deleted elsewhere"

Places = Mapping[int, Mapping[int, list[int]]]
"""UIDs, by message and then by folder."""


class PushState:
    def __init__(self, link: Link, sought: Collection[int]) -> None:
        """`sought`: changes that were lost, after which every folder has been fetched."""
        self.link = link
        self._sought = sought
        self.held = set(link.put_off)
        self.lost: set[int] = set()
        """Changes whose message, or copy, has to be looked for in the whole account."""
        self.unbound: set[int] = set()
        """Folders that have to be fetched before a held change can go."""
        self.awaited: set[int] = set()
        """The copies, perhaps another account's, for which held expunges wait."""
        self.side_effects = False
        """The server may have changed in ways that were not recorded."""

    def roll_back(self, group: Sequence[Change], reason: str) -> None:
        if not group:
            return
        with self.link.db.write() as tx:
            if (group[0].keyword or "").startswith("$"):
                # Nobody asked for a mark such as $Forwarded, so its loss is no news.
                changes.fail(tx, group, reason)
                return
            sentence = changes.roll_back(tx, group, reason)
        self.link.problems[sentence] = sentence

    def seek(self, group: Sequence[Change]) -> list[Change]:
        """Holds the changes until the account has been searched. Returns those that are past it."""
        for change in (change for change in group if change.id not in self._sought):
            self.held.add(change.message)
            self.lost.add(change.id)
        return [change for change in group if change.id in self._sought]

    def verify(
        self, folder: FolderState, uids: Collection[int], *, deleted_too: Collection[int] = ()
    ) -> dict[int, Flags]:
        """The flags of those UIDs that still name their messages. The rest are dropped.

        A server says OK to a command on a UID that is gone, so this has to be asked.
        """
        there = {
            uid: flags
            for uid, flags in self.link.confirm(folder, uids).items()
            if not flags.deleted or uid in deleted_too
        }
        if gone := set(uids) - there.keys():
            self.link.remove_placements(folder, gone)
            with self.link.db.write() as tx:
                # The folder is listed whole at the next survey, in case this answer was wrong.
                server_folders.record(tx, folder.id, next_uid=None)
            self.link.stale.add(folder.id)
            self.side_effects = True
        return there
