"""What stands between an account and "up to date" without being a fault of the last sync."""

from mailflare_services.model.text import counted
from mailflare_services.store import folders, kept_mail
from mailflare_services.store.database import Tx
from mailflare_services.sync import changes


def unreadable_folders(tx: Tx, account: str) -> list[str]:
    """Plain SQL, so that `status` needs no SQLAlchemy."""
    return tx.column(
        "SELECT f.name FROM folders f JOIN folder_states s ON s.folder = f.id"
        " WHERE f.account = ? AND s.unreadable ORDER BY f.name",
        [account],
    )


def kept_count(tx: Tx, account: str) -> int:
    return sum(folder.total for folder in kept_mail.holding(tx, account))


def of(tx: Tx, account: str) -> list[str]:
    sentences = []
    if names := unreadable_folders(tx, account):
        more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
        sentences.append(
            f"Not synced, for lack of the right to read: {', '.join(names[:5])}{more}."
        )
    if count := kept_count(tx, account):
        kept = counted(count, "message")
        sentences.append(f"Missing from the server and kept here: {kept}. {kept_mail.ADVICE}")
    return sentences


def summary(tx: Tx, account: str) -> str:
    """For a sync that met no problem."""
    on_server = [f for f in folders.of_account(tx, account) if f.takes_mail]
    unreadable = len(unreadable_folders(tx, account))
    parts = [f"{counted(len(on_server) - unreadable, 'folder')} up to date"]
    if unreadable:
        parts.append(f"{unreadable:,} not readable")
    if waiting := changes.waiting_count(tx, account):
        parts.append(f"{counted(waiting, 'change')} waiting")
    return ", ".join(parts)
