"""Writes files of mail, imports them, and looks at what is in the store."""

import pytest

from mailflare_services.store import emails, placements
from mailflare_services.transfer.importing import import_mail

SEPARATOR = "From ana@example.org Mon Jan  5 14:04:00 2026\n"


def message(subject, body="Words.\n", headers=""):
    return f"From: ana@example.org\nSubject: {subject}\n{headers}\n{body}"


def mbox(*messages):
    return "".join(f"{SEPARATOR}{message}\n" for message in messages)


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def load(db, root, files, *names, **options):
    write(root, files)
    return import_mail(db, [root / name for name in names] or [root], "imported", **options)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "saved"


def held(db, account="imported"):
    """Each message's subject with its folders and flags, in order of subject."""
    return sorted(
        (
            email.subject,
            sorted(folder.name for folder in email.folders),
            "U" * email.unread + "F" * email.flagged + "A" * email.answered,
        )
        for email in stored_emails(db, account)
    )


def stored_emails(db, account="imported"):
    with db.read() as tx:
        return emails.by_keys(
            tx, tx.column("SELECT key FROM messages WHERE account = ?", [account])
        )


def sources(db, account="imported"):
    """The messages' bytes with Unix line ends, sorted."""
    found = stored_emails(db, account)
    with db.read() as tx:
        return sorted(emails.raw(tx, email).replace(b"\r\n", b"\n") for email in found)


def keywords(db, account="imported"):
    """The keywords and \\Draft of each message that has any, by subject."""
    subjects = {email.key: email.subject for email in stored_emails(db, account)}
    with db.read() as tx:
        found = placements.flags_of(tx, subjects)
    return {
        subjects[key]: sorted(flags.keywords | ({"\\Draft"} if flags.draft else set()))
        for key, by_folder in found.items()
        for flags in by_folder.values()
        if flags.keywords or flags.draft
    }
