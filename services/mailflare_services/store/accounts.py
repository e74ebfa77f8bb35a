"""The accounts that the store knows, and how their sync is going.

What the first paint reads, and what a first sync writes before its first mail, is plain SQL.
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from mailflare_services.model import clock
from mailflare_services.model.errors import Conflict
from mailflare_services.model.ids import new_id
from mailflare_services.model.mail import SyncStatus
from mailflare_services.store import sql, tables, write_faults
from mailflare_services.store.database import Tx, explain

_IN_FLOW = (
    "json_set(definition, '$.account', :new) WHERE json_extract(definition, '$.account') = :old"
)
_NAMED_IN_JSON = (
    ("enabled_flows", "definition", _IN_FLOW),
    ("plans", "definition", _IN_FLOW),
    (
        "clients",
        "accounts",
        "(SELECT json_group_array(iif(value = :old, :new, value)) FROM json_each(accounts))"
        " WHERE :old IN (SELECT value FROM json_each(accounts))",
    ),
)
"""Each table and column that names an account inside JSON, with its new value."""


def register(tx: Tx, name: str, address: str, *, local: bool = False) -> None:
    known = tx.one("SELECT local FROM accounts WHERE name = ?", [name])
    if known and bool(known.local) != local:
        holds = "imported mail" if known.local else "mail from a server"
        raise Conflict(f"The account {name!r} already holds {holds}; choose another name.")
    # An account that once had this name still derives its ids from it.
    taken = tx.value("SELECT name FROM accounts WHERE id_seed = ?", [name])
    if taken and local:
        raise Conflict(f"{name!r} is a former name of the account {taken}; choose another name.")
    tx.run(
        "INSERT INTO accounts (name, address, local, state, id_seed) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET address = excluded.address",
        [name, address, local, "idle" if local else "new", new_id("a") if taken else None],
    )


def id_seed(tx: Tx, name: str) -> str:
    """What the ids of the account's messages and threads are derived from."""
    seed = tx.value("SELECT coalesce(id_seed, name) FROM accounts WHERE name = ?", [name])
    if seed is None:
        raise Conflict(f"The account {name} has been renamed or purged.")
    return str(seed)


def synced_server(tx: Tx, name: str) -> str | None:
    """The `Server.mailbox` that the account's stored mail came from."""
    server: str | None = tx.value("SELECT server FROM account_states WHERE account = ?", [name])
    return server


def statuses(tx: Tx) -> list[SyncStatus]:
    """Every stored account, including any that config.toml no longer names."""
    stored = [
        SyncStatus(
            r.name, r.address, bool(r.local), r.state, r.detail, r.done, r.total, r.synced_at
        )
        for r in tx.all("SELECT * FROM accounts ORDER BY local, rowid")
    ]
    return [_with_write_fault(status, tx.connection.path) for status in stored]


def _with_write_fault(status: SyncStatus, store: Path) -> SyncStatus:
    """A sync process that cannot write cannot record its own failure in the account's row."""
    faults = write_faults.codes(store)
    code = faults.get(status.account) or faults.get(write_faults.EVERY_ACCOUNT)
    if status.local or not code:
        return status
    cause = explain(code, store) or f"{store} cannot be written."
    return replace(status, state="failed", detail=f"No mail can be fetched. {cause}")


def names(tx: Tx) -> list[str]:
    return tx.column(sql.select(tables.accounts.c.name))


def set_status(
    tx: Tx, name: str, state: str, detail: str = "", done: int = 0, total: int = 0
) -> bool:
    """Returns whether it differs. Only then is it written, as a write makes every window reload."""
    changed = tx.run(
        "UPDATE accounts SET (state, detail, done, total) = (?1, ?2, ?3, ?4)"
        " WHERE name = ?5 AND (state, detail, done, total) != (?1, ?2, ?3, ?4)",
        [state, detail, done, total, name],
    )
    return bool(changed)


def begin_first_sync(tx: Tx, name: str) -> None:
    tx.run("UPDATE accounts SET state = 'syncing' WHERE name = ? AND state = 'new'", [name])


def set_synced(tx: Tx, name: str) -> None:
    tx.run(tables.accounts.update().filter_by(name=name).values(synced_at=clock.now()))


def has_synced(tx: Tx, name: str) -> bool:
    return bool(tx.value("SELECT synced_at FROM accounts WHERE name = ?", [name]))


def is_local(tx: Tx, name: str) -> bool:
    return bool(tx.value("SELECT local FROM accounts WHERE name = ?", [name]))


def delete(tx: Tx, name: str, sparing: Collection[str]) -> None:
    """Deletes the account, and its rows in every table but those that are spared.

    Like a cascade, this bypasses the tables' owners. It finds the tables by their column, so that
    one added later cannot be overlooked.
    """
    for table in _tables_by_account(tx):
        if table not in sparing:
            tx.run(f'DELETE FROM "{table}" WHERE account = ?', [name])
    tx.run(tables.accounts.delete().filter_by(name=name))


def rename(tx: Tx, old: str, new: str) -> None:
    """Gives the account, and its rows in every table, a name that is free.

    The triggers that freeze approved mail and keep the log append-only would refuse that. They are
    lifted within this transaction alone, in which nothing but the name changes.
    """
    guards = tx.all(
        "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND sql LIKE '%RAISE%'"
    )
    tx.run("PRAGMA defer_foreign_keys = ON")
    for guard in guards:
        tx.run(f'DROP TRIGGER "{guard.name}"')
    tx.run(
        "UPDATE accounts SET id_seed = coalesce(id_seed, name), name = ? WHERE name = ?", [new, old]
    )
    for table in _tables_by_account(tx):
        tx.run(f'UPDATE "{table}" SET account = ? WHERE account = ?', [new, old])
    for table, column, value in _NAMED_IN_JSON:
        tx.run(f"UPDATE {table} SET {column} = {value}", {"old": old, "new": new})
    for guard in guards:
        tx.run(guard.sql)


def _tables_by_account(tx: Tx) -> list[str]:
    return tx.column(
        "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name = 'account'"
    )
