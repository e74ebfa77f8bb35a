"""Brings messages from the selected folder into the store, a bounded batch at a time."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from mailflare_services.imap.errors import Disconnected, Refused, Throttled
from mailflare_services.imap.replies import Fetched, Status
from mailflare_services.model import clock
from mailflare_services.model.errors import MailflareError, NotFound
from mailflare_services.model.mail import Flags
from mailflare_services.model.text import readable_size
from mailflare_services.store import (
    accounts,
    ingest,
    kept_mail,
    placements,
    sql,
    tables,
    word_index,
)
from mailflare_services.store.database import Database, Tx
from mailflare_services.sync import account_state, folder_states
from mailflare_services.sync.folder_states import FolderState
from mailflare_services.sync.identity import gmail_identity
from mailflare_services.sync.link import Link, Outdated, OutOfReach

if TYPE_CHECKING:
    from mailflare_services.sync.parse_pool import ParsePool

BATCH_MESSAGES = 500
BATCH_BYTES = 4_000_000
MESSAGES_PER_WRITE = 250
POOL_FROM_MESSAGES = 2_000
"""A smaller backlog is parsed before other processes would have paid for their start."""
MOST_PARSERS = 4
"""More would only wait for the one writer."""
LARGE_BYTES = 10_000_000
"""Of a larger message only the start is fetched, until somebody opens it.

Part of the format: such a message's id comes from its header and size.
"""
START_BYTES = 256_000
OVERESTIMATE = 4
"""Exchange reports sizes up to about three times too large."""
MAX_BYTES = 250_000_000

_NO_LONGER_THERE = "That message is no longer where it was on the server; try again shortly."
FAILURES_IN_A_ROW = 30
"""Past this, the trouble is with the folder or the connection and not with one message."""

T = TypeVar("T")
Report = Callable[[Tx], None]
"""Called in each batch's commit."""

log = logging.getLogger(__name__)

# While one thread parses, another's write waits for the interpreter at every row, and keeps
# the database locked meanwhile. Taking turns costs nothing, as only one can run anyway.
_storing = threading.Lock()


@dataclass
class Backlog:
    """The messages of a folder that the store lacks."""

    folder: FolderState
    status: Status
    uids: list[int]
    """In rising order, and taken from the end."""
    broken: set[int] = field(default_factory=set)
    unlisted: int = 0
    """How many more messages the server counts than it names."""

    @property
    def has_arrivals(self) -> bool:
        return bool(self.uids) and self.uids[-1] >= (self.folder.arrivals_from or 0)


@dataclass
class _Batch:
    covers: int
    """How many of the UIDs asked for it deals with."""
    mail: list[Fetched]
    broken: set[int]
    stored: dict[int, str]
    """The ids, by UID, of the messages whose bytes the store has already."""
    partial: set[int]
    """The UIDs of the messages of which only the start was fetched."""
    left_over: dict[int, Fetched]
    """The descriptions of the messages for which it had no room."""
    parsing: list[Future[dict[int, ingest.Prepared]]] = field(default_factory=list)
    """What other processes make of the messages, by UID."""
    upkeep: list[Future[None]] = field(default_factory=list)
    """Work on the store that goes on while the batch is parsed, and ends before it is written."""


def may_be_stored(link: Link, folder: FolderState) -> bool:
    """Whether headers are worth fetching, to recognise mail that was moved to the folder."""
    if link.session.is_gmail:
        return False
    with link.db.read() as tx:
        return folder.has_unbound or accounts.has_synced(tx, link.account.key)


def download(
    link: Link, backlog: Backlog, keep_going: Callable[[], bool], report: Report | None = None
) -> None:
    """Newest first, for at least one batch. The next is fetched while the last is stored."""

    def fetch_next(described: dict[int, Fetched], parsers: "ParsePool | None") -> _Batch:
        uids = backlog.uids[: -BATCH_MESSAGES - 1 : -1]
        batch = _Fetcher(link, backlog.folder).batch(uids, described)
        if parsers:
            batch.parsing = parsers.submit(_parse_jobs(link, batch, batch.mail))
        return batch

    with _parsers_for(link, backlog) as parsers, ThreadPoolExecutor(2) as threads:
        # The first batch is often the only one, so no process is started for it.
        batch: _Batch | None = fetch_next({}, None)
        while batch:
            del backlog.uids[-batch.covers :]
            goes_on = backlog.uids and keep_going()
            following = threads.submit(fetch_next, batch.left_over, parsers) if goes_on else None
            backlog.broken |= batch.broken | _store(link, backlog.folder, batch, batch.mail, report)
            for task in batch.upkeep:
                task.result()
            batch = following.result() if following else None
            if batch and not parsers:
                batch.upkeep.append(threads.submit(_upkeep, link.db))


def _upkeep(db: Database) -> None:
    """The part of writing that grows with the store. SQLite does it without the interpreter."""
    with db.write() as tx:
        word_index.merge_some(tx)
    db.checkpoint()


