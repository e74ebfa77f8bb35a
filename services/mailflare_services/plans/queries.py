"""Reads plans."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from mailflare_services.model import clock
from mailflare_services.model.callers import describe_author
from mailflare_services.model.errors import NotFound
from mailflare_services.plans import flow_definitions
from mailflare_services.plans.flow_definitions import Flow
from mailflare_services.store import sql, tables
from mailflare_services.store.database import Tx

NO_SUCH_PLAN = "No plan has that id. Take one from the result of a proposal."


class Status(StrEnum):
    PROPOSED = "proposed"
    APPLIED = "applied"
    REJECTED = "rejected"
    EXPIRED = "expired"
    STALE = "stale"
    """Its Flow was edited or deleted while it waited."""
    UNDONE = "undone"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Plan:
    id: str
    account: str
    owner: str
    revision: int
    created: float
    expires: float
    collecting: bool
    flow: Flow | None
    """The Flow that it is a run of, as it was then."""
    status: Status
    decision: str | None
    decided: float | None
    summary: str
    """What was decided on; empty until then."""
    action: int | None
    """What an undo reverses. None if nothing changed, or if that is too long ago."""
    reason: str = ""
    """Why it is proposed, in the agent's words."""
    feedback: str = ""
    """Why the person rejected it."""

    @property
    def origin(self) -> str:
        return f"the Flow “{self.flow.name}”" if self.flow else describe_author(self.owner)


def find(tx: Tx, plan_id: str) -> Plan | None:
    return next(iter(_read(tx, _plans().where(tables.plans.c.id == plan_id))), None)


def get(tx: Tx, plan_id: str) -> Plan:
    if plan := find(tx, plan_id):
        return plan
    raise NotFound(NO_SUCH_PLAN)


def waiting(tx: Tx) -> list[Plan]:
    """The plans that wait for the person, oldest first."""
    # Most often there is none, and `status` then needs no SQLAlchemy.
    undecided = tx.column(
        "SELECT id FROM plans WHERE expires > ? AND NOT withdrawn"
        " AND NOT EXISTS (SELECT 1 FROM plan_decisions WHERE plan = plans.id)",
        [clock.now()],
    )
    if not undecided:
        return []
    plans = tables.plans.c
    chosen = _plans().where(plans.id.in_(sql.each(undecided)))
    found = _read(tx, chosen.order_by(plans.created, sql.literal_column("plans.rowid")))
    return [plan for plan in found if plan.status == Status.PROPOSED]


def recent(tx: Tx, limit: int, flow_id: str | None = None) -> list[Plan]:
    """Newest first, whatever became of them."""
    found = _plans() if flow_id is None else _plans().where(tables.plans.c.flow == flow_id)
    return _read(tx, found.order_by(sql.literal_column("plans.rowid").desc()).limit(limit))


def of_owner(tx: Tx, owner: str) -> list[Plan]:
    """Oldest first."""
    theirs = _plans().where(tables.plans.c.owner == owner)
    return _read(tx, theirs.order_by(sql.literal_column("plans.rowid")))


def size(tx: Tx, plan_id: str) -> int:
    return tx.count(tables.plan_steps.select().filter_by(plan=plan_id))


def _plans() -> "sql.AnySelect":
    decided = tables.plan_decisions.c
    columns = (decided.decision, decided.at, decided.summary, decided.action, decided.undone)
    return (
        tables.plans.select()
        .add_columns(*columns, decided.feedback)
        .outerjoin(tables.plan_decisions, decided.plan == tables.plans.c.id)
    )


def _read(tx: Tx, plans: "sql.AnySelect") -> list[Plan]:
    return [_plan(tx, row) for row in tx.all(plans)]


def _plan(tx: Tx, row: Any) -> Plan:
    flow = Flow.from_json(row.definition) if row.definition else None
    if row.decision == "rejected":
        status = Status.REJECTED
    elif row.decision:
        status = Status.UNDONE if row.undone else Status.APPLIED
    elif row.withdrawn:
        status = Status.WITHDRAWN
    elif row.expires <= clock.now():
        status = Status.EXPIRED
    elif flow and flow != flow_definitions.find(tx, flow.id):
        status = Status.STALE
    else:
        status = Status.PROPOSED
    return Plan(
        id=row.id,
        account=row.account,
        owner=row.owner,
        revision=row.revision,
        created=row.created,
        expires=row.expires,
        collecting=row.collecting,
        flow=flow,
        status=status,
        decision=row.decision,
        decided=row.at,
        summary=row.summary or "",
        action=row.action,
        reason=row.reason,
        feedback=row.feedback or "",
    )
