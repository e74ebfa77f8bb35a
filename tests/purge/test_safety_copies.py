"""What a purge does about the other copies of the store in its folder."""

import pytest

from mailflare_services.authority import purge, purge_erasure, purge_preview
from mailflare_services.model.drafts import DraftContent
from mailflare_services.model.mail import Address
from mailflare_services.store import accounts, state
from mailflare_tui.features.compose.editor import EditorFile, Origin
from mailflare_tui.runtime import viewer_copies

OURS = ["mail.db.before-format-2", "mail.db.before-restore-20260105-140400"]


@pytest.mark.parametrize("keep", [True, False])
def test_only_our_own_copies_go_and_only_if_the_person_wants(workspace, organizer, keep):
    db, data = organizer.db, organizer.db.path.parent
    organizer.do(lambda tx: accounts.register(tx, "old", "", local=True))
    organizer.mail("Secret", folder="Trash", account="old")
    for name in (*OURS, f"{OURS[1]}-wal", "mail.db.before-holiday", f"{OURS[0]}.mine"):
        (data / name).write_text("Secret")
    (killed_restore := data / ".mailflare-abcd1234").mkdir()
    (killed_restore / "copy.db").write_text("Secret")
    target = organizer.do(purge_preview.targets, workspace.settings)[0]
    shown = organizer.do(purge_preview.preview, target, db.path)

    purge.confirm(db, workspace.settings, shown, keep_copies=keep)
    purge_erasure.finish_due(db)

    left = {path.name for path in data.glob("mail.db.before-*")}
    theirs = {"mail.db.before-holiday", f"{OURS[0]}.mine"}
    assert list(shown.safety_copies) == OURS and not killed_restore.exists()
    assert left == ({*theirs, *OURS, f"{OURS[1]}-wal"} if keep else theirs)
    [notice] = organizer.do(state.notices)
    assert (OURS[1] in notice.text, "from this computer" in notice.text) == (keep, not keep)


def test_files_that_may_hold_the_persons_own_changes_are_named_and_kept(workspace, organizer):
    db, data = organizer.db, organizer.db.path.parent
    organizer.do(lambda tx: accounts.register(tx, "old", "", local=True))
    organizer.mail("Secret", folder="Trash", account="old")
    files = ["changed-attachments/a.txt", "editing-7-x/mail.eml", "opened-7-x/a.txt"]
    for name in (*files, "opened-7-emptied/.sha256"):
        (data / name).parent.mkdir()
        (data / name).write_text("Secret")
    target = organizer.do(purge_preview.targets, workspace.settings)[0]

    purge.confirm(db, workspace.settings, organizer.do(purge_preview.preview, target, db.path))
    purge_erasure.finish_due(db)

    [notice] = organizer.do(state.notices)
    assert notice.text.endswith(f"in changed-attachments, editing-7-x, opened-7-x, in {data}.")
    assert all((data / name).exists() for name in files)


@pytest.mark.parametrize("typed", ["", "My own words"])
def test_files_for_editors_and_viewers_go_unless_they_were_changed(workspace, organizer, typed):
    db, data = organizer.db, organizer.db.path.parent
    organizer.do(lambda tx: accounts.register(tx, "old", "", local=True))
    email = organizer.mail("Secret", folder="Trash", account="old")
    reply = DraftContent(Address("", "me@example.org"), quote="> Secret")
    edited = EditorFile.create(data, Origin("old", reply, email.id, None)).path
    viewed = viewer_copies.write(workspace.home, "a.txt", b"Secret")
    unrelated = EditorFile.create(data, Origin("work", DraftContent(reply.sender), None, None)).path
    for path in (edited, viewed):
        path.write_text(path.read_text() + typed)
    target = organizer.do(purge_preview.targets, workspace.settings)[0]

    purge.confirm(db, workspace.settings, organizer.do(purge_preview.preview, target, db.path))
    purge_erasure.finish_due(db)

    holding = {path.parent for path in data.glob("*/*") if b"Secret" in path.read_bytes()}
    assert holding == ({edited.parent, viewed.parent} if typed else set())
    assert unrelated.exists()
    [notice] = organizer.do(state.notices)
    assert [path.parent.name in notice.text for path in (edited, viewed)] == [bool(typed)] * 2
    # An editor that is still open can save, and the next start takes that in.
    edited.write_text("Saved later")
    assert EditorFile.found_in(edited.parent).new_text() == "Saved later"
