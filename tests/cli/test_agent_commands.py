import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from mailflare_services.drafts import requests
from mailflare_services.plans import queries as plans
from mailflare_services.store import clients
from mailflare_services.tools.registry import all_tools
from mailflare_tui import cli
from mailflare_tui.cli.tool_reference import reference
from mailflare_tui.runtime.agent_hosts import HOSTS, http_config, stdio_config
from tests.support.agents import argument_names, call
from tests.support.store import make_mail, run_cli, store_mail

DRAFT = {"account": "work", "to": ["ana@example.org"], "subject": "Hi", "body": "Hello"}


@pytest.fixture
def mailflare(workspace, monkeypatch, capfd):
    """The real entry point in this process, which spares each call an interpreter's start."""
    monkeypatch.setattr("mailflare_tui.runtime.logs.start_logging", lambda _: None)

    def run(*arguments):
        words = [json.dumps(word) if isinstance(word, dict) else word for word in arguments]
        monkeypatch.setattr(sys, "argv", ["mailflare", *words])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        out, err = capfd.readouterr()
        return SimpleNamespace(
            status=ending.value.code, out=out, err=err, json=lambda: json.loads(out)
        )

    return run


def test_a_tool_prints_its_json_and_a_failure_prints_its_code(db, mailflare):
    email = store_mail(db, make_mail("Café"))

    done = mailflare("tool", "get_email", {"email_id": email.id})

    assert (done.status, done.json()["subject"], done.err) == (0, "Café", "")
    for arguments, status, code in (
        (["get_email", {"email_id": "nothing"}], 1, "not_found"),
        (["get_email", {}], 1, "invalid_argument"),
        (["run_script", {"code": "1 / 0"}], 1, "invalid_argument"),
        (["get_email", "{'email_id': 1}"], 2, "invalid_argument"),
        (["get_email", "[]"], 2, "invalid_argument"),
        (["get_email", "[" * 100_000], 2, "invalid_argument"),
        (["approve"], 2, "not_found"),
        (["list_mailboxes", "--client", "nobody"], 2, "permission_denied"),
    ):
        failed = mailflare("tool", *arguments)
        assert (failed.status, failed.json()["error"]["code"]) == (status, code)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_arguments_come_from_standard_input_as_editors_save_them(
    db, mailflare, monkeypatch, encoding
):
    import io

    store_mail(db, make_mail("東京"))
    saved = '\r\n{\r\n "query": "東京"\r\n}\r\n'.encode(encoding)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(saved)))

    assert len(mailflare("tool", "search_emails", "-").json()["emails"]) == 1


def test_the_list_the_help_and_the_skill_come_from_the_registry(mailflare):
    listed = [line.split("\t")[0] for line in mailflare("tool", "--list").out.splitlines()]
    skill = mailflare("skill").out

    assert listed == list(all_tools())
    for tool in all_tools().values():
        help = mailflare("tool", tool.name, "--help").out
        assert all(f"  {name} (" in help for name in argument_names(tool))
        assert f"`{tool.name}`" in skill
    assert skill.startswith("---\nname: mailflare\ndescription: ")
    assert "| `request_send` | An explicit request to send" in skill
    assert "--list" in mailflare("tool", "--help").out


def test_the_tool_reference_is_not_stale():
    page = Path(__file__).parents[2] / "docs" / "tools.md"

    assert page.read_text(encoding="utf-8") == reference() + "\n", "Run `make docs`."


def test_a_token_is_the_last_line_and_is_stored_only_as_a_hash(workspace, db, mailflare):
    added = mailflare("clients", "add", "coder", "--scopes", "read,draft", "--accounts", "work")
    token = added.out.splitlines()[-1]

    with db.read() as tx:
        assert clients.with_token(tx, token).name == "coder"
    files = [path for path in workspace.home.data.iterdir() if path.is_file()]
    # Read by another process: closing the store's file here would drop SQLite's locks on it.
    assert subprocess.run(["grep", "-qF", token, *files]).returncode == 1
    assert (
        mailflare("clients", "list").out.splitlines()[0]
        == "coder\tread, draft\twork\tnever\tactive"
    )
    mailflare("tool", "list_emails", "--client", "Coder")
    assert mailflare("clients", "list", "--json").json()["clients"][0]["last_used"]
    assert "request_send" not in mailflare("tool", "--list", "--client", "coder").out


