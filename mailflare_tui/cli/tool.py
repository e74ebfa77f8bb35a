"""`mailflare tool`."""

import json
import sys
from typing import Annotated, Any

import typer

from mailflare_services.model.agents import DEFAULT_CLIENT
from mailflare_services.model.errors import (
    ConfigError,
    InvalidArgument,
    MailflareError,
    NotFound,
    PermissionDenied,
    StoreError,
)
from mailflare_tui.cli.options import AsClient, opened
from mailflare_tui.cli.output import print_json, print_table, print_text

OPTIONS = {"add_help_option": False}


def _tool_names() -> list[str]:
    from mailflare_services.tools.registry import all_tools

    return list(all_tools())


def command(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The tool.", autocompletion=_tool_names)
    ] = None,
    arguments: Annotated[
        str, typer.Argument(metavar="[JSON]", help="Its arguments; - reads standard input.")
    ] = "{}",
    client: AsClient = DEFAULT_CLIENT,
    list_tools: Annotated[
        bool, typer.Option("--list", help="List the tools that the client may call.")
    ] = False,
    wants_help: Annotated[
        bool, typer.Option("--help", "-h", help="Show this, or with NAME that tool's arguments.")
    ] = False,
) -> None:
    """Run one tool and print its JSON. No tool sends mail."""
    if wants_help:
        print_text(_help(name) if name else context.get_help())
    elif list_tools:
        _list(client)
    elif name is None:
        raise InvalidArgument("Name a tool; `mailflare tool --list` shows them.")
    else:
        _run(name, arguments, client)


def _run(name: str, arguments: str, client: str) -> None:
    from mailflare_services.authority.clients import for_use
    from mailflare_services.tools.registry import tool_named
    from mailflare_services.tools.toolbox import failure
    from mailflare_tui.runtime.notifications import announce_for_client

    misused = True
    try:
        given = _read_json(arguments)
        with opened() as workspace:
            try:
                caller = for_use(workspace.db, client).caller
            except NotFound as error:
                raise PermissionDenied(str(error)) from None
            misused = not tool_named(name)
            print_json(workspace.toolbox.call(caller, name, given).data)
            announce_for_client(workspace, last_chance=True)
    except MailflareError as error:
        print_json(failure(error))
        wrong = isinstance(error, ConfigError) or (misused and not isinstance(error, StoreError))
        raise typer.Exit(2 if wrong else 1) from None


def _read_json(arguments: str) -> dict[str, Any]:
    from mailflare_services.tools.arguments import MAX_BYTES, MAX_DEPTH

    # Escapes can make JSON six times as long as what it means.
    source = sys.stdin.buffer.read(6 * MAX_BYTES + 1) if arguments == "-" else arguments
    if len(source) > 6 * MAX_BYTES:
        raise InvalidArgument(f"Arguments can take at most {MAX_BYTES:,} bytes as JSON.")
    try:
        given = json.loads(source) if source.strip() else {}
    except RecursionError:
        raise InvalidArgument(f"Arguments can nest at most {MAX_DEPTH} deep.") from None
    except ValueError as error:
        raise InvalidArgument(f"The arguments are not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InvalidArgument('The arguments must be one JSON object, such as {"limit": 5}.')
    return given


def _list(client: str) -> None:
    from mailflare_services.authority.clients import for_use
    from mailflare_services.store.clients import as_of_now

    with opened() as workspace:
        caller = for_use(workspace.db, client).caller
        with workspace.db.read() as tx:
            tools = workspace.toolbox.tools_for(as_of_now(tx, caller))
    print_table(("Tool", "Scope", "What it does"), [(t.name, t.scope_name, t.title) for t in tools])


def _help(name: str) -> str:
    from mailflare_services.tools.registry import all_tools
    from mailflare_tui.cli.tool_reference import tool_help

    if name not in all_tools():
        raise InvalidArgument(f"There is no tool {name!r}; `mailflare tool --list` shows them.")
    return tool_help(all_tools()[name])
