from dataclasses import replace

import pytest

from mailflare_services.cases import files
from mailflare_services.model.callers import PERSON, Consent, ConsentNeeded
from mailflare_services.model.errors import Conflict, InvalidArgument, NotFound
from mailflare_services.model.ids import new_id
from tests.support.store import client, make_mail, store_mail

AGENT = client(accounts=["work"])


@pytest.fixture
def call(workspace):
    return lambda tool, caller=AGENT, **fields: workspace.toolbox.call(caller, tool, fields).data


@pytest.fixture
def case_id(db, call):
    email = store_mail(db, make_mail("Boiler", message_id="<b@x>"))
    return call("file_in_case", case="Repairs", email_id=email.id)["case_id"]


def test_later_replies_join_the_case_even_when_their_threads_merge(db, call, case_id):
    store_mail(db, make_mail("Elsewhere", message_id="<e@x>"))
    store_mail(db, make_mail("Re: both", references=["<e@x>", "<b@x>"]))

    assert [email["subject"] for email in call("get_case", case_id=case_id)["emails"]] == [
        "Re: both"
    ]


def test_a_name_in_any_letter_case_means_the_same_case(db, call, case_id):
    assert call("file_in_case", case=" repairs", email_id=store_mail(db).id)["case_id"] == case_id
    assert [case["name"] for case in call("list_cases")["cases"]] == ["Repairs"]


def test_a_note_names_its_author(db, call, case_id):
    call("add_case_note", case_id=case_id, text="Plumber comes Monday")
    with db.write() as tx:
        files.add_note(tx, files.get(tx, case_id), PERSON, "He did not")

    notes = call("get_case", case_id=case_id)["notes"]
    assert [note["author"] for note in notes] == ["client:agent", "person"]


def test_an_edit_from_a_stale_version_is_a_conflict(call, case_id):
    stale = call("get_case", case_id=case_id)["version"]
    fresh = call("add_case_note", case_id=case_id, text="News")["version"]

    with pytest.raises(Conflict):
        call("update_case", case_id=case_id, expected_version=stale, status="closed")
    closed = call("update_case", case_id=case_id, expected_version=fresh, status="closed")
    assert closed["status"] == "closed"


def test_other_accounts_cases_and_other_callers_drafts_are_not_found(call, case_id):
    draft = call("draft_email", to=["ana@example.org"], subject="Hi", body="Hi")["draft_id"]
    call("file_in_case", case=case_id, draft_id=draft)
    other = client("other", accounts=["work"])

    assert call("get_case", case_id=case_id)["draft_ids"] == [draft]
    assert call("get_case", other, case_id=case_id)["draft_ids"] == []
    with pytest.raises(NotFound):
        call("file_in_case", other, case=case_id, draft_id=draft)
    with pytest.raises(NotFound):
        call("get_case", client(accounts=["personal"]), case_id=case_id)


def test_a_remote_model_needs_consent_for_each_note(call, case_id):
    remote = replace(AGENT, consent=Consent(derived=frozenset([case_id])))
    assert call("get_case", remote, case_id=case_id)["emails"][0]["snippet"] == ""

    call("add_case_note", case_id=case_id, text="Taken from a body")

    with pytest.raises(ConsentNeeded):
        call("get_case", remote, case_id=case_id)


def test_an_unknown_or_foreign_case_id_does_not_become_the_name_of_a_new_case(db, call, case_id):
    everywhere, mine = client("everywhere"), store_mail(db, account="personal").id

    for id in (case_id, new_id("cs")):
        with pytest.raises(NotFound):
            call("file_in_case", client(accounts=["personal"]), case=id, email_id=mine)
    with pytest.raises(InvalidArgument, match="one account"):
        call("file_in_case", everywhere, case=case_id, email_id=mine)
    assert [case["account"] for case in call("list_cases", everywhere)["cases"]] == ["work"]


def test_a_discarded_draft_cannot_be_filed(call, case_id):
    draft = call("draft_email", to=["ana@example.org"], subject="Hi", body="Hi")["draft_id"]
    call("discard_draft", draft_id=draft, expected_revision=1)

    with pytest.raises(NotFound):
        call("file_in_case", case=case_id, draft_id=draft)
