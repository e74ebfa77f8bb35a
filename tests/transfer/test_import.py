import gzip
import tracemalloc

import pytest

from mailflare_services.authority import filing
from mailflare_services.mime import limits
from mailflare_services.model.mail import Role
from mailflare_services.store import folders
from mailflare_services.store.database import Database
from mailflare_services.transfer import importing
from tests.support.store import run_cli
from tests.support.transfer import (
    SEPARATOR,
    held,
    load,
    mbox,
    message,
    sources,
    stored_emails,
    write,
)

TWO = mbox(message("One", "Hi\n\n>From here\n\nFrom 9:00 on\nwe meet.\n"), message("Two"))


@pytest.mark.parametrize(
    "saved",
    [
        TWO,
        TWO.replace("\n", "\r\n"),
        TWO.replace("\n", "\r"),
        "\ufeff" + TWO,
        "\n\n" + TWO + "\n\n",
        TWO.rstrip("\n"),
        TWO.replace("\n\nFrom ana", "\nFrom ana"),
        TWO.replace("\nFrom ana", "\n\ufeffFrom ana"),
        TWO.replace(SEPARATOR, "From - \n"),
        TWO.replace(SEPARATOR, "From 17@xxx Mon Jan 05 14:04:00 +0000 2026\n"),
        TWO.removeprefix(SEPARATOR),
        "My old mail\n\n" + TWO,
        gzip.compress(TWO.encode(), mtime=0),
    ],
    ids=lambda saved: "",
)
def test_an_mbox_gives_the_same_mail_however_it_was_saved(db, root, saved):
    load(db, root, {"Old.MBOX": saved}, "Old.MBOX")

    assert [raw.rstrip().decode() for raw in sources(db)] == [
        message("One", "Hi\n\nFrom here\n\nFrom 9:00 on\nwe meet."),
        message("Two", "Words."),
    ]
    assert load(db, root, {"clean": TWO}, "clean").already_there == 2


def test_content_length_is_believed_only_where_it_ends_at_a_separator(db, root):
    patch = f"See:\n\n{SEPARATOR}Subject: Patch\n\n+line\n"
    right = message("Right", patch, f"Content-Length: {len(patch)}\n")
    wrong = message("Wrong", "Short\n", "Content-Length: 40\n")

    load(db, root, {"box": mbox(right, wrong, message("Zed"))}, "box")

    assert [subject for subject, *_ in held(db)] == ["Right", "Wrong", "Zed"]
    assert sources(db)[0].decode().endswith(patch)


def test_flags_come_from_the_headers_of_mutt_and_thunderbird(db, root):
    marks = ["Status: RO\nX-Status: AF", "Status: O", "X-Mozilla-Status: 0005", "X-Status: D"]
    box = mbox(*(message(n, headers=f"{mark}\n") for n, mark in enumerate(marks)))
    box += mbox(message("Moved away", headers="X-Mozilla-Status: 0009\n"))

    result = load(db, root, {"box": box}, "box")

    assert held(db) == [
        *(("0", ["INBOX"], "FA"), ("1", ["INBOX"], "U"), ("2", ["INBOX"], "F")),
        ("3", ["Trash"], "U"),
    ]
    assert [(skip.is_loss, "Thunderbird" in skip.reason) for skip in result.skipped] == [
        (False, True)
    ]


def test_google_takeout_labels_become_folders_and_flags(db, root):
    labels = ['Inbox,Important,Unread,"Tax, 2025",Category Updates', "Archived,Opened,Starred"]
    box = mbox(
        *(message(n, headers=f"X-Gmail-Labels: {label}\n") for n, label in enumerate(labels))
    )

    load(db, root, {"Takeout/Mail/All mail.mbox": box})

    assert held(db) == [("0", ["INBOX", "Tax, 2025"], "U"), ("1", ["Archive"], "F")]


def test_a_maildir_keeps_its_flags_and_folders(db, root):
    result = load(
        db,
        root,
        {
            "cur/1.a,S=9:2,FRS": message("A"),
            "new/2.a": message("B"),
            "tmp/3.a": message("Half delivered"),
            "dovecot-uidlist": "3 V1",
            ".Sent/cur/4.a!2,S": message("C"),
            ".Projects.&ANw-ber/new/5.a": message("D"),
            "Thunderbird/cur/7.eml": message("E", headers="X-Mozilla-Status: 0001\n"),
            "Lists/Python/cur/6.a:2,Sa": "no headers at all",
        },
    )

    assert held(db) == [
        ("", ["Lists/Python"], ""),
        *(("A", ["INBOX"], "FA"), ("B", ["INBOX"], "U"), ("C", ["Sent"], "")),
        ("D", ["Projects/Über"], "U"),
        ("E", ["Thunderbird"], ""),
    ]
    assert result.skipped == []
    with db.read() as tx:
        assert folders.find(tx, "imported", "Sent").role == Role.SENT


