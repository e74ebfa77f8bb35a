"""`mailflare mcp`."""

import gc
from dataclasses import replace
from typing import Annotated

import typer

from mailflare_services.model.agents import DEFAULT_CLIENT
from mailflare_services.model.callers import Scope
from mailflare_services.model.errors import InvalidArgument, NotFound
from mailflare_tui.cli.options import AsClient, opened
from mailflare_tui.cli.output import note, print_text


def _host_names() -> list[str]:
    from mailflare_tui.runtime.agent_hosts import HOSTS

    return [host.key for host in HOSTS]


def command(
    client: AsClient = DEFAULT_CLIENT,
    print_config: Annotated[
        bool, typer.Option("--print-config", help="Print what to paste into an MCP host.")
    ] = False,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="With --print-config: the host, such as claude-code, codex, cursor or vscode.",
            autocompletion=_host_names,
        ),
    ] = None,
) -> None:
    """Serve MCP on standard input and output. The app need not be running."""
    from mailflare_services.authority.clients import for_use

    if host is not None and not print_config:
        raise InvalidArgument("--host goes with --print-config.")
    with opened() as workspace:
        try:
            known = for_use(workspace.db, client)
        except NotFound as error:
            raise InvalidArgument(str(error)) from None
        if known.revoked:
            note(f"The client {known.name} is revoked; `mailflare clients add` brings it back.")
        if print_config:
            from mailflare_tui.runtime.agent_hosts import ANY_HOST, host_named, stdio_config

            chosen = ANY_HOST if host is None else host_named(host)
            print_text(stdio_config(chosen, workspace.home, known.name))
            if host is not None:
                note(f"Paste this into {chosen.file}.")
            return

        from mailflare_mcp.loading import import_sdk

        gc.disable()  # Imports make no garbage.
        import_sdk()
        from mailflare_mcp.stdio import serve_stdio
        from mailflare_tui.runtime.notifications import announcing_for_client

        # Every call is narrowed to what the client has at that moment, so an edit that widens
        # it also reaches this connection.
        caller = replace(known.caller, scopes=frozenset(Scope), accounts=None)
        gc.freeze()  # Collections that walk everything imported would pause calls.
        gc.enable()
        with announcing_for_client(workspace):
            serve_stdio(workspace.toolbox, caller)
