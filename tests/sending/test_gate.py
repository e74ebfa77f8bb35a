from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from sqlite3 import IntegrityError

import pytest

from mailflare_services.authority import approval, outbox_retention
from mailflare_services.drafts import blobs, revisions
from mailflare_services.model import clock
from mailflare_services.model.callers import PERSON
from mailflare_services.model.errors import Conflict, InvalidArgument, PermissionDenied
from mailflare_services.model.mail import Address
from mailflare_services.sending import sent_copies
from mailflare_services.tools.connection import restricted
from tests.support.store import client
from tests.support.writing import (
    approve_draft,
    deliver,
    outbox_states,
    snapshot_of,
    stored,
    write_draft,
)


def test_approving_twice_queues_once(workspace):
    snapshot = snapshot_of(workspace, write_draft(workspace).id)

    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(approval.approve, workspace.db, snapshot, 0) for _ in range(4)]

    assert [type(attempt.exception()) for attempt in tries].count(Conflict) == 3
    assert outbox_states(workspace) == ["queued"]


def test_an_edit_voids_a_review(workspace):
    draft = write_draft(workspace)
    snapshot = snapshot_of(workspace, draft.id)
    with workspace.db.write() as tx:
        revisions.revise(tx, draft.id, 1, PERSON, replace(draft.content, body="Other words"))

    with pytest.raises(Conflict, match="changed"):
        approval.approve(workspace.db, snapshot, 0)
    assert outbox_states(workspace) == []


def test_a_review_lasts_fifteen_minutes(workspace, later):
    snapshot = snapshot_of(workspace, write_draft(workspace).id)
    later(15 * clock.MINUTE + 1)

    with pytest.raises(Conflict, match="15 minutes"):
        approval.approve(workspace.db, snapshot, 0)


@pytest.mark.parametrize(
    "change", [{"raw": b"other"}, {"recipients": ("eve@example.org",)}, {"send_at": 2e9}]
)
def test_approval_binds_bytes_envelope_and_time(workspace, change):
    snapshot = snapshot_of(workspace, write_draft(workspace).id)

    with pytest.raises(Conflict):
        approval.approve(workspace.db, replace(snapshot, **change), 0)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"to": ""}, "no recipient"),
        ({"to": "ana@"}, "not a mail address"),
        ({"sender": Address("", "boss@example.com")}, "not an address of the account"),
        ({"to": ",".join(f"a{n}@example.org" for n in range(501))}, "500 recipients"),
    ],
)
def test_mail_that_cannot_be_sent_is_not_offered_for_approval(workspace, fields, problem):
    with pytest.raises(InvalidArgument, match=problem):
        snapshot_of(workspace, write_draft(workspace, **fields).id)


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO revisions SELECT draft, 2, 'person', 0, content FROM revisions",
        "UPDATE revisions SET content = '{}'",
        "DELETE FROM revisions",
        "UPDATE drafts SET discarded = 1",
        "DELETE FROM drafts",
        "UPDATE approvals SET raw = x'00'",
        "DELETE FROM approvals",
        "UPDATE outbox SET due = 0",
        "UPDATE outbox SET live = 0",
        "UPDATE outbox SET state = 'sent'",
    ],
)
def test_the_store_itself_keeps_approved_mail_from_changing(workspace, sql):
    approve_draft(workspace, write_draft(workspace).id)

    with pytest.raises(IntegrityError), workspace.db.write() as tx:
        tx.run(sql)


def test_the_store_itself_never_requeues_unknown_mail(workspace):
    approve_draft(workspace, write_draft(workspace).id)
    with workspace.db.write() as tx:
        tx.run("UPDATE outbox SET state = 'unknown'")

    with pytest.raises(IntegrityError, match="new approval"), workspace.db.write() as tx:
        tx.run("UPDATE outbox SET state = 'queued'")


def test_the_store_itself_keeps_agents_off_what_the_person_edited(workspace):
    write_draft(workspace)

    with pytest.raises(IntegrityError, match="person edited"), workspace.db.write() as tx:
        tx.run("INSERT INTO revisions SELECT draft, 2, 'assistant', 0, content FROM revisions")


@pytest.mark.parametrize("table", ["approvals", "outbox", "changes", "draft_mirrors"])
@pytest.mark.parametrize(
    "sql", ["INSERT INTO {0} SELECT * FROM {0}", "UPDATE {0} SET rowid = rowid", "DELETE FROM {0}"]
)
def test_a_tools_connection_cannot_write_an_approval_an_outbox_row_or_a_change(db, table, sql):
    tools = restricted(db.path)

    with pytest.raises(PermissionDenied), tools.write() as tx:
        tx.run(sql.format(table))
    tools.close()


def test_approving_through_a_tools_connection_is_refused(workspace):
    snapshot = snapshot_of(workspace, write_draft(workspace).id)
    tools = restricted(workspace.db.path)

    with pytest.raises(PermissionDenied):
        approval.approve(tools, snapshot, 0)

    tools.close()
    assert outbox_states(workspace) == []


def test_approvals_and_rejections_are_logged_without_text(workspace):
    good, bad = (write_draft(workspace, author="client:agent") for _ in range(2))
    workspace.toolbox.call(client(), "request_send", {"draft_id": bad.id, "expected_revision": 1})

    approve_draft(workspace, good.id)
    approval.reject(workspace.db, bad)

    with workspace.db.read() as tx:
        approved, rejected = tx.all("SELECT * FROM activity WHERE caller = 'person' ORDER BY id")
    assert approved.action == "approve send" and good.id in approved.ids
    assert rejected.action == "reject send" and bad.id in rejected.ids
    assert "Hello" not in repr([approved, rejected])


def test_finished_mail_is_forgotten_after_a_month_and_nothing_else(live, later):
    with live.db.write() as tx:
        files = [blobs.keep(tx, "a.txt", "text/plain", data) for data in (b"gone", b"kept")]
    sent, kept = (write_draft(live, attachments=(file,)) for file in files)
    unfiled, waiting = write_draft(live), write_draft(live)
    approve_draft(live, sent.id), approve_draft(live, unfiled.id)
    deliver(live)
    approve_draft(live, waiting.id)
    with live.db.write() as tx:
        sent_copies.mark_filed(tx, sent_copies.unfiled_ids(tx, "work")[0])

    outbox_retention.tidy(live.db)
    assert stored(live, sent.id)
    later(31 * clock.DAY)
    outbox_retention.tidy(live.db)

    assert [bool(stored(live, d.id)) for d in (sent, kept, unfiled, waiting)] == [0, 1, 1, 1]
    with live.db.read() as tx:
        assert tx.column("SELECT data FROM blobs") == [b"kept"]