def test_the_folders_of_thunderbird_apple_mail_and_loose_files_keep_their_names(db, root):
    emlx = f"{len(message('E'))}   \n{message('E')}<key>flags</key>\n<integer>17</integer>"
    files = {
        "Inbox": mbox(message("A")),
        "Inbox.msf": "index",
        "Work.sbd/Clients": mbox(message("B")),
        "Travel.mbox/mbox": mbox(message("C")),
        "2025/Saved.EML": "\ufeff" + SEPARATOR + message("D", f"\n{SEPARATOR}To: x\n"),
        "Family.mbox/Data/1/Messages/7.emlx": emlx,
        "photo.jpg": b"\xff\xd8\xff",
    }
    write(root, files)
    (root / "2025" / "loop").symlink_to(root)

    result = load(db, root, {})

    assert [(subject, places, flags) for subject, (places,), flags in held(db)] == [
        *(("A", "INBOX", "U"), ("B", "Work/Clients", "U"), ("C", "Travel", "U")),
        *(("D", "2025", "U"), ("E", "Family", "F")),
    ]
    assert [(skip.where, skip.is_loss) for skip in result.skipped] == [
        (str(root / "photo.jpg"), False)
    ]


def test_importing_again_adds_nothing_even_after_mail_was_read_there_or_filed_here(db, root):
    same_id = "Message-ID: <same@example.org>\n"
    load(
        db, root, {"box": mbox(message("A", headers=same_id), message("B", "x\n", same_id))}, "box"
    )
    email = next(stored for stored in stored_emails(db) if stored.subject == "A")
    with db.write() as tx:
        archive = folders.for_role(tx, "imported", Role.ARCHIVE)
        filing.perform(tx, "Archive", filing.moving(email, email.folders[0], archive))
    again = {
        "a.eml": message("A", headers=same_id),
        "b.eml": message("B", "x\n", same_id + "Status: R\n"),
    }

    result = load(db, root, again, "box", *again)

    assert held(db) == [("A", ["Archive", "box"], "U"), ("B", ["INBOX", "box"], "U")]
    assert load(db, root, {}, "box").already_there == result.already_there == 2


def test_mail_without_a_date_takes_that_of_its_delivery(db, root):
    delivered = "Received: by mx; Sun, 4 Jan 2026 14:04:00 +0000\n"

    load(
        db, root, {"box": mbox(message("A", headers=delivered), message("B"))}, "box", inside="Old"
    )

    assert [email.date for email in stored_emails(db)] == [1_767_535_440, 1_767_621_840]
    assert held(db)[0][1] == ["Old"]


def test_a_message_past_the_size_limit_is_named_and_the_others_are_imported(db, root, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 200)

    result = load(db, root, {"box": mbox(message("A"), message("B", "x\n" * 200), message("C"))})

    assert [subject for subject, *_ in held(db)] == ["A", "C"]
    assert [(skip.where, skip.is_loss) for skip in result.skipped] == [
        (f"{root}/box, line 7", True)
    ]


def test_memory_follows_the_batch_and_not_the_file(db, root, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_BYTES", 300_000)
    body = ("word " * 400 + "\n") * 50
    load(db, root, {"box": mbox(*(message(n, body) for n in range(100))), "warm": TWO}, "warm")

    tracemalloc.start()
    try:
        result = load(db, root, {}, "box")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert result.new.total() == 100
    assert peak < (root / "box").stat().st_size / 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04", "unpack it"),
        (b"!BDN", "readpst"),
        (TWO.encode("utf-16"), "UTF-16"),
        (b"Dear diary", "neither mail headers nor"),
        (b"", "empty"),
        (gzip.compress(TWO.encode(), mtime=0)[:-20], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_mail_is_refused_with_its_cause(db, root, content, cause):
    result = load(db, root, {"mail.mbox": content}, "mail.mbox")

    assert [skip.is_loss and cause in skip.reason for skip in result.skipped] == [True]
    with db.read() as tx:
        assert folders.of_account(tx, "imported") == []


def test_the_command_needs_no_configuration_and_tools_read_what_it_imported(home, root):
    write(root, {"old.mbox": TWO, "notes.txt": "No mail."})

    first = run_cli(home, "import", root / "old.mbox", root / "notes.txt")
    found = run_cli(home, "tool", "search_emails", '{"query": "meet"}')

    assert first.returncode == 1 and "notes.txt: it starts with neither" in first.stderr
    assert first.stdout.startswith("Imported 2 messages into imported.")
    assert '"subject": "One"' in found.stdout
    assert len(stored_emails(Database(home.database))) == 2 and not home.config.exists()


def test_mail_is_never_imported_into_an_account_on_a_server(workspace, root):
    refused = run_cli(workspace.home, "import", write(root, {"box": TWO}), "--account", "WORK")

    assert refused.returncode == 2 and "give --account a new name" in refused.stderr
    assert held(workspace.db, "work") == []
