import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailflare_services.authority import clients
from mailflare_services.model import clock
from mailflare_services.model.callers import Caller, Scope
from mailflare_services.model.errors import (
    Conflict,
    InvalidArgument,
    MailflareError,
    NotFound,
    PermissionDenied,
)
from mailflare_services.store import activity, idempotency, state
from mailflare_services.tools import registry
from mailflare_services.tools.registry import Effect, Result, all_tools
from mailflare_services.tools.schemas import input_schema, output_schema
from tests.support.agents import add_client, argument_names
from tests.support.store import client, make_mail, store_mail

WORK = client(accounts=["work"])
DRAFT = {"to": ["ana@example.org"], "subject": "Hi", "body": "Hello"}


@pytest.fixture
def use(workspace):
    return lambda name, caller=WORK, **args: workspace.toolbox.call(caller, name, args).data


@pytest.fixture
def instead_of_list_mailboxes(monkeypatch):
    """Puts a function of the call in a read tool's place, to test the dispatcher around it."""

    def install(function):
        tool = replace(all_tools()["list_mailboxes"], run=lambda c, _: function(c) or Result())
        monkeypatch.setitem(registry._declared, tool.name, tool)

    return install


def count(db, table):
    with db.read() as tx:
        return tx.value(f"SELECT count(*) FROM {table}")


def logged(db):
    with db.read() as tx:
        return activity.recent(tx, 1000)[::-1]


def refusal(use, name, *caller, **args):
    with pytest.raises(MailflareError) as caught:
        use(name, *caller, **args)
    return caught.value.code, str(caught.value)


def test_another_accounts_mail_is_not_found_exactly_like_mail_that_does_not_exist(db, use):
    foreign = store_mail(db, account="personal")
    values = {"body": "Hi", "destination": "archive", "read": True, "case": "a", "name": "a"}
    values |= {"to": ["ana@example.org"], "answer": "accept"}
    takers = [t for t in all_tools().values() if "email_id" in t.arguments.model_fields]

    for tool in takers:
        args = {name: values[name] for name in tool.arguments.model_fields if name in values}
        real = refusal(use, tool.name, email_id=foreign.id, **args)
        assert real[0] == "not_found", tool.name
        assert real == refusal(use, tool.name, email_id="maaaaaaaaaaa", **args)
    assert len(takers) >= 6
    assert refusal(use, "list_emails", account="personal") == refusal(
        use, "list_emails", account="nothing"
    )


def test_another_callers_drafts_and_requests_are_not_found(use):
    draft = use("draft_email", **DRAFT)
    named = {"draft_id": draft["draft_id"], "expected_revision": draft["revision"]}
    request = use("request_send", **named)
    other = client("other")

    assert use("list_drafts", other)["drafts"] == []
    for tool, args in (
        ("get_draft", {"draft_id": draft["draft_id"]}),
        ("update_draft", named),
        ("discard_draft", named),
        ("request_send", named),
        ("get_send_request", {"request_id": request["request_id"]}),
    ):
        assert refusal(use, tool, other, **args)[0] == "not_found"


def test_the_assistant_cannot_name_an_account(use):
    assistant = Caller("assistant", "assistant", frozenset(Scope), frozenset({"work"}))

    assert refusal(use, "list_emails", assistant, account="personal")[0] == "invalid_argument"


def test_clients_rest_after_a_restore(db, use):
    with db.write() as tx:
        state.put(tx, state.PAUSED, True)

    assert refusal(use, "list_emails")[0] == "permission_denied"


def test_the_same_key_returns_the_first_result_and_other_arguments_conflict(db, use):
    first = use("draft_email", **DRAFT, idempotency_key="k")

    assert use("draft_email", idempotency_key="k", cc=[], account="work", **DRAFT) == first
    with pytest.raises(Conflict):
        use("draft_email", **DRAFT | {"body": "Other"}, idempotency_key="k")
    assert count(db, "drafts") == 1
    assert (
        use("draft_email", client("other", accounts=["work"]), **DRAFT, idempotency_key="k")
        != first
    )


