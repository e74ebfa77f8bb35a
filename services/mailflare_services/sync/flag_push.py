"""Sets and clears flags on the server, in every folder that has the message."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from mailflare_services.imap.errors import Refused
from mailflare_services.model.mail import Flags
from mailflare_services.store import placements
from mailflare_services.sync import changes, kept_changes
from mailflare_services.sync.changes import Change
from mailflare_services.sync.folder_states import FolderState
from mailflare_services.sync.link import Outdated
from mailflare_services.sync.push_state import Places, PushState


def push(state: PushState, group: Sequence[Change], places: Places) -> None:
    first = group[0]
    by_folder: defaultdict[int, dict[int, Change]] = defaultdict(dict)
    for change in group:
        for folder_id, uids in places[change.message].items():
            by_folder[folder_id].update(dict.fromkeys(uids, change))
    found, kept, refusal = set[Change](), set[Change](), None
    for folder in _to_flag_in(state, by_folder):
        at = by_folder[folder.id]
        if state.link.session.is_gmail and not folder.kept:
            # Flags belong to the message, and unstarring takes it out of Starred.
            at = {uid: change for uid, change in at.items() if change not in kept}
        try:
            there = _store_flag(state, folder, at, first) if at else {}
        except Refused as error:
            if error.temporary:
                raise
            refusal = error  # A copy in a read-only folder must not undo the others.
            continue
        found.update(at[uid] for uid in there)
        kept.update(at[uid] for uid, flags in there.items() if flags.has(first.flag) == first.value)
        with state.link.db.write() as tx:
            placements.set_flags(tx, folder.id, there)
            if state.link.session.is_gmail:
                placements.share_flags(tx, folder.id, there)
    with state.link.db.write() as tx:
        changes.finish(tx, sorted(kept))
    if refusal and len(kept) < len(group):
        raise refusal
    state.roll_back(sorted(found - kept), "the server does not keep that flag")
    if nowhere := state.seek([change for change in group if change not in found]):
        with state.link.db.write() as tx:
            changes.fail(tx, nowhere, "it was deleted elsewhere")


def _to_flag_in(state: PushState, ids: Collection[int]) -> list[FolderState]:
    found = [folder for id in ids if (folder := state.link.folder(id))]
    if len(found) < len(ids):
        raise Outdated
    return sorted(found, key=lambda folder: folder.is_view)


def _store_flag(
    state: PushState, folder: FolderState, uids: Collection[int], change: Change
) -> dict[int, Flags]:
    """Returns the flags that the messages have afterwards."""
    if folder.kept:
        return kept_changes.flags_after(state.link, folder, uids, change)
    state.link.reopen(folder, writable=True)
    if not (there := state.verify(folder, uids)):
        return {}
    state.link.session.set_flag(there, change.imap_flag, bool(change.value))
    return {uid: f.flags for uid, f in state.link.session.flags(there).items() if f.flags}
