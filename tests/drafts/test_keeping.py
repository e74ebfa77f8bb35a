"""Saving the person's work, and mirroring it."""

from dataclasses import replace

import pytest

from mailflare_services.authority import outbox
from mailflare_services.drafts import forwarding, mirror, revisions
from mailflare_services.drafts.editing import Editing
from mailflare_services.model.callers import PERSON
from mailflare_services.model.drafts import DraftAttachment
from mailflare_services.model.errors import StoreError
from tests.support.store import make_mail, store_mail
from tests.support.writing import (
    approve_draft,
    open_drafts,
    outbox_items,
    read_mail,
    stored,
    write_draft,
)


def worded(draft, body):
    return replace(draft.content, body=body)


def pending(workspace):
    with workspace.db.read() as tx:
        due = mirror.due(tx, workspace.settings.accounts["work"])
        return [task for id in due if (task := mirror.task(tx, id))]


def mirrored(workspace, email_id):
    [task] = pending(workspace)
    with workspace.db.write() as tx:
        mirror.record(tx, task.draft_id, task.revision, email_id)
    assert pending(workspace) == []
    return task


def test_a_full_disk_is_a_clear_error_that_loses_no_draft(workspace):
    draft = write_draft(workspace)
    editing, long = Editing.of(workspace.db, draft), worded(draft, "words " * 50_000)
    with workspace.db.read() as tx:
        tx.value("PRAGMA max_page_count = 1")

    with pytest.raises(StoreError, match="is full"):
        editing.save(long)

    assert stored(workspace, draft.id) == draft
    with workspace.db.read() as tx:
        tx.value("PRAGMA max_page_count = 1000000")
    editing.save(long)
    assert stored(workspace, draft.id).content == long


def test_the_person_outranks_an_agent_that_wrote_meanwhile(workspace):
    draft = write_draft(workspace, author="assistant")
    editing = Editing.of(workspace.db, draft)
    with workspace.db.write() as tx:
        revisions.revise(tx, draft.id, 1, "assistant", worded(draft, "The agent's"))

    editing.save(draft.content)
    assert not stored(workspace, draft.id).person_edited
    editing.save(worded(draft, "Mine"))

    assert [draft.content.body for draft in open_drafts(workspace)] == ["Mine"]


def test_two_windows_on_one_draft_keep_both_texts(workspace):
    draft = write_draft(workspace)
    first, second = Editing.of(workspace.db, draft), Editing.of(workspace.db, draft)

    assert not first.save(worded(draft, "One"))
    assert second.save(worded(draft, "Two"))

    assert {draft.content.body for draft in open_drafts(workspace)} == {"One", "Two"}


def test_an_agents_draft_is_mirrored_only_once_the_person_has_edited_it(workspace, later):
    draft = write_draft(workspace, "ana@example.org, half@", bcc="raj@example.org", author="job")
    assert pending(workspace) == []

    Editing.of(workspace.db, draft).save(worded(draft, "Mine"), typing=True)
    assert pending(workspace) == []
    later(revisions.TYPING_PAUSE)

    assert pending(workspace) == pending(workspace)
    copy = read_mail(mirrored(workspace, "m1").raw)
    assert (copy["To"], copy["Bcc"]) == ("ana@example.org", "raj@example.org")
    assert copy.get_content().strip() == "Mine"


def test_a_draft_whose_attachment_is_gone_does_not_stop_the_mirror(workspace):
    write_draft(workspace, attachments=(DraftAttachment("a.pdf", "application/pdf", 1, "gone"),))
    whole = write_draft(workspace)

    assert [task.draft_id for task in pending(workspace)] == [whole.id]


def test_the_copy_follows_edits_approval_undo_and_discarding(workspace):
    draft = write_draft(workspace)
    mirrored(workspace, "m1")

    Editing.of(workspace.db, draft).save(worded(draft, "Newer"))
    assert mirrored(workspace, "m2").replaces == "m1"

    approve_draft(workspace, draft.id)
    task = mirrored(workspace, None)
    assert (task.raw, task.replaces) == (None, "m2")

    with workspace.db.write() as tx:
        outbox.take_back(tx, outbox_items(workspace)[0])
    assert b"Newer" in mirrored(workspace, "m3").raw

    with workspace.db.write() as tx:
        revisions.discard(tx, draft.id, 2, PERSON)
    assert mirrored(workspace, None).replaces == "m3"


def test_a_draft_begun_elsewhere_is_continued_and_then_replaced(workspace):
    original = store_mail(workspace.db, make_mail(message_id="<1@x>"))
    begun = make_mail(
        "Re: Hello",
        "Half a thought",
        sender="me@example.com",
        to="ana@example.org",
        references=["<1@x>"],
        headers={"Bcc": "raj@example.org"},
        attachments=[("a.pdf", "application/pdf", b"1")],
    )
    email = store_mail(workspace.db, begun, folder="Drafts")

    with workspace.db.write() as tx:
        draft = forwarding.take_over(tx, workspace.settings.accounts["work"], email)

    content = draft.content
    assert (content.body.strip(), content.in_reply_to) == ("Half a thought", "<1@x>")
    assert len(content.recipients) == 2 and len(content.attachments) == 1
    assert draft.about == original.id and pending(workspace) == []
    Editing.of(workspace.db, draft).save(worded(draft, "A whole one"))
    assert mirrored(workspace, "m2").replaces == email.id
