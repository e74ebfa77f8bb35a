"""The official Python client against the real server, over both transports."""

import json
import subprocess
import sys

import pytest
from mcp import MCPError

from mailflare_services.authority import clients
from mailflare_services.drafts import revisions
from mailflare_services.model import clock
from mailflare_services.model.callers import Scope
from mailflare_services.store import activity
from mailflare_services.tools.registry import all_tools
from tests.support.agents import add_client, call, over_http, over_stdio
from tests.support.store import make_mail, store_mail

PUBLIC_TOOLS = {
    Scope.READ: "list_mailboxes list_emails search_emails get_email get_thread count_emails"
    " check_mail run_script",
    Scope.DRAFT: "draft_email draft_reply list_drafts get_draft update_draft discard_draft",
    Scope.ORGANIZE: "mark_email_read move_email save_flow remember recall",
    Scope.REQUEST_SEND: "request_send get_send_request",
}


@pytest.fixture(params=["stdio", "http"])
def connect(request, workspace):
    """Connects as the client `agent`, which has every scope on the account work."""
    token = add_client(workspace.db, accounts=["work"])
    if request.param == "stdio":
        return lambda **options: over_stdio(workspace.home, "--client", "agent", **options)
    port = request.getfixturevalue("mcp_http").port
    return lambda **options: over_http(port, token, **options)


@pytest.fixture
def http(db, mcp_http):
    def connected(name="agent", scopes=tuple(Scope)):
        return over_http(mcp_http.port, add_client(db, name, scopes, ["work"]))

    return connected


def test_the_public_tools_have_their_promised_scopes():
    for scope, names in PUBLIC_TOOLS.items():
        assert {all_tools()[name].scope for name in names.split()} == {scope}


async def test_every_tool_against_every_scope(db, connect):
    async with connect() as session:
        for scope in Scope:
            with db.write() as tx:
                clients.edit(tx, "agent", [scope], ["work"])
            listed = (await session.list_tools()).tools
            assert [t.name for t in listed] == [
                tool.name for tool in all_tools().values() if tool.scope in (scope, None)
            ]
            for tool in all_tools().values():
                # Arguments are checked after the scope, so this tells the two apart for any tool.
                code = (await call(session, tool.name, no_such_argument=1))["error"]["code"]
                allowed = tool.scope in (scope, None)
                wanted = "invalid_argument" if allowed else "permission_denied"
                assert code == wanted, (scope, tool.name)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_read_draft_request_and_wait(db, connect, mode):
    email = store_mail(db, make_mail("Réunion 東京", "Can you come?"))

    async with connect(mode=mode) as session:
        assert "request_send" in session.instructions
        [found] = (await call(session, "search_emails", query="reunion"))["emails"]
        assert "Can you come?" in (await call(session, "get_email", email_id=found["id"]))["body"]
        draft = await call(session, "draft_reply", email_id=email.id, body="Yes.")
        named = {"draft_id": draft["draft_id"], "expected_revision": draft["revision"]}
        request = await call(session, "request_send", **named)
        again = await call(session, "request_send", **named)
        status = await call(session, "get_send_request", request_id=request["request_id"])
        with pytest.raises(MCPError) as unknown:
            await call(session, "send_email")

    assert again["request_id"] == request["request_id"]
    assert status["status"] == "pending_approval" and "press v" in request["message"]
    assert (unknown.value.code, unknown.value.data["error"]["code"]) == (-32602, "not_found")
    with db.read() as tx:
        assert tx.value("SELECT count(*) FROM outbox") == 0


async def test_revoking_bites_on_an_open_connection(workspace, db):
    async with over_stdio(workspace.home) as session:
        assert len((await call(session, "list_mailboxes"))["mailboxes"]) == 2

        with db.write() as tx:
            clients.edit(tx, "default", list(Scope), ["personal"])
        assert len((await call(session, "list_mailboxes"))["mailboxes"]) == 1

        with db.write() as tx:
            clients.revoke(tx, "default")
        assert (await call(session, "list_mailboxes"))["error"]["code"] == "permission_denied"
        assert (await session.list_tools()).tools == []
        assert (await session.list_prompts()).prompts == []
        assert (await session.list_resources()).resources == []


async def test_tools_are_described_with_valid_schemas_and_honest_hints(http):
    from jsonschema import Draft202012Validator

    async with http() as session:
        tools = {tool.name: tool for tool in (await session.list_tools()).tools}

    for name, tool in tools.items():
        assert tool.title and 10 < len(tool.description) < 700, name
        Draft202012Validator.check_schema(tool.input_schema)
        Draft202012Validator.check_schema(tool.output_schema)
    hints = {
        n: (t.annotations.read_only_hint, t.annotations.destructive_hint) for n, t in tools.items()
    }
    assert hints["get_email"] == (True, False)
    assert hints["draft_email"] == hints["request_send"] == (False, False)
    assert hints["discard_draft"] == hints["update_draft"] == hints["move_email"] == (False, True)


