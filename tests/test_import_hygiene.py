"""import-linter checks what the source says; these check what a fresh interpreter loads."""

import subprocess
import sys

from mailflare_services.authority.clients import for_use
from tests.support.store import store_mail

HEAVY = {
    "alembic",
    "aiosmtplib",
    "imapclient",
    "mcp",
    "ollama",
    "openai",
    "html2text",
    "typer",
    "sqlalchemy",
}


def loaded_by(code):
    listing = f"{code}\nimport sys\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())


def test_the_app_starts_without_the_heavy_libraries():
    assert loaded_by("import mailflare_tui.launch, mailflare_tui.app") & HEAVY == set()


def test_the_first_list_waits_for_neither_search_nor_the_mail_parser():
    late = {"mailflare_services.search.exact", "mailflare_services.mime.read.parse", "pygments"}
    assert loaded_by("import mailflare_tui.launch, mailflare_tui.app") & late == set()


def test_search_status_and_a_first_tool_call_load_only_what_they_use(workspace, db):
    store_mail(db)
    commands = [["search", "--json", "words"], ["status"], ["tool", "list_mailboxes"]]
    code = f"""
import os, sys
from mailflare_tui.cli import main
os.environ["MAILFLARE_HOME"] = {str(workspace.home.data)!r}
for sys.argv[1:] in {commands!r}:
    try:
        main()
    except SystemExit as ending:
        assert not ending.code
"""
    for_use(db, "default")
    unwanted = {
        "sqlalchemy",
        "rich",
        "mailflare_services.mime.read.parse",
        "mailflare_services.search.passages",
        "mailflare_services.tools.families.drafts",
    }
    assert loaded_by(code) & unwanted == set()


def test_the_mcp_sdk_builds_its_models_at_their_first_use_and_others_as_before():
    loaded_by(
        """
from pydantic import BaseModel
from mailflare_mcp.loading import import_sdk
import_sdk()
class Later(BaseModel): ...
assert Later.__pydantic_complete__
from mcp.shared.auth import OAuthToken
assert not OAuthToken.__pydantic_complete__
assert OAuthToken(access_token="a").access_token == "a"
"""
    )


def test_tools_load_neither_a_screen_nor_a_way_to_the_servers():
    loaded = loaded_by("from mailflare_services.tools.registry import all_tools; all_tools()")
    assert loaded & {"textual", "aiosmtplib", "imapclient", "mailflare_services.authority"} == set()


def test_the_sync_process_starts_without_typer_and_sqlalchemy():
    loaded = loaded_by("from mailflare_tui.daemon import sync_main, sync_run")
    assert loaded & {"typer", "sqlalchemy", "textual"} == set()
