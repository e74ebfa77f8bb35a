"""`mailflare doctor`."""

import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from mailflare_services.model.errors import ConfigError
from mailflare_services.model.text import counted, one_line

if TYPE_CHECKING:
    from mailflare_tui.cli.health import Finding


def command() -> None:
    """Check the configuration, secrets, servers, store and model, and say how to fix each."""
    from mailflare_services.config.config_file import load_settings
    from mailflare_services.home import Home
    from mailflare_tui.cli import health

    home = Home.locate()
    try:
        settings = load_settings(home.config)
    except ConfigError as error:
        _show([health.Finding("FAIL", "configuration", str(error))], 0)
        _show(health.check_store(home.database), len("configuration"))
        print("Accounts and the model can be checked once the file is mended.", file=sys.stderr)
        raise typer.Exit(2) from None

    width = max([len("configuration"), *(len(f"{key}: servers") for key in settings.accounts)])
    levels = _show(health.check_configuration(home, settings), width)
    for account in settings.accounts.values():
        logins = _show(health.check_account(account), width)
        levels += logins
        if account.skip_folders and not logins["FAIL"]:
            levels += _show(health.check_skipped_folders(account), width)
    levels += _show(health.check_store(home.database, settings), width)
    levels += _show(health.check_own_files(settings), width)
    levels += _show(health.check_model(settings), width)
    levels += _show(health.check_extras(settings), width)
    print(f"Found {counted(levels['FAIL'], 'problem')}.", file=sys.stderr)
    if levels["FAIL"]:
        raise typer.Exit(1 if settings.accounts else 2)


def _show(findings: Iterable["Finding"], width: int) -> Counter[str]:
    """Prints each finding as it comes, and counts them by level."""
    levels: Counter[str] = Counter()
    for finding in findings:
        levels[finding.level] += 1
        lead = f"{finding.level:<4}  {finding.subject:<{width}}  "
        lines = [one_line(finding.text)]
        if sys.stdout.isatty():
            room = max(shutil.get_terminal_size().columns - len(lead), 30)
            lines = textwrap.wrap(lines[0], room, break_long_words=False, break_on_hyphens=False)
        colour = {"ok": "green", "note": "yellow", "FAIL": "red"}[finding.level]
        text = typer.style(lead[:4], fg=colour) + lead[4:] + f"\n{' ' * len(lead)}".join(lines)
        typer.echo(text, color=False if os.environ.get("NO_COLOR") else None)
    return levels