@pytest.mark.parametrize(
    "typed", ["Read, REQUEST_SEND", "request-send;read,", " read request-send"]
)
def test_scopes_and_accounts_are_read_as_people_type_them(mailflare, typed):
    mailflare("clients", "add", "a", "--scopes", typed, "--accounts", "Personal; me@example.com,")

    made = mailflare("clients", "list", "--json").json()["clients"][0]
    assert (made["scopes"], made["accounts"]) == (["read", "request-send"], ["personal", "work"])


@pytest.mark.parametrize(
    "arguments,status,cause",
    [
        (["add", "b", "--scopes", "send"], 2, "no scope 'send'"),
        (["add", "b", "--scopes", ""], 2, "at least one scope"),
        (["add", "b", "--scopes", "read", "--accounts", "wrok"], 2, "work, personal"),
        (["add", "b", "--scopes", "read", "--accounts", ""], 2, "at least one account"),
        (["add", "b c", "--scopes", "read"], 2, "name"),
        (["add", "A", "--scopes", "draft"], 1, "already a client a"),
        (["edit", "a"], 2, "--scopes"),
        (["revoke", "b"], 1, "no client 'b'"),
    ],
)
def test_a_wrong_client_command_names_its_cause_and_changes_nothing(
    mailflare, arguments, status, cause
):
    mailflare("clients", "add", "a", "--scopes", "read")
    before = mailflare("clients", "list").out

    failed = mailflare("clients", *arguments)

    assert (failed.status, failed.out) == (status, "") and cause in failed.err
    assert mailflare("clients", "list").out == before


def test_a_revoked_default_stays_revoked_until_it_is_added_again(mailflare):
    assert mailflare("clients", "revoke", "default").status == 0

    for _ in range(2):
        refused = mailflare("tool", "list_mailboxes")
        assert (refused.status, refused.json()["error"]["code"]) == (1, "permission_denied")
    assert mailflare("clients", "edit", "default", "--scopes", "read").status == 1
    assert mailflare("clients", "token", "default").status == 1

    mailflare("clients", "add", "Default", "--scopes", "read", "--accounts", "work")
    assert len(mailflare("tool", "list_mailboxes").json()["mailboxes"]) == 1
    assert mailflare("tool", "draft_email", DRAFT).json()["error"]["code"] == "permission_denied"

    mailflare("clients", "edit", "default", "--accounts", "all")
    assert len(mailflare("tool", "list_mailboxes").json()["mailboxes"]) == 2


def test_status_counts_what_waits_and_revoking_ends_the_wait(db, mailflare):
    email = store_mail(db)
    draft = mailflare("tool", "draft_email", DRAFT).json()
    named = {"draft_id": draft["draft_id"], "expected_revision": draft["revision"]}
    mailflare("tool", "request_send", named)
    mailflare("tool", "mark_email_read", {"email_id": email.id})

    status = mailflare("status", "--json").json()
    assert (status["reviews"], status["accounts"][0]["unread"]) == (2, 1)
    assert "2 reviews waiting" in mailflare("status").out

    mailflare("clients", "revoke", "default")
    with db.read() as tx:
        assert (requests.waiting(tx), plans.waiting(tx)) == ([], [])
        assert tx.value("SELECT count(*) FROM draft_states WHERE state = 'open'") == 1


def test_search_and_show_need_no_client_and_have_no_page_limit(db, mailflare):
    long = "\n".join(f"Line {number}" for number in range(2000))
    email = store_mail(db, make_mail("Report", long, message_id="<r@x>"))
    for _ in range(51):
        store_mail(db, make_mail("Re: Report", "Thanks", references=["<r@x>"]))
    mailflare("clients", "revoke", "default")

    assert len(mailflare("search", "report", "--limit", "60", "--json").json()["emails"]) == 52
    assert mailflare("search", "report", "-thanks").out.split("\t")[0] == email.id
    assert "raise --limit" in mailflare("search", "report").err
    assert mailflare("search", "report", "--account", "personal").out == ""
    assert mailflare("search", "report", "--jsno").status == 2
    shown = mailflare("show", email.id).out
    assert "Subject: Report" in shown and long in shown
    assert len(mailflare("show", email.id, "--thread", "--json").json()["emails"]) == 52
    assert mailflare("show", "nothing").status == 1


