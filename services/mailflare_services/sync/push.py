"""Takes the person's flags, moves, copies and expunges to the server, each message's in order."""

from collections.abc import Sequence

from mailflare_services.imap.errors import Refused
from mailflare_services.sync import (
    changes,
    copy_push,
    expunge_push,
    flag_push,
    folder_list,
    move_push,
)
from mailflare_services.sync.changes import Change
from mailflare_services.sync.link import Outdated, OutOfReach
from mailflare_services.sync.push_state import Places, PushState

REFUSALS_IN_A_ROW = 3
"""A refused group is tried one by one, until it is plain that no single message is the cause.

As many groups put off in a row show that the server takes no changes for now.
"""

_TOO_OLD = "the server shows only a folder's newest messages; use your provider's webmail"

_BY_KIND = {
    "flag": flag_push.push,
    "move": move_push.push,
    "expunge": expunge_push.push,
    "copy": copy_push.push,
}


class Push:
    """One pass through the queue. A change that cannot go yet holds back only its own message."""

    def __init__(self, state: PushState) -> None:
        self._link = state.link
        self._session = state.link.session
        self._state = state
        self._put_off_in_a_row = 0

    def run(self) -> None:
        while group := self._next_group():
            if "push" in self._link.resting:
                # This is the group that kept breaking the connection. The others may go.
                self._link.resting.remove("push")
                self._put_off(group, "it keeps breaking the connection")
            elif self._put_off_in_a_row >= REFUSALS_IN_A_ROW:
                self._hold_until_next_survey(group)
            else:
                with self._link.resting_after_drops("push", "Some changes have to wait"):
                    if refusal := self._attempt(group):
                        self._refused(group, refusal)
                    else:
                        self._put_off_in_a_row = 0
        if self._session.uid_only:
            self._session.connect(self._session.credential)

    def _next_group(self) -> list[Change]:
        with self._link.db.read() as tx:
            return changes.next_group(tx, self._link.account.key, self._state.held)

    def _hold_until_next_survey(self, group: Sequence[Change]) -> None:
        self._link.put_off.update(change.message for change in group)
        self._state.held |= self._link.put_off

    def _put_off(self, group: Sequence[Change], reason: str) -> None:
        with self._link.db.write() as tx:
            hopeless = changes.defer(tx, group)
        self._state.roll_back(hopeless, f"for more than a day {reason}")
        self._hold_until_next_survey([change for change in group if change not in hopeless])

    def _attempt(self, group: Sequence[Change]) -> Refused | None:
        with self._link.db.read() as tx:
            places = changes.places(tx, group)
        try:
            if ready := [change for change in group if self._is_bound(change, places)]:
                _BY_KIND[group[0].kind](self._state, ready, places)
        except Outdated:
            pass  # The next attempt finds the placements unbound, or the folder gone.
        except OutOfReach as hidden:
            if not self._session.reach_by_uid_only():
                at = {uid: c for c in group for uid in places[c.message].get(hidden.folder, ())}
                self._state.roll_back(sorted({at[uid] for uid in hidden.uids}), _TOO_OLD)
        except Refused as refusal:
            return refusal
        return None

    def _is_bound(self, change: Change, places: Places) -> bool:
        used = [change.source, change.target] if change.started else [change.source]
        unbound = {
            folder
            for folder, uids in places[change.message].items()
            if min(uids) < 0 and (change.kind in ("flag", "copy") or folder in used)
        }
        if unbound:
            self._state.held.add(change.message)
            self._state.unbound |= unbound
        return not unbound

    def _refused(self, group: Sequence[Change], refusal: Refused) -> None:
        said = f"the server said “{refusal}”"
        if refusal.temporary:
            with self._link.db.read() as tx:
                is_repeated = changes.was_deferred(tx, group[0])
            # The same words are used for a busy server and for one bad message.
            waiting = self._try_singly(group) if is_repeated else group
            self._put_off(waiting, said)
            self._put_off_in_a_row += 1
            if self._link.put_off:
                self._link.problems["push"] = f"The server has put off some changes: {refusal}."
            return
        self._state.side_effects = True
        before = self._link.folders()
        folder_list.refresh(self._link)
        if [(f.id, f.name) for f in before] != [(f.id, f.name) for f in self._link.folders()]:
            return  # A folder was renamed or deleted elsewhere, so the attempt was ill-aimed.
        self._state.roll_back(self._try_singly(group), said)

    def _try_singly(self, group: Sequence[Change]) -> list[Change]:
        """Returns the changes that are refused, or taken to be."""
        failed, in_a_row = [], 0
        for change in group:
            with self._link.db.read() as tx:
                still = changes.waiting(tx, self._link.account.key, id=change.id)
            if still and len(group) > 1 and in_a_row < REFUSALS_IN_A_ROW:
                if not self._attempt(still):
                    in_a_row = 0
                    continue
                in_a_row += 1
            failed += still
        return failed