def test_retries_at_the_same_moment_make_one_draft(db, use):
    with ThreadPoolExecutor(6) as pool:
        tries = pool.map(lambda _: use("draft_email", **DRAFT, idempotency_key="k"), range(12))

        assert len({result["draft_id"] for result in tries}) == 1
    assert count(db, "drafts") == 1


def test_a_write_and_its_key_are_kept_together_or_not_at_all(db, use, monkeypatch):
    with pytest.raises(InvalidArgument):
        use("draft_email", **DRAFT | {"to": ["no address"]}, idempotency_key="k")
    with monkeypatch.context() as broken, pytest.raises(MailflareError):
        broken.setattr(idempotency, "keep", lambda *_: 1 / 0)
        use("draft_email", **DRAFT, idempotency_key="k")

    assert (count(db, "drafts"), count(db, "idempotency_keys")) == (0, 0)
    assert use("draft_email", **DRAFT, idempotency_key="k")["draft_id"]


def test_a_retried_move_that_was_applied_is_not_applied_again(workspace, db, use):
    config = workspace.home.config
    config.write_text(config.read_text().replace("name =", 'organize = "apply"\nname ='))
    workspace.reload()
    store_mail(db, folder="Archive")
    move = {"email_id": store_mail(db).id, "destination": "archive", "idempotency_key": 7}

    first = use("move_email", **move)

    assert first["status"] == "applied"
    assert use("move_email", **move) == first
    assert count(db, "changes") == 1


def test_a_key_is_forgotten_after_thirty_days(use, monkeypatch):
    first = use("draft_email", **DRAFT, idempotency_key="k")
    later = clock.now() + 31 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)

    assert use("draft_email", **DRAFT, idempotency_key="k") != first