def _parsers_for(link: Link, backlog: Backlog) -> AbstractContextManager["ParsePool | None"]:
    # Keys lag when every core is busy, however low the parsers' priority is.
    cores = usable_cores() - (1 if link.in_background else 0)
    if len(backlog.uids) < POOL_FROM_MESSAGES or cores < 2:
        return nullcontext()
    from mailflare_services.sync.parse_pool import ParsePool

    return closing(ParsePool(min(cores, MOST_PARSERS)))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def download_described(link: Link, folder: FolderState, mail: dict[int, Fetched]) -> set[int]:
    """Saves a round trip for messages whose sizes are known. Returns the UIDs that failed."""
    uids, broken = sorted(mail, reverse=True), set[int]()
    while uids:
        batch = _Fetcher(link, folder).batch(uids, mail)
        broken |= batch.broken | _store(link, folder, batch, batch.mail, None)
        del uids[: batch.covers]
    return broken


def download_whole(link: Link, email_id: str) -> None:
    """Replaces the start of a large message with all of it."""
    stored, placed = tables.messages.c, tables.placements.c
    with link.db.read() as tx:
        found = sql.select(stored.key, stored.size, stored.received, stored.complete)
        message = tx.one(found.filter_by(id=email_id, account=link.account.key))
        if message is None:
            raise NotFound(_NO_LONGER_THERE)
        bound = sql.select(placed.folder, placed.uid).where(placed.uid > 0)
        places = tx.all(bound.filter_by(message=message.key))
    if message.complete:
        return
    if message.size > MAX_BYTES:
        limit = readable_size(MAX_BYTES)
        raise NotFound(f"That message is over {limit}; open it in your provider's webmail.")
    for folder_id, uid in places:
        if (folder := link.folder(folder_id)) and not folder.kept:
            link.reopen(folder)
            try:
                is_there = link.confirm(folder, [uid])
            except OutOfReach:
                continue
            if is_there and (raw := link.session.bodies([uid]).get(uid)):
                whole = ingest.prepare(link.id_seed, raw, received=message.received)
                with link.db.write() as tx:
                    ingest.complete(tx, message.key, whole)
                return
    raise NotFound(_NO_LONGER_THERE)


