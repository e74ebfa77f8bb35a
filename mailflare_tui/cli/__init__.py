"""The command line. Each command is a module here, imported only when it runs.

A module defines either `command`, a function that Typer can read, or `app`, a Typer group.
"""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from mailflare_services.model.errors import InvalidArgument, MailflareError
from mailflare_services.model.text import harmless

if TYPE_CHECKING:
    import typer

COMMANDS = {
    "demo": "demo",
    "sync": "sync",
    "index": "index",
    "search": "search",
    "show": "show",
    "status": "status",
    "ask": "ask",
    "mcp": "mcp",
    "tool": "tool",
    "clients": "clients",
    "skill": "skill",
    "import": "import_mail",
    "export": "export",
    "backup": "backup",
    "restore": "restore",
    "repair": "repair",
    "doctor": "doctor",
    "launcher": "launcher",
}
OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""A short command ends before the first collection."""


def main() -> None:
    # Pydantic would read the metadata of every installed package to look for its plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # The collections that Python runs as it exits would walk everything imported, several times.
    atexit.register(gc.freeze)
    arguments = sys.argv[1:]
    try:
        _dispatch(arguments)
    except MailflareError as error:
        _fail(error)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from mailflare_services.home import Home
        from mailflare_tui.runtime.crashes import store_fault

        if fault := store_fault(error, Home.locate().database):
            _fail(fault)
        raise


def _fail(error: MailflareError) -> NoReturn:
    print(f"mailflare: {harmless(str(error))}", file=sys.stderr)
    sys.exit(2 if isinstance(error, InvalidArgument) else 1)


def _dispatch(arguments: list[str]) -> None:
    first = arguments[0] if arguments else None
    # Opening the app skips Typer, whose import would only delay the first screen.
    if first is None and not _completing():
        import_module("mailflare_tui.launch").launch()
    elif first and first.lower().startswith("mailto:") and len(arguments) == 1:
        import_module("mailflare_tui.launch").launch(mailto=first)
    # So does the app's sync process, for which a new account's first screen waits.
    elif arguments == ["sync", "--watch"]:
        from mailflare_tui.daemon import sync_main

        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        _start_logging()
        sync_main.run(watch=True)
    else:
        if first != "demo":
            # Imports make little garbage. The demo is the app, where long collections delay keys.
            gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        wanted = [first] if first in COMMANDS else [] if first == "--version" else list(COMMANDS)
        _typer(wanted)(args=arguments, prog_name="mailflare")


def _start_logging() -> None:
    from mailflare_services.home import Home
    from mailflare_tui.runtime.logs import start_logging

    start_logging(Home.locate())


def _completing() -> bool:
    return "_MAILFLARE_COMPLETE" in os.environ


def _typer(names: list[str]) -> "typer.Typer":
    import typer

    app = typer.Typer(
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def show_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(f"mailflare {version('mailflare')}")
            raise typer.Exit

    @app.callback()
    def root(
        version: bool = typer.Option(
            False, "--version", callback=show_version, is_eager=True, help="Print the version."
        ),
    ) -> None:
        """A terminal mail client in which agents read, draft and propose, and only you send.

        Run it without a command to open the app, or with a mailto: address to write.
        """
        _start_logging()

    for name in names:
        module = import_module(f"{__name__}.{COMMANDS[name]}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name, **getattr(module, "OPTIONS", {}))(module.command)
    return app