def nested_lists(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "args,cause",
    [
        ({"query": "x" * 1_000_001}, "1,000,000 bytes"),
        ({"query": nested_lists(5000)}, "32 deep"),
        ({"query": "\ud800"}, "Unicode"),
        ({"query": "a", "limit": float("nan")}, "JSON values"),
        ({"query": "a", "limit": 51}, "limit"),
        ({"query": "a", "account": ["work"]}, "account"),
        ({"q": "a"}, "search_emails takes: fields, limit, cursor, query, folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_are_refused_with_their_cause(use, args, cause):
    with pytest.raises(InvalidArgument, match=cause):
        use("search_emails", **args)


def test_no_arguments_make_a_tool_fail_unexpectedly(workspace, db):
    email = store_mail(db)
    tools = [tool for tool in all_tools().values() if tool.effect != Effect.FETCHES]
    tools.remove(all_tools()["run_script"])
    text = st.text(max_size=20) | st.sampled_from(["", "\0", "a@b.org", "inbox", email.id])
    by_type = {
        "string": text,
        "integer": st.integers(0, 3) | st.sampled_from([-1, 2**63, 10**30]),
        "number": st.sampled_from([0, 0.01, -1, 1e30]),
        "boolean": st.booleans(),
        "array": st.lists(text, max_size=2),
        "object": st.just({}),
    }

    @given(st.data())
    def check(data):
        for tool in tools:
            schema = input_schema(tool, "assistant")
            fields = {name: by_type[field["type"]] for name, field in schema["properties"].items()}
            required = {name: fields.pop(name) for name in schema.get("required", ())}
            args = data.draw(st.fixed_dictionaries(required, optional=fields), tool.name)
            try:
                json.dumps(workspace.toolbox.call(WORK, tool.name, args).data)
            except MailflareError as error:
                assert error.code != "provider_unavailable", error.__cause__

    check()


def test_schemas_are_flat_and_only_clients_get_account_and_key():
    for tool in all_tools().values():
        for_client, for_assistant = (input_schema(tool, kind) for kind in ("client", "assistant"))
        assert not any(word in json.dumps(for_client) for word in ('"$ref"', '"anyOf"', '"$defs"'))
        assert '"$ref"' not in json.dumps(output_schema(tool))
        added = for_client["properties"].keys() - for_assistant["properties"].keys()
        assert added == ({"account", "idempotency_key"} if tool.effect.writes else {"account"})
        assert for_assistant["properties"].keys() == argument_names(tool)


def test_a_fault_in_a_tool_shows_no_detail_to_the_caller(use, instead_of_list_mailboxes):
    instead_of_list_mailboxes(lambda _: int("secret"))

    code, message = refusal(use, "list_mailboxes")

    assert code == "provider_unavailable" and "secret" not in message


def test_nested_calls_from_threads_stay_in_the_parents_account_and_are_logged_under_it(
    workspace, db, instead_of_list_mailboxes
):
    mine = [store_mail(db).id for _ in range(8)]
    foreign = store_mail(db, account="personal")

    def script(call):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda id: call.nested("get_email", {"email_id": id}), mine))
        for escape in ({}, {"account": "personal"}, {"account": None}):
            with pytest.raises(NotFound):
                call.nested("get_email", {"email_id": foreign.id, **escape})
        with pytest.raises(PermissionDenied):
            call.nested("draft_email", DRAFT)

    instead_of_list_mailboxes(script)
    outcome = workspace.toolbox.call(client(), "list_mailboxes", {"account": "work"})
    workspace.toolbox.close()

    assert outcome.quoted == set(mine)
    *inner, outer = logged(db)
    assert len(inner) == 12 and {entry.parent for entry in inner} == {outer.call}


def test_revoking_stops_a_script_that_is_already_running(db, use, instead_of_list_mailboxes):
    add_client(db)

    def script(call):
        with db.write() as tx:
            clients.revoke(tx, "agent")
        call.nested("list_emails", {})

    instead_of_list_mailboxes(script)

    assert refusal(use, "list_mailboxes")[0] == "permission_denied"


def test_the_log_holds_ids_and_outcomes_but_no_text(db, use):
    email = store_mail(db, make_mail("Secret subject", "Secret body"))

    use("get_email", email_id=email.id)
    draft = use("draft_reply", email_id=email.id, body="Secret answer")
    refusal(use, "get_email", email_id="Secret id")
    refusal(use, "Secret tool")

    assert [(e.caller, e.action, e.outcome) for e in logged(db)] == [
        ("client:agent", "get_email", "ok"),
        ("client:agent", "draft_reply", "ok"),
        ("client:agent", "get_email", "not_found"),
        ("client:agent", "unknown tool", "not_found"),
    ]
    assert logged(db)[0].quoted == (email.id,)
    assert logged(db)[1].ids == (email.id, draft["draft_id"])
    assert "Secret" not in repr(logged(db))


def test_a_read_does_not_wait_for_another_writer_and_is_logged_afterwards(db, use):
    email = store_mail(db)

    with closing(sqlite3.connect(db.path, isolation_level=None)) as syncer:
        syncer.execute("BEGIN IMMEDIATE")
        assert use("list_emails")["emails"][0]["id"] == email.id
        use("get_email", email_id=email.id)
        assert logged(db) == []
    use("draft_email", **DRAFT)

    assert [entry.action for entry in logged(db)][:2] == ["list_emails", "get_email"]


def test_old_entries_go_but_each_callers_last_stays(db, monkeypatch):
    old = clock.now() - 91 * clock.DAY
    with db.write() as tx:
        for caller, action, at in (
            ("client:gone", "first", old),
            ("client:gone", "last", old),
            ("assistant", "old", old),
            *(("assistant", str(number), None) for number in range(4)),
        ):
            activity.record(tx, caller, action, at=at)

    activity.prune(db)
    assert [entry.action for entry in logged(db)] == ["last", "0", "1", "2", "3"]

    monkeypatch.setattr(activity, "KEEP_ENTRIES", 2)
    activity.prune(db)
    assert [entry.action for entry in logged(db)] == ["last", "2", "3"]
