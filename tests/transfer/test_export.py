import errno
import mailbox

import pytest

from mailflare_services.model.errors import InvalidArgument, StoreError
from mailflare_services.model.mail import Flags
from mailflare_services.store import folders, ingest, placements
from mailflare_services.transfer.exporting import Format, export_mail
from mailflare_services.transfer.importing import import_mail
from tests.support.store import START, make_mail, run_cli, store_mail
from tests.support.transfer import held, keywords, sources

AWKWARD = "From here\n>From there\n\nFrom a@b Mon Jan  5 14:04:00 2026\nSubject: Inner\n\n\n"


@pytest.fixture
def mail(db):
    shared = make_mail("In two folders")
    store_mail(db, make_mail("Awkward", AWKWARD), seen=True, flagged=True)
    store_mail(db, make_mail("Grüße", attachments=[("a.bin", "image/png", bytes(range(256)))]))
    store_mail(db, make_mail("Answered"), folder="Sent", seen=True, answered=True)
    store_mail(db, make_mail("Hostile folder"), folder="cur/../.up/x.mbox")
    for folder in ("Projects/R&D 日本", "v1.2"):
        store_mail(db, shared, folder=folder)


def export(db, target, form):
    with db.read() as tx:
        every = folders.of_account(tx, "work")
    return export_mail(db, every, target, form)


@pytest.mark.parametrize("form", Format)
def test_exported_mail_comes_back_with_the_same_bytes_folders_and_flags(db, mail, tmp_path, form):
    target = tmp_path / "out" / "mail"

    result = export(db, target, form)
    import_mail(db, [target], "imported")

    assert result.written == 6
    assert held(db) == held(db, "work") and sources(db) == sources(db, "work")
    assert list(target.parent.iterdir()) == [target] and target.stat().st_mode & 0o077 == 0


def test_other_programs_read_the_export(db, mail, tmp_path):
    export(db, tmp_path / "all.mbox", Format.MBOX)
    export(db, tmp_path / "maildir", Format.MAILDIR)

    box, maildir = mailbox.mbox(tmp_path / "all.mbox"), mailbox.Maildir(tmp_path / "maildir")
    assert len(box) == 5
    assert {message["Subject"]: message.get_flags() for message in box}["Awkward"] == "ROF"
    assert sorted(message.get_flags() for message in maildir) == ["", "FS"]
    assert [message.get_flags() for message in maildir.get_folder("Sent")] == ["RS"]
    box.close()


@pytest.mark.parametrize("form", Format)
@pytest.mark.parametrize("name", ["mine.mbox", "."])
def test_an_export_never_overwrites(db, mail, tmp_path, form, name):
    (tmp_path / "mine.mbox").write_text("Precious")

    with pytest.raises(InvalidArgument, match="exists already"):
        export(db, tmp_path / name, form)

    assert (tmp_path / "mine.mbox").read_text() == "Precious"


def test_the_command_names_what_it_could_not_export(workspace, tmp_path):
    inbox = store_mail(workspace.db).folders[0]
    start = ingest.prepare("work", make_mail("The film"), received=START, full_size=90_000_000)
    with workspace.db.write() as tx:
        placements.add_local(tx, inbox, [(start, Flags())])

    done = run_cli(workspace.home, "export", tmp_path / "out.mbox", "--account", "work")

    assert done.returncode == 1 and "Exported 1 message " in done.stdout
    assert f"Left out {start.id} (90 MB): The film" in done.stderr
    assert "not fully fetched" in done.stderr
    assert b"The film" not in (tmp_path / "out.mbox").read_bytes()


@pytest.mark.parametrize(
    ("name", "form"), [("o.mbox", "mbox"), ("out", "mbox"), ("out", "maildir")]
)
def test_an_export_that_runs_out_of_room_leaves_nothing(db, mail, tmp_path, name, form):
    target = tmp_path / "exports" / name

    def disk_fills(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with db.read() as tx:
        every = folders.of_account(tx, "work")
    with pytest.raises(StoreError, match="No space left"):
        export_mail(db, every, target, Format(form), disk_fills)

    assert list(target.parent.iterdir()) == []
    assert export(db, target, Format(form)).written


def test_an_unknown_folder_is_wrong_usage(workspace, mail, tmp_path):
    done = run_cli(workspace.home, "export", tmp_path / "o", "--account", "work", "--folder", "no")

    assert done.returncode == 2 and "no folder 'no'" in done.stderr


@pytest.mark.parametrize("form", Format)
def test_keywords_and_the_draft_flag_come_back(db, tmp_path, form):
    many = frozenset(f"label{number}" for number in range(30))
    store_mail(db, make_mail("Many"), keywords=many)
    store_mail(db, make_mail("Draft"), draft=True, keywords=frozenset({"$Forwarded", "label1"}))
    (tmp_path / "empty").mkdir()

    export(db, tmp_path / "empty", form)
    import_mail(db, [tmp_path / "empty"], "imported")

    expected = {"Many": sorted(many), "Draft": ["$Forwarded", "\\Draft", "label1"]}
    assert keywords(db) == keywords(db, "work") == expected
