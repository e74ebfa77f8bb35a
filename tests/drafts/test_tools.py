from dataclasses import replace

import pytest

from mailflare_services.authority import approval, outbox
from mailflare_services.drafts import requests, revisions
from mailflare_services.drafts.editing import Editing
from mailflare_services.model import clock
from mailflare_services.model.callers import Caller, Consent, ConsentNeeded, Scope
from mailflare_services.model.errors import Conflict, InvalidArgument, NotFound, RateLimited
from tests.support.store import client, make_mail, store_mail
from tests.support.writing import (
    HANG_UP,
    approve_draft,
    deliver,
    open_drafts,
    outbox_items,
    outbox_states,
    stored,
    write_draft,
)

NEW = {"account": "work", "to": ["Ana <ana@example.org>"], "subject": "Hi", "body": "Words"}


def calling(workspace, caller=None):
    return lambda name, **args: workspace.toolbox.call(caller or client(), name, args).data


@pytest.fixture
def call(workspace):
    return calling(workspace)


@pytest.fixture
def first(call):
    """The arguments that name a new draft's first revision."""
    return {"draft_id": call("draft_email", **NEW)["draft_id"], "expected_revision": 1}


def status(call, request):
    return call("get_send_request", request_id=request["request_id"])["status"]


def test_a_draft_is_made_changed_listed_and_discarded(call, first):
    id = first["draft_id"]

    assert call("update_draft", **first, body="Better", cc="raj@example.org")["revision"] == 2

    draft = call("get_draft", draft_id=id)
    assert (draft["to"], draft["cc"]) == (NEW["to"], ["raj@example.org"])
    assert (draft["subject"], draft["body"], draft["from"]) == (
        "Hi",
        "Better",
        "Me <me@example.com>",
    )
    assert [draft["draft_id"] for draft in call("list_drafts")["drafts"]] == [id]
    with pytest.raises(Conflict, match="revision 2"):
        call("discard_draft", **first)
    assert call("discard_draft", draft_id=id, expected_revision=2) == {"status": "discarded"}
    assert call("list_drafts") == {"drafts": [], "next_cursor": None}


@pytest.mark.parametrize(
    "fields",
    [
        {"to": []},
        {"to": ["Ana"]},
        {"to": ["ana@example.org\r\neve@evil.example"]},
        {"bcc": [f"a{n}@example.org" for n in range(501)]},
        {"body": "x" * 200_001},
        {"attachments": ["notes.txt"]},
        {"from": "boss@example.com"},
    ],
)
def test_a_bad_draft_is_refused_and_nothing_is_stored(workspace, call, fields):
    with pytest.raises(InvalidArgument):
        call("draft_email", **NEW | fields)

    assert open_drafts(workspace) == []


@pytest.mark.parametrize("other", [client("other"), client(accounts=["personal"])])
def test_other_callers_drafts_and_requests_are_not_found(workspace, call, first, other):
    request, stranger = call("request_send", **first), calling(workspace, other)
    persons = {"draft_id": write_draft(workspace).id, "expected_revision": 1}

    assert stranger("list_drafts")["drafts"] == []
    for draft in (first, persons):
        for name in ("update_draft", "discard_draft", "request_send"):
            with pytest.raises(NotFound):
                stranger(name, **draft)
        with pytest.raises(NotFound):
            stranger("get_draft", draft_id=draft["draft_id"])
    with pytest.raises(NotFound):
        status(stranger, request)


def test_no_agent_overwrites_or_discards_what_the_person_edited(workspace, call, first):
    draft = stored(workspace, first["draft_id"])
    Editing.of(workspace.db, draft).save(replace(draft.content, body="My words"))

    for name, more in (("update_draft", {"body": "No"}), ("discard_draft", {})):
        with pytest.raises(Conflict, match="person has edited"):
            call(name, draft_id=draft.id, expected_revision=2, **more)
    assert call("get_draft", draft_id=draft.id)["body"] == "My words"


def test_a_frozen_draft_is_a_conflict_until_the_person_undoes(workspace, call, first):
    request = call("request_send", **first)
    approve_draft(workspace, first["draft_id"])

    assert status(call, request) == call("request_send", **first)["status"] == "queued"
    for name, more in (("update_draft", {"body": "No"}), ("discard_draft", {})):
        with pytest.raises(Conflict, match="outbox"):
            call(name, **first, **more)

    with workspace.db.write() as tx:
        outbox.take_back(tx, outbox_items(workspace)[0])
    assert status(call, request) == "cancelled"
    assert call("update_draft", **first, body="Now")["revision"] == 2