def test_on_a_terminal_search_is_a_table_in_which_mail_stays_text(db, mailflare, monkeypatch):
    store_mail(db, make_mail("[bold]Hi[/x] =?utf-8?q?=1B]0;owned=07?="))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    heading, row = mailflare("search").out.splitlines()

    assert "Subject" in heading and "[bold]Hi[/x]" in row and "\x1b]" not in row


@pytest.mark.parametrize(
    "typed,offered",
    [
        ("tool get_th", "get_thread"),
        ("clients revoke de", "default"),
        ("search --account wo", "work"),
    ],
)
def test_the_shell_completes_tools_clients_and_accounts(mailflare, monkeypatch, typed, offered):
    monkeypatch.setenv("_MAILFLARE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"mailflare {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))

    assert mailflare().out.split() == [offered]


async def test_the_printed_configuration_starts_a_working_server_from_anywhere(mailflare, tmp_path):
    from mcp import Client, StdioServerParameters

    mailflare("clients", "add", "coder", "--scopes", "read", "--accounts", "work")
    entry = mailflare("mcp", "--print-config", "--client", "coder").json()["mcpServers"][
        "mailflare"
    ]
    (tmp_path / "typer.py").write_text("raise SystemExit('imported from the working folder')")

    async with Client(StdioServerParameters(**entry, cwd=tmp_path)) as session:
        assert [m["account"] for m in (await call(session, "list_mailboxes"))["mailboxes"]] == [
            "work"
        ]
    assert mailflare("mcp", "--client", "nobody").status == 2


def test_each_host_gets_its_own_spelling(home):
    hosts = {host.name: host for host in HOSTS}
    url, bearer = "http://127.0.0.1:9/mcp", {"Authorization": "Bearer t"}

    def http(name):
        return http_config(hosts[name], 9, "t")

    assert tomllib.loads(http("Codex")) == {
        "mcp_servers": {"mailflare": {"url": url, "http_headers": bearer}}
    }
    assert json.loads(http("Gemini CLI"))["mcpServers"]["mailflare"]["httpUrl"] == url
    assert json.loads(http("VS Code")) == {
        "servers": {"mailflare": {"type": "http", "url": url, "headers": bearer}}
    }
    assert shlex.split(http("Claude Code"))[-3:] == [url, "--header", "Authorization: Bearer t"]
    words = shlex.split(stdio_config(hosts["Claude Code"], home, "a"))
    assert words[words.index("--") - 3 : words.index("--")] == ["--transport", "stdio", "mailflare"]


HEADLESS = """
import contextlib, json, sys
from mailflare_tui.cli import main
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as ending:
        assert not ending.code, sys.argv
unwanted = {"textual", "mcp", "alembic", "imapclient", "aiosmtplib", "openai", "ollama"}
assert not unwanted & sys.modules.keys(), unwanted & sys.modules.keys()
"""


def test_headless_commands_import_no_textual(workspace, db):
    email = store_mail(db)
    commands = [
        ["--help"],
        ["tool", "get_email", json.dumps({"email_id": email.id})],
        ["search", "words"],
        ["show", email.id],
        ["status"],
        ["clients", "list"],
        ["skill"],
        ["mcp", "--print-config"],
    ]

    subprocess.run([sys.executable, "-c", HEADLESS, json.dumps(commands)], check=True)


def test_json_is_utf8_whatever_the_locale(workspace, db, monkeypatch):
    store_mail(db, make_mail("東京"))
    monkeypatch.setitem(os.environ, "PYTHONIOENCODING", "ascii")

    done = run_cli(workspace.home, "search", "--json", encoding="utf-8")

    assert json.loads(done.stdout)["emails"][0]["subject"] == "東京"
