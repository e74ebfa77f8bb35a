"""Threads, from Message-ID, References and In-Reply-To, in any order of arrival."""

from collections.abc import Mapping, Sequence

from mailflare_services.model.ids import derived_id
from mailflare_services.model.mail import Parsed
from mailflare_services.store import accounts, listings, messages, sql, tables
from mailflare_services.store.database import IN, Tx, among


def resolve(tx: Tx, thread_id: str) -> str:
    """The present id of a thread that may have been merged into another."""
    return tx.value("SELECT thread FROM merged_threads WHERE old = ?", [thread_id]) or thread_id


def links_of(id: str, mail: Parsed) -> tuple[str, ...]:
    """The Message-IDs that tie a message to its thread: its ancestors', and then its own."""
    return (*mail.references, mail.message_id or id)


def assign(tx: Tx, account: str, names: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Takes `links_of` each new message, and gives its thread, both by the message's id.

    Threads that one of them joins are merged.
    """
    seed = accounts.id_seed(tx, account)
    known: dict[str, str] = dict(
        tx.all(
            f"SELECT message_id, thread FROM thread_links WHERE account = ? AND message_id {IN}",
            [account, among({name for group in names.values() for name in group})],
        )
    )
    stored, fresh = set(known.values()), []
    merged: dict[str, str] = {}

    def present(thread: str) -> str:
        while thread in merged:
            thread = merged[thread]
        return thread

    for group in names.values():
        found = list(dict.fromkeys(present(known[name]) for name in group if name in known))
        # An id that has been seen outside this batch is the one to keep.
        found.sort(key=lambda thread: thread not in stored)
        thread = found[0] if found else derived_id("t", seed, group[0])
        merged.update(dict.fromkeys(found[1:], thread))
        for name in group:
            if name not in known:
                known[name] = thread
                fresh.append(name)

    for old in stored & merged.keys():
        _merge(tx, old, present(old))
    tx.many(
        "INSERT INTO thread_links VALUES (?, ?, ?)",
        [(account, name, present(known[name])) for name in fresh],
    )
    return {id: present(known[group[0]]) for id, group in names.items()}


def relink(tx: Tx, mail: Mapping[int, Parsed]) -> None:
    """Joins the threads that a new reading of stored messages, by key, shows to be one."""
    rows = tx.all(f"SELECT account, id, key, thread FROM messages WHERE key {IN}", [among(mail)])
    for account in {row.account for row in rows}:
        own = [row for row in rows if row.account == account]
        linked = assign(tx, account, {row.id: links_of(row.id, mail[row.key]) for row in own})
        for row in own:
            if linked[row.id] != row.thread:
                found, stored = resolve(tx, linked[row.id]), resolve(tx, row.thread)
                if found != stored:
                    _merge(tx, found, stored)


def _merge(tx: Tx, old: str, new: str) -> None:
    messages.merge_thread(tx, old, new)
    tx.run("UPDATE thread_links SET thread = ? WHERE thread = ?", [new, old])
    tx.run("UPDATE merged_threads SET thread = ? WHERE thread = ?", [new, old])
    tx.run("INSERT OR REPLACE INTO merged_threads VALUES (?, ?)", [old, new])
    listings.mark_threads_changed(tx, [old, new])


def drop_if_empty(tx: Tx, thread_ids: list[str]) -> None:
    thread = tables.messages.c.thread
    in_use = tx.column(sql.select(thread).where(thread.in_(sql.each(thread_ids))).distinct())
    empty = sql.each(set(thread_ids).difference(in_use))
    tx.run(tables.thread_links.delete().where(tables.thread_links.c.thread.in_(empty)))
    tx.run(tables.merged_threads.delete().where(tables.merged_threads.c.thread.in_(empty)))