def test_asking_twice_gives_one_request_and_says_what_the_person_must_do(workspace, call, first):
    request = call("request_send", **first)

    assert call("request_send", **first) == request
    assert request["status"] == "pending_approval"
    assert "press v" in request["message"] and "ctrl+y" in request["message"]
    assert outbox_states(workspace) == []


def test_an_edit_makes_a_request_stale(workspace, call, first):
    request = call("request_send", **first)

    call("update_draft", **first, subject="Other")

    assert status(call, request) == "stale"
    with pytest.raises(Conflict):
        call("request_send", **first)
    with workspace.db.read() as tx:
        assert requests.waiting(tx) == []


def test_a_rejected_revision_cannot_be_asked_for_again(workspace, call, first):
    call("request_send", **first)

    approval.reject(workspace.db, stored(workspace, first["draft_id"]))

    assert call("request_send", **first)["status"] == "rejected"


def test_an_expired_request_leaves_its_draft_marked_and_can_be_renewed(call, first, later):
    request = call("request_send", **first)

    later(7 * clock.DAY + 1)

    assert status(call, request) == call("list_drafts")["drafts"][0]["send_status"] == "expired"
    assert call("request_send", **first)["request_id"] == request["request_id"]
    assert status(call, request) == "pending_approval"


def test_a_callers_requests_can_be_expired_at_once(workspace, call, first):
    request = call("request_send", **first)

    with workspace.db.write() as tx:
        requests.expire_for(tx, ["assistant"])
        assert len(requests.waiting(tx)) == 1
        requests.expire_for(tx, ["client:agent"])

    assert status(call, request) == "expired" and len(open_drafts(workspace)) == 1


@pytest.mark.parametrize(
    ("answer", "outcome"), [(None, "sent"), ("554 no", "failed"), (HANG_UP, "unknown")]
)
def test_a_request_reports_how_delivery_ended(moody_smtp, answer, outcome):
    workspace, call = moody_smtp.workspace, calling(moody_smtp.workspace)
    id = call("draft_email", **NEW)["draft_id"]
    request = call("request_send", draft_id=id, expected_revision=1)
    moody_smtp.faults["dot"] = answer

    approve_draft(workspace, id)
    deliver(workspace)

    assert status(call, request) == outcome


def test_a_flood_of_drafts_or_requests_is_limited(call, first, monkeypatch):
    monkeypatch.setattr(revisions, "MAX_AGENT_DRAFTS", 2)
    monkeypatch.setattr(requests, "MAX_WAITING", 1)
    second = call("draft_email", **NEW)["draft_id"]
    call("request_send", **first)

    with pytest.raises(RateLimited):
        call("draft_email", **NEW)
    with pytest.raises(RateLimited):
        call("request_send", draft_id=second, expected_revision=1)


def test_a_new_body_keeps_the_quote_and_threading(workspace, call):
    email = store_mail(workspace.db, make_mail(body="The question"))
    id = call("draft_reply", email_id=email.id, body="No")["draft_id"]

    call("update_draft", draft_id=id, expected_revision=1, body="Yes")

    content = stored(workspace, id).content
    assert content.text.startswith("Yes\n\nOn ") and content.text.endswith("> The question")
    assert content.in_reply_to == email.message_id


def test_drafting_a_reply_is_no_way_to_read_mail_without_the_read_scope(workspace):
    email = store_mail(workspace.db, make_mail(body="A secret"))
    call = calling(workspace, client(scopes=[Scope.DRAFT]))
    id = call("draft_reply", email_id=email.id, body="x")["draft_id"]
    assert "secret" not in str(call("get_draft", draft_id=id))

    draft = stored(workspace, id)
    inline = replace(draft.content, body=draft.content.text + "\nMine", quote="")
    Editing.of(workspace.db, draft).save(inline)

    assert "secret" not in str(call("get_draft", draft_id=id))


def test_a_remote_model_reads_a_draft_and_its_quote_only_with_consent(workspace):
    email = store_mail(workspace.db, make_mail(body="A secret"))

    def remote(name, emails=(), derived=(), **arguments):
        consent = Consent(frozenset(emails), frozenset(derived))
        caller = Caller("assistant", "assistant", frozenset(Scope), frozenset(["work"]), consent)
        return workspace.toolbox.call(caller, name, arguments)

    id = remote("draft_reply", email_id=email.id, body="Private").data["draft_id"]

    with pytest.raises(ConsentNeeded):
        remote("list_drafts")
    assert remote("list_drafts", derived=[id]).data["drafts"]
    with pytest.raises(ConsentNeeded):
        remote("get_draft", draft_id=id)
    assert "secret" not in str(remote("get_draft", derived=[id], draft_id=id).data)
    whole = remote("get_draft", [email.id], [id], draft_id=id)
    assert "secret" in whole.data["untrusted_quote"] and whole.quoted == {email.id}
