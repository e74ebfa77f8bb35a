"""Requests that the person review a revision and send it. They carry no authority."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from mailflare_services.drafts import envelope, revisions
from mailflare_services.model import clock
from mailflare_services.model.drafts import Draft, SendRequest, SendStatus
from mailflare_services.model.errors import RateLimited
from mailflare_services.model.ids import new_id
from mailflare_services.model.mail import Email
from mailflare_services.model.text import one_line
from mailflare_services.store import emails, sql, tables
from mailflare_services.store.database import Tx

LIFETIME = 7 * clock.DAY
MAX_WAITING = 200


def ask(tx: Tx, draft: Draft, expected_revision: int, caller: str, note: str = "") -> SendRequest:
    """The one request for that revision. Asking again renews it if it has expired."""
    # A note is stored as it is, and could give away what an encrypted draft says.
    note = "" if draft.content.sealed else one_line(note)
    earlier = for_revision(tx, draft.id, expected_revision)
    if earlier and earlier.status == SendStatus.PENDING_APPROVAL and note:
        tx.run(tables.send_requests.update().filter_by(id=earlier.id).values(note=note))
        return replace(earlier, note=note)
    if earlier and earlier.status not in (SendStatus.EXPIRED, SendStatus.STALE):
        return earlier
    revisions.check_current(draft, expected_revision)
    envelope.recipients(draft.content)
    if sum(request.caller == caller for request in waiting(tx)) >= MAX_WAITING:
        raise RateLimited(f"{MAX_WAITING} of your requests are waiting; let the person catch up.")
    now = clock.now()
    terms = {"created": now, "expires": now + LIFETIME, "note": note}
    new = sql.upsert(tables.send_requests).values(
        id=new_id("r"), draft=draft.id, revision=draft.revision, caller=caller, **terms
    )
    tx.run(new.on_conflict_do_update(set_=terms))
    return _select(tx, draft=draft.id, revision=draft.revision)[0]


def get(tx: Tx, request_id: str) -> SendRequest | None:
    return next(iter(_select(tx, id=request_id)), None)


def for_revision(tx: Tx, draft_id: str, revision: int) -> SendRequest | None:
    return next(iter(_select(tx, draft=draft_id, revision=revision)), None)


def waiting(tx: Tx) -> list[SendRequest]:
    """Those that wait for the person, oldest first."""
    # Most often no open draft has a request, and `status` then needs no SQLAlchemy.
    possible = tx.value(
        "SELECT 1 FROM send_requests r CROSS JOIN draft_states d ON d.id = r.draft"
        " WHERE r.expires > ? AND NOT r.rejected AND d.state = 'open'",
        [clock.now()],
    )
    return _select(tx, status=SendStatus.PENDING_APPROVAL) if possible else []


def of_caller(tx: Tx, caller: str) -> list[SendRequest]:
    return _select(tx, caller=caller)


def of_draft(tx: Tx, draft_id: str) -> list[SendRequest]:
    return _select(tx, draft=draft_id)


def with_words(tx: Tx) -> list[SendRequest]:
    """Those that have a note or feedback."""
    return [request for request in _select(tx) if request.note or request.feedback]


def sent_copy(tx: Tx, request: SendRequest) -> Email | None:
    """The request's mail, once sync has found it in Sent."""
    if request.status != SendStatus.SENT:
        return None
    link = sql.select(tables.thread_links.c.thread)
    thread = tx.value(link.filter_by(account=request.account, message_id=request.message_id))
    mail = emails.in_thread(tx, thread) if thread else []
    return next((email for email in mail if email.message_id == request.message_id), None)


def reject(tx: Tx, request_id: str, feedback: str = "") -> None:
    request = tables.send_requests.update().filter_by(id=request_id)
    tx.run(request.values(rejected=True, feedback=one_line(feedback)))


def expire_for(tx: Tx, caller_keys: Iterable[str]) -> None:
    """Ends the wait of these callers' requests. Their drafts stay."""
    request, now = tables.send_requests.c, clock.now()
    theirs = tables.send_requests.update().where(
        request.expires > now, request.caller.in_(sql.each(caller_keys))
    )
    tx.run(theirs.values(expires=now))


@cache
def _requests() -> "sql.Subquery":
    """The status is derived, so nothing that a tool writes can claim that mail was approved."""
    request, draft = tables.send_requests.c, tables.draft_states.c
    approval, outbox = tables.approvals.c, tables.outbox.c
    later, approved = tables.send_requests.alias().c, tables.approvals.alias()
    superseded = sql.exists().where(later.draft == request.draft, later.revision > request.revision)
    # A draft's last request follows the mail through the person's edits.
    edited = sql.and_(draft.person_edited, ~superseded.correlate(tables.send_requests))
    status = sql.case(
        (outbox.state == "transmitting", "queued"),
        (outbox.state.is_not(None), outbox.state),
        (request.rejected, "rejected"),
        (edited & (draft.state == "discarded"), "cancelled"),
        (draft.revision != request.revision, "stale"),
        (draft.state != "open", "cancelled"),
        (request.expires <= sql.bindparam("now"), "expired"),
        else_="pending_approval",
    )
    last_approval = sql.select(sql.func.max(approval.id)).where(
        approval.draft == request.draft,
        (approval.revision == request.revision) | (edited & (approval.revision > request.revision)),
    )
    joined = (
        sql.cross_join(tables.send_requests, tables.draft_states, draft.id == request.draft)
        .outerjoin(tables.outbox, outbox.id == last_approval.scalar_subquery())
        .outerjoin(approved, approved.c.id == outbox.id)
    )
    return (
        tables.send_requests.select()
        .add_columns(draft.account, status.label("status"), edited.label("edited"))
        .add_columns(outbox.detail, approved.c.message_id)
        .select_from(joined)
        .subquery()
    )


def _select(tx: Tx, **wanted: object) -> list[SendRequest]:
    """Oldest first."""
    found = _requests().select().filter_by(**wanted).order_by(_requests().c.created)
    return [
        SendRequest(
            id=row.id,
            draft_id=row.draft,
            account=row.account,
            revision=row.revision,
            caller=row.caller,
            created=row.created,
            expires=row.expires,
            status=SendStatus(row.status),
            detail=row.detail or "",
            note=row.note,
            feedback=row.feedback,
            edited=bool(row.edited),
            message_id=row.message_id or "",
        )
        for row in tx.all(found, {"now": clock.now()})
    ]
