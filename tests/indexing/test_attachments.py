import threading
import time

import pytest

from mailflare_services.model.errors import InvalidArgument
from mailflare_services.store import attachment_index
from mailflare_services.sync import locks
from mailflare_services.sync.syncer import Mode
from mailflare_tui.daemon import chores, indexer
from mailflare_tui.daemon.sync_run import SyncRun
from tests.support.documents import docx, pdf, picture
from tests.support.store import client, make_mail, run_cli, store_mail
from tests.support.sync import until

OCTETS = "application/octet-stream"


def with_files(db, *files):
    return store_mail(db, make_mail(attachments=files))


def indexed(db, email):
    with db.read() as tx:
        return [(t.filename, t.text) for t in attachment_index.of_messages(tx, [email.key])]


def test_index_reads_every_kind_of_file_and_names_those_that_it_cannot(workspace, db):
    forwarded = make_mail("Inner", attachments=[("deep.pdf", OCTETS, pdf("Deep"))])
    email = with_files(
        db,
        ("bill.pdf", "text/plain", pdf("Total 231.40")),
        ("locked.pdf", "application/pdf", pdf("Secret", locked=True)),
        ("plan", OCTETS, docx("Seating plan")),
        ("photo.png", "image/png", picture((4, 4))),
        ("rows.csv", "text/csv", b"twine,3.40"),
        ("old.eml", OCTETS, forwarded),
    )

    first, second = run_cli(workspace.home, "index"), run_cli(workspace.home, "index")

    texts = dict(indexed(db, email))
    assert "Inner" in texts.pop("old.eml")
    assert texts == {
        "bill.pdf": "Total 231.40",
        "plan": "Seating plan",
        "rows.csv": "twine,3.40",
        "deep.pdf": "Deep",
    }
    assert first.stderr == f"{email.id}: locked.pdf: The file is locked with a password.\n"
    assert first.stdout == "Attachments: indexed 1 message.\nThe index is up to date.\n"
    assert (second.returncode, second.stdout) == (0, "The index is up to date.\n")


def test_the_sync_process_indexes_new_mail_in_the_background(workspace, db, monkeypatch):
    # With one round for each change, only the watcher's word can bring the later file in.
    monkeypatch.setattr(chores, "BUSY_ROUNDS", 1)
    monkeypatch.setattr(chores, "QUIET_SECONDS", 600)
    run = SyncRun(workspace, "no such account", Mode(watch=True))
    first = with_files(db, ("a.pdf", OCTETS, pdf("Quietly")))

    (watcher := threading.Thread(target=run.watch)).start()
    try:
        until(lambda: indexed(db, first))
        time.sleep(chores.EVERY_SECONDS * 2)
        later = with_files(db, ("b.txt", "text/plain", b"Later"))
        until(lambda: indexed(db, later))
    finally:
        run.stop()
        watcher.join()

    assert indexed(db, first) + indexed(db, later) == [("a.pdf", "Quietly"), ("b.txt", "Later")]
    until(lambda: not locks.is_locked(workspace.home, locks.CHORES))


def test_a_command_that_runs_once_leaves_a_large_backlog_and_says_so(workspace, db, monkeypatch):
    email = with_files(db, ("a.txt", "text/plain", b"Later"))
    monkeypatch.setattr(indexer, "SMALL_BACKLOG", 0)

    assert "1 message: run `mailflare index`" in indexer.index_if_little_waits(workspace)
    assert indexed(db, email) == []


def test_an_agent_reads_documents_and_is_told_what_is_missing(workspace, db):
    email = with_files(
        db,
        ("bill.pdf", OCTETS, pdf("Total 231.40", "")),
        ("cut.pdf", OCTETS, b"nothing"),
        ("photo.png", "image/png", picture((4, 4))),
    )

    def read(name):
        arguments = {"email_id": email.id, "attachment": name}
        return workspace.toolbox.call(client(), "read_attachment", arguments).data

    assert read("bill.pdf")["text"] == "Total 231.40"
    assert "No text was found on 1 page of 2." in read("bill.pdf")["notice"]
    with pytest.raises(InvalidArgument, match="damaged"):
        read("cut.pdf")
    with pytest.raises(InvalidArgument, match="only the person can open it"):
        read("photo.png")
