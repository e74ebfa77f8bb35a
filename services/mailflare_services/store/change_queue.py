"""The person's actions, and the changes that each sends to the server.

Every function that alters a change marks its message, so that the listings follow.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mailflare_services.model import clock
from mailflare_services.model.mail import Flags
from mailflare_services.store import accounts, listings, placements, sql, tables
from mailflare_services.store.database import Tx

KEEP_SECONDS = 30 * clock.DAY
KEEP_FAILURES_SECONDS = 90 * clock.DAY
"""As long as the history of plans, which shows why a step failed."""


@dataclass(frozen=True)
class Change:
    account: str
    message: int
    kind: str
    flag: str | None = None
    """A `Flag`, or a keyword after the prefix `KEYWORD`."""
    value: bool | None = None
    source: int | None = None
    target: int | None = None
    original: int | None = None
    """Of a copy, the message in `source`. It may be another account's."""
    flags: str | None = None
    """Of a copy, from `encode_flags`."""
    after_copy: bool = False
    """Marks an expunge that may happen only once the copy listed just before it is done."""


def encode_flags(flags: Flags) -> str:
    return json.dumps(dict(zip(placements.FLAG_NAMES, placements.flag_values(flags), strict=True)))


def decode_flags(encoded: str | None) -> Flags:
    return placements.flags_from(list(json.loads(encoded).values())) if encoded else Flags()


def add_action(tx: Tx, label: str, *, undoable: bool) -> int:
    return tx.insert(tables.actions, label=label, created=clock.now(), undoable=undoable)


def relabel(tx: Tx, action: int, label: str) -> None:
    tx.run(tables.actions.update().filter_by(id=action).values(label=label))


def mark_undone(tx: Tx, action: int) -> str | None:
    """Returns the action's label, or None if it cannot be undone or has been already."""
    in_effect = tables.actions.update().filter_by(id=action, undoable=True, undone=False)
    label: str | None = tx.value(in_effect.values(undone=True).returning(tables.actions.c.label))
    return label


def last_undoable(tx: Tx) -> int | None:
    """The newest action of the past day that is still in effect."""
    action = tables.actions.c
    found = sql.select(action.id).where(
        action.undoable, ~action.undone, action.created > clock.now() - clock.DAY
    )
    return tx.value(found.order_by(action.id.desc()).limit(1))


def newest_action(tx: Tx) -> int:
    return int(tx.value(sql.select(sql.func.max(tables.actions.c.id))) or 0)


def undoable_since(tx: Tx, action: int) -> dict[int, str]:
    """The labels, by id, of the later actions that are still in effect. Oldest first."""
    later = tables.actions.c
    found = sql.select(later.id, later.label).where(
        later.id > action, later.undoable, ~later.undone
    )
    return tx.mapping(found.order_by(later.id))


def add(tx: Tx, action: int, changes: Sequence[Change], local_accounts: set[str]) -> None:
    """A local account has no server to wait for, so its changes are made at once."""
    rows: list[dict[str, Any]] = []
    for change, before in zip(changes, [None, *changes], strict=False):
        row = {**vars(change), "action": action, "awaits": None}
        is_due = change.account in local_accounts
        if row.pop("after_copy"):
            assert before and before.kind == "copy"
            tx.many(tables.changes.insert(), rows)
            rows, row["awaits"] = [], tx.value(sql.select(sql.func.max(tables.changes.c.id)))
            is_due = is_due and before.account in local_accounts
        rows.append(row | {"state": "done" if is_due else "waiting"})
        if is_due:
            _apply_locally(tx, change)
    tx.many(tables.changes.insert(), rows)
    listings.mark_changed(tx, (change.message for change in changes))


def _apply_locally(tx: Tx, change: Change) -> None:
    if change.flag:
        placements.flag_local(tx, change.message, change.flag, bool(change.value))
    elif change.kind != "copy":
        placements.move_local(tx, change.message, change.source, change.target)
    elif change.target is not None:
        # An undo may come while the expunge of the original still awaits its copy.
        row = tables.changes.c
        leaving = (row.message == change.message) & (row.source == change.target)
        _settle(tx, leaving & (sql.unindexed(row.state) == "waiting"), "failed", "it was undone")
        placements.copy_local(tx, change.message, change.target, decode_flags(change.flags))


def of_action(tx: Tx, action: int) -> list[Change]:
    """The changes that did not fail, newest first."""
    change = tables.changes.c
    found = tables.changes.select().where(change.action == action, change.state != "failed")
    return [
        Change(
            row.account,
            row.message,
            row.kind,
            row.flag,
            row.value,
            row.source,
            row.target,
            row.original,
            row.flags,
        )
        for row in tx.all(found.order_by(change.id.desc()))
    ]


