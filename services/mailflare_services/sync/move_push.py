"""Moves messages between folders on the server, by MOVE or else by COPY and a removal."""

from collections.abc import Collection, Mapping, Sequence

from mailflare_services.imap.errors import Refused
from mailflare_services.imap.replies import short_runs
from mailflare_services.model.mail import Flags, Role
from mailflare_services.store import listings, placements
from mailflare_services.sync import changes, kept_changes
from mailflare_services.sync.changes import Change
from mailflare_services.sync.folder_states import FolderState
from mailflare_services.sync.push_state import ELSEWHERE, Places, PushState
from mailflare_services.sync.scan import bind_moved


def push(state: PushState, group: Sequence[Change], places: Places) -> None:
    source, target = state.link.folder(group[0].source), state.link.folder(group[0].target)
    if target is None or target.kept:
        reason = "it is on the server again" if target else "that folder no longer exists"
        state.roll_back(group, reason)
        return
    if target.pending:
        state.held.update(change.message for change in group)
        return
    if source == target:
        with state.link.db.write() as tx:
            changes.finish(tx, group)
        return
    arrived = _already_copied(state, [c for c in group if c.started], target, places)
    unsure = [change for change in group if change.started and change not in arrived]
    waits = set(unsure) - set(state.seek(unsure))
    group = [change for change in group if change not in waits]
    at = {uid: c for c in group for uid in places[c.message].get(c.source or 0, ())}
    there: Collection[int] = ()
    if source and source.kept:
        there = at
        arrived |= {c for c in group if target.id in places[c.message]}
        partial = kept_changes.upload(state.link, source, target, at, arrived)
        state.roll_back(partial, "only its start was fetched before it vanished")
    elif source and at:
        _open_source(state, source, target)
        ours = [uid for uid, change in at.items() if change in arrived]
        there = flags = state.verify(source, at, deleted_too=ours)
        for part in short_runs(there):
            moving = {uid: (at[uid], flags[uid]) for uid in part}
            _transfer(state, source, target, moving, arrived)
        if there and target.name in state.link.skipped:
            bind_moved(state.link, target, len(there))
    moved = {at[uid] for uid in there}
    absent = [change for change in group if change not in moved]
    if already := [change for change in absent if target.id in places[change.message]]:
        with state.link.db.write() as tx:
            changes.finish(tx, already)
    state.roll_back(state.seek([c for c in absent if c not in already]), ELSEWHERE)


def _open_source(state: PushState, source: FolderState, target: FolderState) -> None:
    """Proton Bridge copies only out of a folder that is open for writing."""
    try:
        state.link.reopen(source, writable=True)
    except Refused as refusal:
        if refusal.temporary or not source.mirrors_others:
            raise
        state.link.reopen(source)


def _already_copied(
    state: PushState, started: Sequence[Change], target: FolderState, places: Places
) -> set[Change]:
    """The original is about to go, so only the server's word on the copy will do."""
    at = {uid: c for c in started for uid in places[c.message].get(target.id, ())}
    if not at:
        return set()
    state.link.reopen(target)
    return {at[uid] for uid in state.verify(target, at)}


def _transfer(
    state: PushState,
    source: FolderState,
    target: FolderState,
    moving: Mapping[int, tuple[Change, Flags]],
    arrived: Collection[Change],
) -> None:
    """The copies are placed unbound. COPYUID is not read, since servers pair it wrongly."""
    leaves = listings.leaves_source(source.mirrors_others, target.role)
    group = sorted({change for change, _ in moving.values()})
    fresh = {uid: change for uid, (change, _) in moving.items() if change not in arrived}
    originals = set(moving) if leaves else set()
    if fresh and leaves and state.link.session.has("MOVE"):
        leaves = _move_or_copy(state, source, target, fresh)
        originals = originals - fresh.keys() if leaves else set()
    elif fresh:
        _copy(state, target, fresh)
    if originals:
        state.link.session.remove(originals)

    with state.link.writing(target) as tx:
        # A message can have been purged here while the server was moving it.
        placing = changes.stored_among(tx, group)
        if state.link.session.is_gmail:  # A message has each label only once.
            places = changes.places(tx, group)
            placing = {message for message in placing if target.id not in places[message]}
        copies = [(c.message, moving[uid][1]) for uid, c in fresh.items() if c.message in placing]
        if not target.unreadable:
            placements.place_unbound(tx, target.id, copies)
        placements.remove(tx, source.id, moving if leaves else ())
        changes.finish(tx, group)
    state.link.stale.add(target.id)
    # Binning takes every other label off a message, and rescuing puts it back into All Mail.
    is_labelled = state.link.session.is_gmail or source.mirrors_others
    if is_labelled and {source.role, target.role} & {Role.TRASH, Role.JUNK}:
        state.side_effects = True


def _move_or_copy(
    state: PushState, source: FolderState, target: FolderState, mail: Mapping[int, Change]
) -> bool:
    """Returns whether it moved. Proton Bridge lets mail out of All Mail only by COPY."""
    try:
        state.link.session.transfer(mail, target.name, move=True)
    except Refused as refusal:
        if refusal.temporary or not source.mirrors_others:
            raise
        _copy(state, target, mail)
        return False
    return True


def _copy(state: PushState, target: FolderState, mail: Mapping[int, Change]) -> None:
    with state.link.db.write(durable=True) as tx:
        changes.start(tx, list(mail.values()))
    try:
        state.link.session.transfer(mail, target.name, move=False)
    except Refused:
        with state.link.db.write() as tx:
            changes.unstart(tx, list(mail.values()))
        raise
