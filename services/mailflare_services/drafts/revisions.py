"""Stored drafts. Each save appends a revision; open these writes with `durable=True`."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from mailflare_services.crypto import sealing
from mailflare_services.model import clock
from mailflare_services.model.callers import PERSON
from mailflare_services.model.drafts import (
    Draft,
    DraftAttachment,
    DraftContent,
    DraftNote,
    DraftState,
)
from mailflare_services.model.errors import Conflict, NotFound, PermissionDenied, RateLimited
from mailflare_services.model.ids import new_id
from mailflare_services.model.mail import Address
from mailflare_services.model.protection import Protection
from mailflare_services.store import sql, tables
from mailflare_services.store.database import Tx

MAX_AGENT_DRAFTS = 1000
SEALED_SUBJECT = "(encrypted draft)"
TYPING_PAUSE = 10
"""Seconds without a keystroke after which a draft that is still open is mirrored."""

_SURROGATE = re.compile("[\ud800-\udfff]")
# A Message-ID derives from the stored form, so later fields are stored only when they are set.
_ALWAYS_STORED = {
    "name", "address", "to", "cc", "bcc", "subject", "body", "quote", "attachments", "is_reply",
    "in_reply_to", "references", "calendar", "content_type", "size",
}  # fmt: skip
_CLOSED = {
    DraftState.FROZEN: "This draft is approved and in the outbox, so it cannot change.",
    DraftState.SENT: "This draft has been sent, so it cannot change.",
    DraftState.DISCARDED: "This draft has been discarded.",
}


def create(
    tx: Tx,
    account_key: str,
    author: str,
    content: DraftContent,
    about: str | None = None,
    *,
    typing: bool = False,
) -> Draft:
    held = sql.select(tables.draft_states.c.id).filter_by(owner=author, state="open")
    if author != PERSON and tx.count(held) >= MAX_AGENT_DRAFTS:
        raise RateLimited(f"A caller can hold {MAX_AGENT_DRAFTS:,} drafts; discard some first.")
    id = new_id("d")
    tx.insert(tables.drafts, id=id, account=account_key, owner=author, about=about)
    return _append(tx, id, 1, author, content, typing)


def get(tx: Tx, draft_id: str) -> Draft | None:
    """The draft in any state."""
    return next(iter(_load(tx, tables.draft_states.c.id == draft_id)), None)


def require(tx: Tx, draft_id: str) -> Draft:
    if draft := get(tx, draft_id):
        return draft
    raise NotFound("That draft no longer exists.")


def as_of(tx: Tx, draft: Draft, revision: int) -> Draft:
    """The draft with the content of an earlier revision."""
    stored = sql.select(tables.revisions.c.content).filter_by(draft=draft.id, number=revision)
    [content] = tx.column(stored)
    return replace(draft, revision=revision, content=_content(json.loads(content)))


def listing(tx: Tx, accounts: Iterable[str], owner: str | None = None) -> list[Draft]:
    """The open drafts, the latest edit first."""
    draft = tables.draft_states.c
    wanted = (draft.state == "open") & draft.account.in_(sql.each(accounts))
    return _load(tx, wanted if owner is None else wanted & (draft.owner == owner))


def open_counts(tx: Tx) -> dict[str, int]:
    """The number of open drafts, by account."""
    draft = tables.draft_states.c
    counts = sql.select(draft.account, sql.func.count()).where(draft.state == "open")
    return tx.mapping(counts.group_by(draft.account))


def revise(
    tx: Tx,
    draft_id: str,
    expected_revision: int,
    author: str,
    content: DraftContent,
    *,
    typing: bool = False,
) -> Draft:
    """Appends a revision, unless nothing changes. `typing` says that more is coming."""
    draft = _changeable(tx, draft_id, expected_revision, author)
    if content == draft.content:
        return draft
    return _append(tx, draft_id, draft.revision + 1, author, content, typing)


def stop_typing(tx: Tx, draft_id: str) -> None:
    if tx.one(sql.select(tables.draft_states.c.id).filter_by(id=draft_id, state="open")):
        tx.run(tables.drafts.update().filter_by(id=draft_id).values(typing_until=0))


def discard(tx: Tx, draft_id: str, expected_revision: int, author: str) -> None:
    _changeable(tx, draft_id, expected_revision, author)
    tx.run(tables.drafts.update().filter_by(id=draft_id).values(discarded=clock.now()))


def delete(tx: Tx, draft_ids: Iterable[str]) -> None:
    """Deletes drafts for good, with their revisions. Their approvals must have gone first."""
    tx.run(tables.drafts.delete().where(tables.drafts.c.id.in_(sql.each(draft_ids))))


def blank_unsealed(tx: Tx, draft_id: str) -> set[str]:
    """Empties the revisions that are not encrypted, and returns the digests of their files.

    Numbers, authors and times stay, as requests and the review's warnings rest on them. The store
    refuses this for an approved draft. Use it only if the latest revision is sealed or discarded.
    """
    revision, digests = tables.revisions.c, set[str]()
    rows = tx.all(tables.revisions.select().filter_by(draft=draft_id))
    replacements = []
    for row in rows:
        content = _content(json.loads(row.content))
        if not content.sealed:
            digests.update(file.digest for file in content.blobs)
            kept = {"number": row.number, "author": row.author, "created": row.created}
            replacements.append(kept | {"content": serialized(DraftContent(content.sender))})
    # Revisions go only with their draft, and deleting the draft would take its requests and the
    # record of its copy on the server along. So its row steps aside for a moment.
    aside, numbers = f"{draft_id} aside", [row["number"] for row in replacements]
    tx.run("PRAGMA defer_foreign_keys = ON")
    tx.run(tables.drafts.update().filter_by(id=draft_id).values(id=aside))
    gone = tables.revisions.delete().filter_by(draft=draft_id)
    tx.run(gone.where(revision.number.in_(sql.each(numbers))))
    tx.many(tables.revisions.insert(), [row | {"draft": draft_id} for row in replacements])
    tx.run(tables.drafts.update().filter_by(id=aside).values(id=draft_id))
    return digests


def check_current(draft: Draft, expected_revision: int) -> None:
    """Raises Conflict unless the draft is open and at that revision."""
    if draft.state != DraftState.OPEN:
        raise Conflict(_CLOSED[draft.state])
    if draft.revision != expected_revision:
        raise Conflict(
            f"The draft is at revision {draft.revision}, not {expected_revision}; read it again."
        )


def serialized(content: DraftContent) -> str:
    def stored(fields: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name: value for name, value in fields if value or name in _ALWAYS_STORED}

    data = asdict(content, dict_factory=stored)
    return _SURROGATE.sub("\ufffd", json.dumps(data, ensure_ascii=False))


def unsealed(draft: Draft) -> Draft:
    """A confidential draft with its real content. It may wait for GnuPG, or need a passphrase."""
    if not draft.content.sealed:
        return draft
    return replace(draft, content=_content(json.loads(sealing.unseal(draft.content.sealed))))


def _as_stored(content: DraftContent) -> DraftContent:
    """Of a confidential draft only what the sent mail shows on its outside stays readable."""
    if content.sealed:
        raise PermissionDenied("This draft is encrypted, so only the person can change it.")
    if not (content.protection and content.is_confidential):
        return content
    return DraftContent(
        content.sender,
        content.to,
        content.cc,
        content.bcc,
        subject=SEALED_SUBJECT,
        # Their digests keep the files from being deleted as unused.
        attachments=tuple(
            DraftAttachment("(encrypted)", "application/octet-stream", file.size, file.digest)
            for file in content.blobs
        ),
        is_reply=content.is_reply,
        protection=content.protection,
        sealed=sealing.seal(serialized(content), content.sender.address, content.protection.scheme),
    )


def _changeable(tx: Tx, draft_id: str, expected_revision: int, author: str) -> Draft:
    draft = require(tx, draft_id)
    if author != PERSON and draft.owner != author:
        raise NotFound("That draft no longer exists.")
    if author != PERSON and draft.person_edited and draft.state == DraftState.OPEN:
        raise Conflict("The person has edited this draft, so only they can change or discard it.")
    check_current(draft, expected_revision)
    return draft


def _append(
    tx: Tx, id: str, number: int, author: str, content: DraftContent, typing: bool
) -> Draft:
    now = clock.now()
    tx.insert(
        tables.revisions,
        draft=id,
        number=number,
        author=author,
        created=now,
        content=serialized(_as_stored(content)),
    )
    until = now + TYPING_PAUSE if typing else 0
    tx.run(tables.drafts.update().filter_by(id=id).values(typing_until=until))
    return require(tx, id)


def _load(tx: Tx, wanted: "sql.ColumnElement[bool]") -> list[Draft]:
    draft, revision = tables.draft_states.c, tables.revisions.c
    latest = (revision.draft == draft.id) & (revision.number == draft.revision)
    rows = tx.all(
        tables.draft_states.select()
        .add_columns(revision.author, revision.created, revision.content)
        .select_from(sql.cross_join(tables.draft_states, tables.revisions, latest))
        .where(wanted)
        .order_by(revision.created.desc(), sql.literal_column("revisions.rowid").desc())
    )
    return [
        Draft(
            id=row.id,
            account=row.account,
            owner=row.owner,
            about=row.about,
            revision=row.revision,
            author=row.author,
            updated=row.created,
            content=_content(json.loads(row.content)),
            person_edited=row.person_edited,
            state=DraftState(row.state),
        )
        for row in rows
    ]


def _content(data: dict[str, Any]) -> DraftContent:
    for field in ("to", "cc", "bcc", "reply_to"):
        data[field] = tuple(Address(**person) for person in data.get(field, ()))
    for field in {"html", "redirected"} & data.keys():
        data[field] = DraftAttachment(**data[field])
    data["headers"] = tuple(map(tuple, data.get("headers", ())))
    data["notes"] = tuple(DraftNote(**note) for note in data.get("notes", ()))
    if "protection" in data:
        data["protection"] = Protection(**data["protection"])
    data["sender"] = Address(**data["sender"])
    data["attachments"] = tuple(DraftAttachment(**file) for file in data["attachments"])
    data["references"] = tuple(data["references"])
    return DraftContent(**data)