def waiting_count(tx: Tx) -> int:
    return int(tx.value("SELECT count(*) FROM changes WHERE state = 'waiting'"))


def waiting_by_action(tx: Tx) -> list[tuple[str, int]]:
    """The label of each action that the server has yet to get, and its number of changes."""
    action, change = tables.actions.c, tables.changes.c
    found = sql.select(action.label, sql.func.count()).where(
        action.id == change.action, change.state == "waiting"
    )
    return [
        (label, count) for label, count in tx.all(found.group_by(action.id).order_by(action.id))
    ]


def waits_on_folder(tx: Tx, account: str, folder: int) -> bool:
    change = tables.changes.c
    waiting = sql.select(change.id).filter_by(account=account, state="waiting")
    return tx.one(waiting.where((change.source == folder) | (change.target == folder))) is not None


def settle(tx: Tx, ids: Iterable[int], outcome: Literal["done", "failed"], error: str = "") -> None:
    """Ends the wait of those of the changes that still wait."""
    change = tables.changes.c
    _settle(
        tx,
        change.id.in_(sql.each(ids)) & (sql.unindexed(change.state) == "waiting"),
        outcome,
        error,
    )


def skip_move(tx: Tx, failed: int) -> None:
    """Has the message's next move start from where a move that failed leaves the message."""
    change = tables.changes.c
    if (move := tx.one(tables.changes.select().filter_by(id=failed))) is None:
        return
    later = sql.select(sql.func.min(change.id)).where(
        change.message == move.message,
        change.id > failed,
        change.kind == "move",
        sql.unindexed(change.state) == "waiting",
    )
    following = tables.changes.update().filter_by(id=tx.value(later), source=move.target)
    state = sql.func.iif(change.target == sql.literal(move.source), "done", change.state)
    tx.run(following.values(source=move.source, state=state))
    listings.mark_changed(tx, [move.message])


def replace_folder(tx: Tx, old: int, new: int) -> None:
    """Points every change at another folder. A move that then leads nowhere is done."""
    change = tables.changes.c
    moved = tx.column(
        sql.select(change.message).where((change.source == old) | (change.target == old))
    )
    tx.run(tables.changes.update().filter_by(source=old).values(source=new))
    tx.run(tables.changes.update().filter_by(target=old).values(target=new))
    tx.run(tables.changes.update().filter_by(source=new, target=new).values(state="done"))
    listings.mark_changed(tx, moved)


def fail_all_waiting(tx: Tx, error: str) -> None:
    _settle(tx, tables.changes.c.state == "waiting", "failed", error)


def _settle(tx: Tx, which: "sql.ColumnElement[bool]", outcome: str, error: str) -> None:
    change = tables.changes.c
    settled = tables.changes.update().where(which).values(state=outcome, error=error)
    rows = tx.all(settled.returning(change.id, change.message, change.kind))
    listings.mark_changed(tx, (row.message for row in rows))
    if copies := [row.id for row in rows if row.kind == "copy"]:
        awaiting = change.awaits.in_(sql.each(copies)) & (sql.unindexed(change.state) == "waiting")
        if outcome == "failed":
            _settle(tx, awaiting, outcome, error)
        else:
            _expunge_locally(tx, awaiting)


def _expunge_locally(tx: Tx, which: "sql.ColumnElement[bool]") -> None:
    """An account without a server has no sync that would take up an expunge which had to wait."""
    change = tables.changes.c
    for row in tx.all(tables.changes.select().where(which)):
        if accounts.is_local(tx, row.account):
            placements.move_local(tx, row.message, row.source, None)
            _settle(tx, change.id == row.id, "done", "")


def fail_copies_of(tx: Tx, messages: Iterable[int]) -> None:
    """For messages that are about to be deleted. Their originals then show again."""
    change = tables.changes.c
    waiting = (change.kind == "copy") & (sql.unindexed(change.state) == "waiting")
    _settle(tx, change.message.in_(sql.each(messages)) & waiting, "failed", "it was deleted")


def replace_message(tx: Tx, old: int, new: int) -> None:
    tx.run(tables.changes.update().filter_by(message=old).values(message=new))
    tx.run(tables.changes.update().filter_by(original=old).values(original=new))
    listings.mark_changed(tx, [old, new])


def prune(tx: Tx) -> None:
    """Deletes old actions with their changes, unless one of those waits or has failed lately."""
    action, change, now = tables.actions.c, tables.changes.c, clock.now()
    state = sql.unindexed(change.state)
    needed = sql.exists().where(
        change.action == action.id,
        (state == "waiting") | (state == "failed") & (action.created > now - KEEP_FAILURES_SECONDS),
    )
    tx.run(tables.actions.delete().where(action.created < now - KEEP_SECONDS, ~needed))
