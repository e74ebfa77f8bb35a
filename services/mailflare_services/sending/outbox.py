"""Reads the outbox, and records how delivery went. Nothing here can add a row."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from mailflare_services.drafts import revisions
from mailflare_services.model import clock
from mailflare_services.model.drafts import OutboxCounts, OutboxItem, OutboxState
from mailflare_services.model.mail import KEYWORD, Flag
from mailflare_services.model.text import counted
from mailflare_services.sending.outcomes import Settled, refusals
from mailflare_services.store import change_queue, emails, sql, tables
from mailflare_services.store.database import Tx

FORWARDED = f"{KEYWORD}$Forwarded"

# Plain SQL, so that `status` needs no SQLAlchemy while the outbox is empty.
_IS_UNSETTLED = "live AND (state != 'sent' OR detail != '')"


@dataclass(frozen=True)
class ApprovedMail:
    sender: str
    recipients: tuple[str, ...]
    send_at: float | None
    raw: bytes
    digest: str


def items(tx: Tx) -> list[OutboxItem]:
    """What has yet to go, or needs the person, in the order of sending."""
    ids = tx.column(f"SELECT id FROM outbox WHERE {_IS_UNSETTLED}")
    return _read(tx, _items().where(tables.outbox.c.id.in_(sql.each(ids)))) if ids else []


def has_unsent(tx: Tx, account: str) -> bool:
    """Whether mail is queued or on its way. Delivery asks twice a second, so it is plain SQL."""
    query = "SELECT 1 FROM outbox WHERE account = ? AND state IN ('queued', 'transmitting')"
    return bool(tx.value(query, [account]))


def due(tx: Tx, account: str) -> list[OutboxItem]:
    """Queued mail whose time has come, in the order of sending."""
    row = tables.outbox.c
    return _read(
        tx, _items().where(row.account == account, row.state == "queued", row.due <= clock.now())
    )


def get(tx: Tx, id: int) -> OutboxItem:
    return _read(tx, _items().where(tables.outbox.c.id == id))[0]


def transmitting(tx: Tx, account: str) -> list[OutboxItem]:
    row = tables.outbox.c
    return _read(tx, _items().where(row.account == account, row.state == "transmitting"))


def latest(tx: Tx) -> OutboxItem | None:
    """What was approved last and has not been taken back."""
    id = tx.value(sql.select(sql.func.max(tables.outbox.c.id)).where(tables.outbox.c.live))
    return None if id is None else get(tx, id)


def counts(tx: Tx) -> OutboxCounts:
    states = tx.column(f"SELECT state FROM outbox WHERE {_IS_UNSETTLED}")
    queued = states.count(OutboxState.QUEUED) + states.count(OutboxState.TRANSMITTING)
    return OutboxCounts(queued, len(states) - queued)


def approved_mail(tx: Tx, id: int) -> ApprovedMail:
    [row] = tx.all(tables.approvals.select().filter_by(id=id))
    recipients = tuple(json.loads(row.recipients))
    return ApprovedMail(row.sender, recipients, row.send_at, row.raw, row.digest)


def settled(tx: Tx, id: int) -> Settled:
    """Includes whoever got the same mail under an earlier approval that ended in doubt."""
    this, other, row = tables.approvals.c, tables.approvals.alias().c, tables.outbox.c
    same_mail = (other.draft == this.draft) & (other.message_id == this.message_id)
    attempts = tx.mapping(
        sql.select(row.id, row.settled).where(this.id == id, same_mail, row.id == other.id)
    )
    own: Settled = json.loads(attempts[id])
    for recipients in map(json.loads, attempts.values()):
        own |= {address: "" for address, refusal in recipients.items() if not refusal}
    return own


def stranded(tx: Tx, configured: Collection[str]) -> list[str]:
    """A sentence for each account that has approved mail waiting, and no place in config.toml."""
    waiting = Counter(
        item.account
        for item in items(tx)
        if item.state == OutboxState.QUEUED and item.account not in configured
    )
    return [
        f"{counted(number, 'approved mail')} of the account {account} cannot go out, since"
        f" config.toml has no [accounts.{account}]. Give that account its name back, or take the"
        " mail back in the Outbox (O in the app)."
        for account, number in waiting.items()
    ]


def claim(tx: Tx, item: OutboxItem) -> bool:
    """Marks the mail as transmitting. False if it was undone or its account renamed meanwhile."""
    queued = tables.outbox.update().filter_by(id=item.id, account=item.account, state="queued")
    return bool(tx.run(queued.values(state="transmitting", changed=clock.now())))


def record_part(tx: Tx, id: int, recipients: Settled) -> None:
    """Records a transaction that left recipients over, and queues the mail again for those."""
    state = tables.outbox.c.state
    requeued = sql.func.iif(state == "transmitting", "queued", state)
    row = tables.outbox.update().filter_by(id=id)
    tx.run(row.values(settled=json.dumps(recipients), changed=clock.now(), state=requeued))


def record_deferral(tx: Tx, id: int) -> None:
    first = tables.outbox.update().filter_by(id=id, deferred_since=None)
    tx.run(first.values(deferred_since=clock.now()))


def stop_early(tx: Tx, item: OutboxItem, reason: str) -> bool:
    """Ends mail that some recipients have, and names the others. False if it has ended already."""
    if item.state != OutboxState.TRANSMITTING and not claim(tx, item):
        return False
    done = settled(tx, item.id)
    left = ", ".join(address for address in item.recipients if address not in done)
    record_sent(tx, item.id, f"It was not sent to {left}. {reason} {refusals(done)}".strip())
    return True


def record_sent(tx: Tx, id: int, detail: str) -> None:
    live = tables.outbox.update().filter_by(id=id, live=True).returning(tables.outbox.c.draft)
    draft_id = tx.value(live.values(state="sent", detail=detail, changed=clock.now()))
    draft = revisions.get(tx, draft_id)
    if draft and draft.about:
        _mark_original(tx, draft.about, Flag.ANSWERED if draft.content.is_reply else FORWARDED)


def _mark_original(tx: Tx, email_id: str, flag: str) -> None:
    original = emails.get(tx, email_id)
    if original and not (flag == Flag.ANSWERED and original.answered):
        change = change_queue.Change(original.account, original.key, "flag", flag, True)
        action = change_queue.add_action(tx, "Marked as answered or forwarded", undoable=False)
        change_queue.add(tx, action, [change], local_accounts=set())


def record_filed(tx: Tx, id: int) -> None:
    tx.run(tables.outbox.update().filter_by(id=id).values(filed=True))


def withdraw(tx: Tx, item: OutboxItem) -> bool:
    """Thaws the draft of queued, failed or unknown mail. False if its state has changed."""
    if item.state not in (OutboxState.QUEUED, OutboxState.FAILED, OutboxState.UNKNOWN):
        return False
    state = OutboxState.CANCELLED if item.state == OutboxState.QUEUED else item.state
    unchanged = tables.outbox.update().filter_by(id=item.id, live=True, state=item.state)
    return bool(tx.run(unchanged.values(live=False, changed=clock.now(), state=state)))


def clear_detail(tx: Tx, id: int) -> None:
    tx.run(tables.outbox.update().filter_by(id=id).values(detail=""))


def end_backoff(tx: Tx, id: int) -> None:
    tx.run(tables.outbox.update().filter_by(id=id, state="queued").values(retry_at=0))


def doubt_unfinished(tx: Tx, detail: str) -> int:
    """Gives all mail that has yet to go the state unknown, and returns how much there was."""
    unfinished = tables.outbox.update().where(tables.outbox.c.state.in_(["queued", "transmitting"]))
    return tx.run(unfinished.values(state="unknown", changed=clock.now(), detail=detail))


def record_unsent(tx: Tx, id: int, state: OutboxState, detail: str, wait: float = 0) -> bool:
    """Records a failed attempt. False if the person has undone the mail meanwhile."""
    row, now = tables.outbox.c, clock.now()
    unfinished = tables.outbox.update().where(
        row.id == id, row.state.in_(["queued", "transmitting"])
    )
    failed = unfinished.values(state=state, detail=detail, attempts=row.attempts + 1)
    return bool(tx.run(failed.values(retry_at=now + wait, changed=now)))


def _items() -> "sql.AnySelect":
    """In the order of sending."""
    row, approval = tables.outbox.c, tables.approvals.c
    return (
        tables.outbox.select()
        .add_columns(approval.subject, approval.recipients, approval.send_at)
        .select_from(sql.cross_join(tables.outbox, tables.approvals, approval.id == row.id))
        .order_by(row.due, row.id)
    )


def _read(tx: Tx, items: "sql.AnySelect") -> list[OutboxItem]:
    return [
        OutboxItem(
            id=row.id,
            draft_id=row.draft,
            account=row.account,
            state=OutboxState(row.state),
            subject=row.subject,
            recipients=tuple(json.loads(row.recipients)),
            due=row.due,
            scheduled=row.send_at is not None,
            attempts=row.attempts,
            retry_at=row.retry_at,
            detail=row.detail,
            reached=list(json.loads(row.settled).values()).count(""),
            deferred_since=row.deferred_since,
        )
        for row in tx.all(items)
    ]
