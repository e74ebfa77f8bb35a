"""Takes the text of purged mail out of every table and file.

A message has to stay stored until the server has expunged it, which may be days later and in
another process. So each stage is recorded, and any process can carry on from there.
"""

from collections.abc import Callable, Collection
from contextlib import closing

from mailflare_services.assistant import conversations
from mailflare_services.authority import approval, flows, outbox_retention, plans, purge_records
from mailflare_services.drafts import contacts
from mailflare_services.model import clock
from mailflare_services.model.errors import StoreError
from mailflare_services.store import (
    accounts,
    attachment_index,
    change_queue,
    erasing,
    handed_out,
    idempotency,
    ingest,
    rewriting,
    safety_copies,
    scratch,
    sql,
    state,
    tables,
    word_index,
)
from mailflare_services.store.database import Database, Tx, connect, explained

BATCH = 500
RETRY_SECONDS = 5 * clock.MINUTE

_OUTLIVE_AN_ACCOUNT = ("activity", "purges")

SCRUBBERS: dict[str, Callable[[Tx, str, Collection[str]], None]] = {
    "notices": lambda tx, account, ids: state.scrub_notices(tx, ids),
    "conversation_entries": conversations.scrub,
    "plan_snapshots": lambda tx, account, ids: plans.scrub(tx, ids),
}
"""What takes an account's purged messages out of each table, while they are still stored."""

SWEEPERS: dict[str, Callable[[Tx], None]] = {
    "contacts": contacts.forget_all,
    "idempotency_keys": idempotency.drop_text_of_mail,
    **dict.fromkeys(("approvals", "outbox", "blobs"), outbox_retention.delete_all_finished),
}
"""What clears each table whose rows cannot be traced to a message. It runs once for a purge."""


def finish_due(db: Database) -> None:
    """Erases what can be erased by now. Cheap when there is nothing."""
    with db.read() as tx:
        if not (
            purge_records.to_rewrite(tx)
            or purge_records.to_erase(tx, 1)
            or purge_records.refused(tx)
        ):
            return
    from filelock import FileLock

    with FileLock(db.path.with_name(f"{db.path.name}.purge.lock")):
        while _erase_batch(db):
            pass
        with db.write() as tx:
            purge_records.set_state(tx, purge_records.refused(tx), "failed")
            if not (due := purge_records.to_rewrite(tx)):
                return
            for sweep in dict.fromkeys(SWEEPERS.values()):
                sweep(tx)
            purge_records.set_rewrite(tx, due, clock.now() + RETRY_SECONDS)
        try:
            _rewrite_files(db)
        except StoreError as error:
            with db.write() as tx:
                state.post_notice(tx, f"Purged text is still in the files, for now. {error}")
            return
        with db.write() as tx:
            purge_records.set_rewrite(tx, due, None)
            state.post_notice(tx, _erased_sentence(db), "information")


def _erased_sentence(db: Database) -> str:
    # The files of editors and viewers that are left may hold the person's own changes.
    if kept := [*safety_copies.beside(db.path), *handed_out.beside(db.path)]:
        where = f"{', '.join(path.name for path in kept)}, in {db.path.parent}"
        return f"The purged mail is erased from the store, but may still be in {where}."
    return "The purged mail is erased from this computer."


def _erase_batch(db: Database) -> bool:
    with db.read() as tx:
        going = {item.email for item in purge_records.to_erase(tx, BATCH)}
    if going:
        handed_out.delete_unchanged(db.path, going)
    with db.write() as tx:
        if not (items := purge_records.to_erase(tx, BATCH)):
            return False
        for account in {item.account for item in items}:
            ids = [item.email for item in items if item.account == account]
            for scrub in SCRUBBERS.values():
                scrub(tx, account, ids)
        keys = {item.key for item in items if item.key is not None}
        change_queue.fail_copies_of(tx, keys)
        ingest.forget(tx, keys)
        purge_records.set_state(tx, items, "erased")
        for account in {item.account for item in items if item.kind == "account"}:
            drop_account_if_empty(tx, account)
        purge_records.set_rewrite(tx, [item.purge for item in items], clock.now())
    return True


def drop_account_if_empty(tx: Tx, account: str) -> None:
    """An account that holds spared mail, or mail imported since the preview, stays."""
    if tx.one(sql.select(tables.messages.c.key).filter_by(account=account).limit(1)):
        return
    plans.forget_account(tx, account)
    flows.forget_account(tx, account)
    approval.forget(tx, tx.column(sql.select(tables.drafts.c.id).filter_by(account=account)))
    accounts.delete(tx, account, sparing=_OUTLIVE_AN_ACCOUNT)


def _rewrite_files(db: Database) -> None:
    """Deleted rows linger in free pages, in unused parts of live ones, and in the WAL."""
    if stuck := scratch.sweep(db.path.parent):
        raise StoreError(f"{stuck[0]} is an unfinished copy of your mail, and cannot be deleted.")
    with rewriting.lock(db.path), explained(db.path), closing(connect(db.path)) as connection:
        word_index.erase_removed_words(connection)
        attachment_index.erase_removed_words(connection)
        connection.execute("VACUUM")
        emptied = erasing.truncate_log(connection)
    if not emptied:
        raise StoreError(f"Another program keeps reading {db.path}; close it.")