class _Fetcher:
    """The network's half. It finds its way around messages that the server cannot hand over."""

    def __init__(self, link: Link, folder: FolderState) -> None:
        self._link, self._folder = link, folder
        self._failures = 0
        self._broken: set[int] = set()
        self._serves_some = False

    def batch(self, uids: list[int], described: dict[int, Fetched]) -> _Batch:
        """As many of the UIDs as fit. The server is asked to describe those that are not yet."""
        link, session = self._link, self._link.session
        if unknown := [uid for uid in uids if uid not in described]:
            describe = partial(session.describe, headers=may_be_stored(link, self._folder))
            described = described | self._around_failures(describe, unknown)
        wanted = {uid: f for uid, f in described.items() if f.flags and not f.flags.deleted}
        stored = link.identifier.recognise(self._folder.id, wanted.values())
        if session.selected != self._folder.name:
            link.reopen(self._folder)
        mail: list[Fetched] = []
        starts: set[int] = set()
        room, covers = BATCH_BYTES, 0
        for uid in uids:
            if fetched := wanted.get(uid):
                is_large = uid not in stored and self._is_large(fetched)
                room -= 0 if uid in stored else START_BYTES if is_large else fetched.size
                if room < 0 and mail:
                    break
                mail.append(fetched)
                if is_large:
                    starts.add(uid)
            covers += 1
        needed = [fetched for fetched in mail if fetched.uid not in stored]
        whole = [fetched.uid for fetched in needed if fetched.uid not in starts]
        bodies = self._around_failures(session.bodies, whole)
        bodies |= self._around_failures(partial(session.bodies, first=START_BYTES), sorted(starts))
        for fetched in needed:
            fetched.body = bodies.get(fetched.uid)
        # Most often these were expunged a moment ago. Those that are still there are broken.
        lacking = {f.uid for f in needed if f.body is None or (f.size and not f.body)}
        self._broken |= self._around_failures(session.flags, sorted(lacking)).keys()
        mail = [fetched for fetched in mail if fetched.uid not in lacking]
        self._broken -= {fetched.uid for fetched in mail}
        left_over = {uid: described[uid] for uid in uids[covers:] if uid in described}
        return _Batch(covers, mail, self._broken, stored, starts, left_over)

    def _is_large(self, fetched: Fetched) -> bool:
        """A size near the limit may be an estimate, so the server is asked for a byte past it."""
        if not LARGE_BYTES < fetched.size <= OVERESTIMATE * LARGE_BYTES:
            return fetched.size > LARGE_BYTES
        past_limit = partial(self._link.session.bodies, first=1, offset=LARGE_BYTES)
        return self._around_failures(past_limit, [fetched.uid]).get(fetched.uid) != b""

    def _require_service(self, refusal: Refused, uids: list[int]) -> None:
        """Raises unless the server hands over some message, so that the fault can be one's own."""
        link = self._link
        with link.db.read() as tx:
            healthy = folder_states.highest_uids(tx, self._folder.id, 2)
        probes = dict.fromkeys([*healthy, uids[0], uids[len(uids) // 2], uids[-1]])
        for uid in probes:
            with suppress(Refused):
                link.session.bodies([uid], first=1)
                self._serves_some = True
                return
        if healthy:
            raise Throttled(link.account.imap.host, refusal.reply)
        if len(probes) > 1:
            raise refusal

    def _around_failures(
        self, fetch: Callable[[Collection[int]], dict[int, T]], uids: list[int]
    ) -> dict[int, T]:
        if not uids:
            return {}
        try:
            found = fetch(uids)
        except (Refused, Disconnected) as error:
            self._failures += 1
            if self._failures > FAILURES_IN_A_ROW or not self._link.session.is_open:
                raise
            if isinstance(error, Disconnected):
                # Dovecot, for one, hangs up when it meets a damaged message.
                self._link.session.connect()
                self._link.reopen(self._folder)
            elif error.temporary and not self._serves_some:
                self._require_service(error, uids)
            if len(uids) == 1:
                return self._once_more(fetch, uids[0])
            half = len(uids) // 2
            found = self._around_failures(fetch, uids[:half])
            return found | self._around_failures(fetch, uids[half:])
        self._failures = 0
        return found

    def _once_more(
        self, fetch: Callable[[Collection[int]], dict[int, T]], uid: int
    ) -> dict[int, T]:
        """One failure may have been the network's, so a message is blamed only for a second."""
        if uid in self._broken:
            return {}
        self._broken.add(uid)
        if found := self._around_failures(fetch, [uid]):
            self._broken.remove(uid)
        return found


def _store(
    link: Link, folder: FolderState, batch: _Batch, mail: list[Fetched], report: Report | None
) -> set[int]:
    """Stores `mail`, a part of the batch. Returns the UIDs of what could not be stored."""

    def store_each(parts: list[list[Fetched]]) -> set[int]:
        return {uid for part in parts for uid in _store(link, folder, batch, part, report)}

    if len(mail) > MESSAGES_PER_WRITE:
        return store_each([mail[:MESSAGES_PER_WRITE], mail[MESSAGES_PER_WRITE:]])
    try:
        if mail:
            parsed = {uid: done for task in batch.parsing for uid, done in task.result().items()}
            with _storing:
                jobs = _parse_jobs(link, batch, mail)
                prepared = {uid: parsed.get(uid) or job() for uid, job in jobs.items()}
                # The log starts afresh only if a checkpoint has reached its end.
                wait(batch.upkeep)
                _commit(link, folder, batch, mail, prepared, report)
    except (MailflareError, Outdated):
        raise
    except Exception:
        # A fault of ours that one message brings out must not keep the others away.
        if len(mail) > 1:
            return store_each([[fetched] for fetched in mail])
        log.exception("A message could not be stored.")
        return {mail[0].uid}
    return set()


def _parse_jobs(
    link: Link, batch: _Batch, mail: list[Fetched]
) -> dict[int, Callable[[], ingest.Prepared]]:
    return {
        fetched.uid: partial(
            ingest.prepare,
            link.id_seed,
            fetched.body,
            received=clock.now() if fetched.received is None else fetched.received,
            identity=gmail_identity(fetched),
            full_size=fetched.size if fetched.uid in batch.partial else None,
        )
        for fetched in mail
        if fetched.body is not None
    }


def _commit(
    link: Link,
    folder: FolderState,
    batch: _Batch,
    mail: list[Fetched],
    prepared: dict[int, ingest.Prepared],
    report: Report | None,
) -> None:
    account = link.account.key
    stored = {fetched.uid: batch.stored[fetched.uid] for fetched in mail if fetched.body is None}
    ids = {uid: message.id for uid, message in prepared.items()} | stored
    with link.writing(folder) as tx:
        keys, new = ingest.add(tx, account, list(prepared.values()))
        if stored:
            keys |= ingest.keys_of(tx, stored.values())
        rows = [(fetched.uid, keys[ids[fetched.uid]], fetched.flags or Flags()) for fetched in mail]
        placements.bind(tx, folder.id, rows)
        if known := set(keys.values()) - new:
            kept_mail.release(tx, known)
        if stored and link.session.is_gmail:
            placements.share_flags(tx, folder.id, stored)
        recent = {key for uid, key, _ in rows if uid >= (folder.arrivals_from or uid + 1)}
        placements.record_arrivals(tx, folder.id, recent & new)
        if any(f.uid in prepared and prepared[f.uid].size != f.size for f in mail):
            account_state.note_estimated_sizes(tx, account)
        if report:
            report(tx)
