"""Folders that the person makes, renames and deletes, and servers that name them differently."""

import pytest

from mailflare_services.authority import filing, folders
from mailflare_services.imap import replies
from mailflare_services.imap.replies import Listed, Namespaces
from mailflare_services.model.errors import Conflict, InvalidArgument
from mailflare_services.model.mail import Role
from mailflare_services.sync import roles
from tests.support.dovecot import dovecot
from tests.support.imap_proxy import LOSE_ANSWER
from tests.support.store import store_mail
from tests.support.sync import Mailbox, new_user, on


def create(box, name):
    with box.db.write() as tx:
        return folders.create(tx, "work", name)


def rename(box, name, new_name):
    with box.db.write() as tx:
        return folders.rename(tx, box.folder(name), new_name)


def delete(box, name):
    with box.db.write() as tx:
        folders.delete(tx, box.folder(name))


@pytest.mark.parametrize("lost", ["nothing", "^CREATE", "^RENAME", "^DELETE"])
def test_folders_are_made_renamed_and_deleted_even_if_an_answer_is_lost(box, lost):
    box.other.add("a")
    box.other.add("b", "Old")
    box.other.add("c", "Emptied")
    box.sync()
    box.proxy.on(lost, LOSE_ANSWER)

    box.move("a", "INBOX", create(box, "Büro").name)
    rename(box, "Old", "New")
    create(box, "Old")
    box.move("c", "Emptied", "New")
    delete(box, "Emptied")
    box.sync()

    held = box.other.picture()
    assert [sorted(held[name]) for name in ("Büro", "New", "Old")] == [["a"], ["b", "c"], []]
    assert "Emptied" not in held
    box.agrees()


def test_two_folders_can_swap_names(box):
    box.other.add("a", "One")
    box.other.add("b", "Two")
    box.sync()
    for name, new_name in (("One", "Aside"), ("Two", "One"), ("Aside", "Two")):
        rename(box, name, new_name)

    box.sync()

    assert (box.other.subjects("One"), box.other.subjects("Two")) == (["b"], ["a"])
    box.agrees()


@on("dovecot")
def test_a_renamed_parent_takes_its_children_along_even_if_it_holds_no_mail(box):
    box.other.add("a", "Work.2026")
    box.sync()
    with box.db.write() as tx:
        parent = next(f for f in folders.folders.of_account(tx, "work") if f.name == "Work")
        assert not parent.selectable
        folders.rename(tx, parent, "Job")

    box.sync()

    assert box.other.subjects("Job.2026") == ["a"]
    box.agrees()


@on("pymap")
def test_refused_folder_changes_are_rolled_back_with_the_reason(box):
    box.other.add("a")
    box.other.create("Old", "Empty")
    box.sync()
    box.move("a", "INBOX", create(box, "Made").name)
    rename(box, "Old", "New")
    delete(box, "Empty")
    box.proxy.on("^(CREATE|RENAME|DELETE)", "NO [NOPERM] Not allowed", times=99)

    box.try_sync()

    assert sum("Not allowed" in notice for notice in box.notices()) == 3
    assert box.picture() == {"INBOX": {"a": set()}, "Old": {}, "Empty": {}}
    box.agrees()


def test_a_folder_that_has_got_mail_meanwhile_is_not_deleted(box):
    box.other.create("Empty")
    box.sync()
    delete(box, "Empty")
    box.other.add("late", "Empty")

    assert box.try_sync() == [
        "The folder Empty could not be deleted: the server still has mail in it."
    ]
    assert box.subjects("Empty") == ["late"]


@pytest.mark.parametrize("capabilities", ["", "IMAP4rev1"])
def test_a_server_with_an_inbox_prefix_gets_its_folders_there(home, capabilities):
    with dovecot(capabilities, namespace="prefix = INBOX.") as port:
        box = Mailbox(home, port, new_user())
        box.other.add("a")
        box.other.add("b")
        box.other.create("INBOX.Papierkorb")
        box.sync()
        with box.db.write() as tx:
            filing.destination(tx, "work", Role.ARCHIVE)
        box.move("a", "INBOX", "archive")
        box.move("b", "INBOX", "trash")
        create(box, "Work/2026")

        box.sync()

        assert box.other.subjects("INBOX.Archive") == ["a"]
        assert box.other.subjects("INBOX.Papierkorb") == ["b"]
        assert "INBOX.Work.2026" in box.other.folders()
        assert box.folder("archive").name == "INBOX.Archive"
        box.agrees()
        box.close()


@on("pymap")
def test_a_role_folder_made_here_gives_way_to_the_one_on_the_server(box):
    box.other.add("a")
    box.sync()
    with box.db.write() as tx:
        filing.destination(tx, "work", Role.TRASH)
    box.move("a", "INBOX", "trash")
    box.other.create("Deleted Items")

    box.sync()

    assert box.other.picture() == {"INBOX": {}, "Deleted Items": {"a": set()}}


def test_names_and_deletions_that_would_harm_are_refused_with_the_reason(db):
    inbox = store_mail(db).folders[0]
    full = store_mail(db, folder="Full").folders[0]
    for error, words, attempt in [
        (InvalidArgument, "needs a name", lambda tx: folders.create(tx, "work", " / ")),
        (InvalidArgument, "reserves", lambda tx: folders.create(tx, "work", "50%")),
        (InvalidArgument, "at most", lambda tx: folders.create(tx, "work", "x" * 201)),
        (Conflict, "already", lambda tx: folders.create(tx, "work", "full")),
        (InvalidArgument, "inside itself", lambda tx: folders.rename(tx, full, "Full/In")),
        (InvalidArgument, "inbox folder", lambda tx: folders.rename(tx, inbox, "Other")),
        (Conflict, "holds 1 message", lambda tx: folders.delete(tx, full)),
    ]:
        with pytest.raises(error, match=words), db.write() as tx:
            attempt(tx)


def listed(name, *attributes):
    return Listed(name, name.encode(), "/", frozenset(attributes))


def test_roles_come_from_attributes_and_then_from_names_in_any_language():
    names = ["Sent", "Éléments supprimés", "INBOX/ENTWÜRFE", "Projects/Archive", "Shared/Junk"]
    found = [*map(listed, names), listed("Outgoing", "sent"), listed("Spam", "noselect")]

    assert roles.assign(found, Namespaces(shared=("Shared/",))) == {
        "INBOX": Role.INBOX,
        "Outgoing": Role.SENT,
        "Éléments supprimés": Role.TRASH,
        "INBOX/ENTWÜRFE": Role.DRAFTS,
    }


def test_odd_folder_names_are_read_and_one_that_could_inject_a_command_is_left_out():
    lines = [
        b'() "/" 007',
        b"() NIL NIL",
        b'() "/" "R&D"',
        '() "/" "Büro"'.encode(),
        b'() "/" "B&APw-cher"',
        (b'() "/" {8}', b"a\r\nb c d"),
        b"",
        b'() "/" inbox',
    ]

    names = [folder.name for folder in replies.listed({"LIST": lines})]

    assert names == ["007", "NIL", "R&D", "Büro", "Bücher", "INBOX"]
