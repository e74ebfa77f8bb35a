"""Stored overviews, and the one that is built in."""

import json
from dataclasses import dataclass
from typing import Any

from mailflare_services.model import clock
from mailflare_services.model.errors import NotFound
from mailflare_services.model.ids import new_id
from mailflare_services.store import sql, tables
from mailflare_services.store.database import Tx

KEPT_UNPINNED = 30
"""For each author and account. Older ones are dropped."""
WAITS_FOR = 7 * clock.DAY


@dataclass(frozen=True)
class Overview:
    id: str
    account: str
    author: str
    """Empty for the built-in one."""
    title: str
    components: list[Any]
    """As stored: `components.validated` reads them."""
    pinned: bool = False
    headers_only: bool = False
    """Its author may not read bodies, and could tell from a suggestion's moves what they hold."""
    created: float = 0


def built_in(account: str) -> Overview:
    others = "-in:sent -in:drafts -in:trash -in:junk"
    waiting = "in:inbox is:unanswered"
    figures = [
        {"type": "figure", "label": "In the inbox", "query": "in:inbox"},
        {"type": "figure", "label": "Unread", "query": "in:inbox is:unread"},
        {"type": "figure", "label": "Awaiting an answer", "query": waiting},
    ]
    charts = [
        {"type": "bar_chart", "label": "Who sends the most", "query": others},
        {"type": "bar_chart", "label": "What is never read", "query": others, "never_read": True},
    ]
    components = [
        {"type": "row", "components": figures},
        {"type": "row", "components": charts},
        {"type": "mail_list", "label": "What awaits an answer", "query": waiting},
    ]
    return Overview(f"built-in:{account}", account, "", "Your mail at a glance", components)


def save(
    tx: Tx, account: str, author: str, title: str, components: list[Any], *, headers_only: bool
) -> str:
    id = new_id("o")
    tx.insert(
        tables.overviews,
        id=id,
        account=account,
        author=author,
        title=title,
        components=json.dumps(components),
        headers_only=headers_only,
        created=clock.now(),
        waits=True,
    )
    unpinned = sql.select(tables.overviews.c.id).filter_by(
        account=account, author=author, pinned=False
    )
    older = unpinned.order_by(sql.literal_column("rowid").desc()).offset(KEPT_UNPINNED)
    tx.run(tables.overviews.delete().where(tables.overviews.c.id.in_(older)))
    return id


def get(tx: Tx, id: str) -> Overview:
    if row := tx.one(tables.overviews.select().filter_by(id=id)):
        return _overview(row)
    raise NotFound("That overview is gone. Pin an overview to keep it.")


def listing(tx: Tx, accounts: list[str]) -> list[Overview]:
    """The built-in ones, then the pinned, then the rest, newest first."""
    overview = tables.overviews.c
    found = tables.overviews.select().where(overview.account.in_(accounts))
    stored = tx.all(found.order_by(overview.pinned.desc(), sql.literal_column("rowid").desc()))
    return [*map(built_in, accounts), *map(_overview, stored)]


def waiting(tx: Tx) -> list[Overview]:
    """The recent ones that the person has yet to open, oldest first. Plain SQL, for `status`."""
    recent = "SELECT * FROM overviews WHERE waits AND created > ? ORDER BY created"
    return list(map(_overview, tx.all(recent, [clock.now() - WAITS_FOR])))


def stop_waiting(tx: Tx, id: str) -> None:
    tx.run(tables.overviews.update().filter_by(id=id, waits=True).values(waits=False))


def stop_waiting_for(tx: Tx, author: str) -> None:
    tx.run(tables.overviews.update().filter_by(author=author).values(waits=False))


def set_pinned(tx: Tx, id: str, pinned: bool) -> None:
    tx.run(tables.overviews.update().filter_by(id=id).values(pinned=pinned))


def delete(tx: Tx, id: str) -> None:
    tx.run(tables.overviews.delete().filter_by(id=id))


def _overview(row: Any) -> Overview:
    return Overview(
        id=row.id,
        account=row.account,
        author=row.author,
        title=row.title,
        components=json.loads(row.components),
        pinned=bool(row.pinned),
        headers_only=bool(row.headers_only),
        created=row.created,
    )