async def test_threads_are_resources_under_the_same_checks(db, http):
    from mcp import MCPError

    store_mail(db, make_mail("Plan", "First", message_id="<a@x>"))
    store_mail(db, make_mail("Re: Plan", "Second", references=["<a@x>"]))
    foreign = store_mail(db, account="personal")

    async with http() as session:
        [template] = (await session.list_resource_templates()).resource_templates
        [resource] = (await session.list_resources()).resources
        with db.read() as tx:
            assert activity.recent(tx, 1)[0].quoted == ()
        thread = json.loads((await session.read_resource(resource.uri)).contents[0].text)
        for uri in (template.uri_template.format(email_id=foreign.id), "file:///etc/hostname"):
            with pytest.raises(MCPError):
                await session.read_resource(uri)
    async with http("writer", [Scope.DRAFT]) as session:
        assert (await session.list_resources()).resources == []
        with pytest.raises(MCPError, match="scope read"):
            await session.read_resource(resource.uri)

    assert [email["body"].strip() for email in thread["emails"]] == ["First", "Second"]
    assert thread["untrusted"]


async def test_prompts_follow_the_scopes(http):
    from mcp import MCPError

    async with http() as session:
        assert [p.name for p in (await session.list_prompts()).prompts] == ["triage", "reply"]
        reply = await session.get_prompt("reply", {"email_id": "m1", "guidance": "Decline."})
        assert all(
            word in reply.messages[0].content.text for word in ("m1", "Decline.", "request_send")
        )
        with pytest.raises(MCPError, match="email_id"):
            await session.get_prompt("reply")
    async with http("reader", [Scope.READ]) as session:
        assert "list_emails" in (await session.get_prompt("triage")).messages[0].content.text
        with pytest.raises(MCPError, match="no prompt"):
            await session.get_prompt("reply", {"email_id": "m1"})


async def test_an_expired_request_leaves_its_draft_marked(db, http, monkeypatch):
    async with http() as session:
        draft = await call(session, "draft_email", to=["a@example.org"], subject="Hi", body="Hi")
        named = {"draft_id": draft["draft_id"], "expected_revision": draft["revision"]}
        await call(session, "request_send", **named)
        later = clock.now() + 8 * clock.DAY
        monkeypatch.setattr(clock, "now", lambda: later)

        [listed] = (await call(session, "list_drafts"))["drafts"]

    assert listed["send_status"] == "expired"
    with db.read() as tx:
        assert [stored.id for stored in revisions.listing(tx, ["work"])] == [draft["draft_id"]]


async def test_without_the_app_check_mail_fetches_and_marks_nothing_read(live, imap_server):
    imap_server.append(make_mail("First"))

    async with over_stdio(live.home) as session:
        await call(session, "check_mail")
        imap_server.append(make_mail("Second"))
        checked = await call(session, "check_mail")
        listed = (await call(session, "list_emails"))["emails"]
        await call(session, "get_email", email_id=listed[0]["id"])

    assert checked["new"] == 1
    assert [email["subject"] for email in listed] == ["Second", "First"]
    assert [held.flags for held in imap_server.messages()] == [frozenset(), frozenset()]


NOISY = """
import os, sys
from mailflare_services.tools.toolbox import Toolbox
from mailflare_tui.cli import main
real = Toolbox.call
def noisy(*arguments):
    print("stray print"); os.write(1, b"stray write\\n")
    return real(*arguments)
Toolbox.call = noisy
sys.argv[1:] = ["mcp"]
try:
    main()
finally:
    assert "textual" not in sys.modules
"""


def test_stdout_carries_protocol_alone_and_every_piped_request_is_answered(workspace):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }

    def line(**message):
        return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"

    piped = [
        line(id=1, method="initialize", params=hello),
        line(method="notifications/initialized"),
        b"not json\n\xff\n[]\n",
        line(id=2, method="tools/call", params={"name": "list_mailboxes"}),
    ]

    server = subprocess.run(
        [sys.executable, "-c", NOISY], input=b"".join(piped), capture_output=True, check=True
    )

    answers = [json.loads(answer) for answer in server.stdout.splitlines()]
    assert {answer["jsonrpc"] for answer in answers} == {"2.0"}
    assert len(answers[-1]["result"]["structuredContent"]["mailboxes"]) == 2
    assert b"stray print" in server.stderr and b"stray write" in server.stderr
