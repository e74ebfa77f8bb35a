"""Puts copies of messages into a folder on the server, and finds them there afterwards.

A copy counts as made only when the server shows it, because an original may be waiting to go.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from mailflare_services.imap.errors import Refused
from mailflare_services.store import change_queue, ingest, placements, sql, tables
from mailflare_services.store.database import Tx
from mailflare_services.store.messages import KEYS_PER_SECOND
from mailflare_services.store.packing import unpack
from mailflare_services.sync import changes, folder_states, kept_changes
from mailflare_services.sync.changes import Change
from mailflare_services.sync.download import download_described
from mailflare_services.sync.folder_states import FolderState
from mailflare_services.sync.link import Link
from mailflare_services.sync.push_state import ELSEWHERE, Places, PushState
from mailflare_services.sync.scan import NEWEST

AT_ONCE = 50
"""So many copies are made before they are looked for."""


def push(state: PushState, group: Sequence[Change], places: Places) -> None:
    target = state.link.folder(group[0].target)
    if target is None or target.kept:
        state.roll_back(group, "that folder is not on the server")
        return
    if target.pending:
        state.held.update(change.message for change in group)
        return
    group = group[:AT_ONCE]
    if any(change.started for change in group):
        _fetch_newest(state.link, target, len(group))
    missing = _without_copy(state, group, target)
    due = [change for change in missing if not change.started]
    due += state.seek([change for change in missing if change.started])
    sent = [c._replace(started=True) for c in due if _send(state.link, c, target)]
    unsent = {change.id for change in due} - {change.id for change in sent}
    state.roll_back([change for change in due if change.id in unsent], ELSEWHERE)
    if sent:
        _fetch_newest(state.link, target, len(sent))
        state.roll_back(_without_copy(state, sent, target), "the server does not show the copy")
        state.side_effects |= state.link.session.is_gmail


def _without_copy(state: PushState, group: Sequence[Change], target: FolderState) -> list[Change]:
    """Finishes the changes whose copy the server shows, and returns the others."""
    with state.link.db.read() as tx:
        found = _candidates(tx, group, target.id)
    if not found:
        return list(group)
    state.link.reopen(target)
    made = [found[uid] for uid in state.verify(target, found)]
    with state.link.db.write(durable=True) as tx:
        _finish(tx, made)
    finished = {change for change, _ in made}
    return [change for change in group if change not in finished]


def _send(link: Link, change: Change, target: FolderState) -> bool:
    """The server copies a message that it has; any other is uploaded. False if neither can be."""
    held = _on_server(link, change.message)
    with link.db.read() as tx:
        message = kept_changes.stored(tx, change.message)
    if not (held or (message and message.complete)):
        return False
    with link.db.write(durable=True) as tx:
        changes.start(tx, [change])
    link.stale.add(target.id)
    try:
        if held:
            link.session.transfer([held], target.name, move=False)
        else:
            # Imported mail may have bare line feeds, which IMAP forbids.
            raw = re.sub(rb"(?<!\r)\n", b"\r\n", unpack(message.raw))
            flags = change_queue.decode_flags(change.flags)
            kept_changes.append(link, target, raw, flags, message.received)
    except Refused:
        with link.db.write() as tx:
            changes.unstart(tx, [change])
        raise
    return True


def _on_server(link: Link, message: int) -> int | None:
    """Opens a folder that has the message, and returns its UID there."""
    placed = tables.placements.c
    with link.db.read() as tx:
        places = tx.all(sql.select(placed.folder, placed.uid).filter_by(message=message))
    for folder_id, uid in places:
        if uid > 0 and (folder := link.folder(folder_id)) and not folder.kept:
            link.reopen(folder, writable=not folder.mirrors_others)
            if (flags := link.confirm(folder, [uid]).get(uid)) and not flags.deleted:
                return int(uid)
    return None


def _fetch_newest(link: Link, target: FolderState, count: int) -> None:
    """Stores what has just come into the folder, even if that is one which is never scanned."""
    target, status = link.open(target)
    if status.messages:
        newest = link.session.describe_last(count + NEWEST, status.messages, headers=True)
        with link.db.read() as tx:
            known = folder_states.placed_among(tx, target.id, newest)
        download_described(
            link, target, {uid: f for uid, f in newest.items() if uid not in known and f.size}
        )


def _candidates(tx: Tx, group: Iterable[Change], folder: int) -> dict[int, tuple[Change, int]]:
    """By UID, the change whose copy the folder seems to hold, and that message's key.

    Gmail gives an upload an id of its own, and some servers rewrite it. It is then known by its
    header, together with its bytes or the time of arrival that the upload has set.
    """
    ours, theirs, placed = tables.messages.alias(), tables.messages.alias(), tables.placements.c
    same = ("account", "message_id", "date", "subject", "sender_address", "snippet")
    alike = sql.and_(*(theirs.c[name] == ours.c[name] for name in same))
    found = {}
    for change in group:
        keys = [change.message]
        if change.started:
            # Keys follow the date, so mail of the same second has keys close to each other.
            near = theirs.c.key.between(ours.c.key - KEYS_PER_SECOND, ours.c.key + KEYS_PER_SECOND)
            twins = sql.select(theirs.c.key).where(ours.c.key == change.message, near, alike)
            keys += [key for key in tx.column(twins) if _is_upload_of(tx, key, change.message)]
        in_folder = sql.select(placed.uid, placed.message).where(
            placed.message.in_(sql.each(keys)), sql.unindexed(placed.folder) == folder
        )
        rows = [row for row in tx.all(in_folder) if row.uid > 0 and row.uid not in found]
        if rows:
            uid, key = max(rows, key=lambda row: (row.message == change.message, row.uid))
            found[uid] = (change, key)
    return found


def _is_upload_of(tx: Tx, twin: int, message: int) -> bool:
    theirs, ours = kept_changes.stored(tx, twin), kept_changes.stored(tx, message)
    identities = (ingest.content_identity(unpack(stored.raw)) for stored in (theirs, ours))
    return theirs.received == ours.received or len(set(identities)) == 1


def _finish(tx: Tx, made: Collection[tuple[Change, int]]) -> None:
    """Takes each change with the key under which its copy is stored."""
    for change, key in made:
        if key != change.message:
            change_queue.replace_message(tx, change.message, key)
            if not placements.flags_of(tx, [change.message]):
                ingest.forget(tx, [change.message])
    # Nothing that reacts to new mail should take a copy for that.
    placements.forget_arrivals(tx, (key for change, key in made if key != change.message))
    changes.finish(tx, [change for change, _ in made])
