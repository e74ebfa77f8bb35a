"""Erases messages on the server: purged mail, and originals whose copy has been made."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from mailflare_services.store import placements
from mailflare_services.store.state import post_notice
from mailflare_services.sync import changes
from mailflare_services.sync.changes import Change
from mailflare_services.sync.push_state import Places, PushState

_ONLY_FLAGGED = (
    "The purged mail is only flagged as deleted on the server, which cannot erase chosen messages."
    " Empty the folder in your provider's webmail to erase it there."
)


def push(state: PushState, group: Sequence[Change], places: Places) -> None:
    """Mail that has left the folder meanwhile is not followed: somebody has rescued it."""
    source = state.link.folder(group[0].source)
    if group[0].awaits and not (group := _with_copy_done(state, group)):
        return
    uids = [uid for c in group for uid in places[c.message].get(c.source or 0, ())]
    there: Collection[int] = ()
    if source and uids and not source.kept:
        state.link.reopen(source, writable=True)
        if there := state.verify(source, uids, deleted_too=uids):
            state.link.session.remove(there)
    with state.link.db.write() as tx:
        placements.remove(tx, group[0].source or 0, uids)
        changes.finish(tx, group)
        if there and not (state.link.session.has("UIDPLUS") or group[0].awaits):
            post_notice(tx, _ONLY_FLAGGED, "warning")


def _with_copy_done(state: PushState, group: Sequence[Change]) -> list[Change]:
    """The expunges that may go now. The others are held, or fail with their copy."""
    with state.link.db.read() as tx:
        states = changes.states(tx, [change.awaits or 0 for change in group])
        undone = [change for change in group if changes.is_taken_back(tx, change)]
    if undone:
        with state.link.db.write() as tx:
            changes.fail(tx, undone, "it was undone")
    by_state: defaultdict[str, list[Change]] = defaultdict(list)
    for change in (change for change in group if change not in undone):
        by_state[states.get(change.awaits or 0, "failed")].append(change)
    state.held.update(change.message for change in by_state["waiting"])
    state.awaited.update(change.awaits or 0 for change in by_state["waiting"])
    state.roll_back(by_state["failed"], "its copy was not made")
    return by_state["done"]
