"""mailflare sync"""

from typing import Annotated

import typer

from mailflare_tui.daemon import sync_main


def command(
    account: Annotated[
        str | None, typer.Option("--account", metavar="A", help="Only this account.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep running, and sync as things change.")
    ] = False,
    fetch_only: Annotated[
        bool, typer.Option("--fetch-only", help="Push no changes and deliver no mail.")
    ] = False,
    on_request: Annotated[bool, typer.Option("--on-request", hidden=True)] = False,
    last_delivery: Annotated[bool, typer.Option("--last-delivery", hidden=True)] = False,
) -> None:
    """Push changes, deliver approved mail, and fetch and index everything."""
    succeeded = sync_main.run(
        account,
        watch=watch,
        fetch_only=fetch_only,
        on_request=on_request,
        last_delivery=last_delivery,
    )
    if not succeeded:
        raise typer.Exit(1)
