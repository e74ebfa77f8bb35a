"""Starts the sync process: its workspace, its signals and its run."""

import gc
import signal

from mailflare_services.home import Home
from mailflare_services.model.errors import InvalidArgument, StoreError
from mailflare_services.store import write_faults


def run(
    account: str | None = None,
    *,
    watch: bool = False,
    fetch_only: bool = False,
    on_request: bool = False,
    last_delivery: bool = False,
) -> bool:
    """Takes the options of `mailflare sync`. Returns whether all went well."""
    # Imports make no garbage, and a new account's first screen waits for this process.
    gc.disable()
    from mailflare_services.sync.syncer import Mode
    from mailflare_tui.daemon.sync_run import SyncRun
    from mailflare_tui.runtime.workspace import Workspace

    try:
        workspace = Workspace()
    except StoreError as error:
        # The app that started this process sees neither its output nor its status.
        if error.__cause__:
            write_faults.record(Home.locate().database, write_faults.EVERY_ACCOUNT, error)
        raise
    finally:
        gc.freeze()
        gc.enable()
    if last_delivery:
        from mailflare_tui.runtime.last_delivery import run as deliver

        deliver(workspace)
        return True
    only = workspace.account_named(account) if account is not None else None
    if only and only not in workspace.settings.accounts:
        raise InvalidArgument(f"The account {only!r} holds imported mail, and has no server.")
    if not watch and not workspace.accounts():
        raise InvalidArgument(
            f"There is no account in {workspace.home.config}. Run `mailflare` to add one."
        )
    sync = SyncRun(workspace, only, Mode(watch, fetch_only, on_request))

    def stop(number: int, _frame: object) -> None:
        """Lets mail that is going out finish. A second Ctrl+C does not wait."""
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)
        sync.stop()

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if not watch:
        return sync.once()
    sync.watch()
    return True
