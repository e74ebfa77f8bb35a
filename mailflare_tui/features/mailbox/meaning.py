"""Offers search by meaning once, and turns it on or off."""

import asyncio
import threading

from mailflare_services.config import extras
from mailflare_services.model.errors import ProviderUnavailable
from mailflare_services.model.text import readable_size
from mailflare_services.store import state
from mailflare_tui.features.mailbox.screen import mail_screen
from mailflare_tui.shell.dialogs import confirm
from mailflare_tui.shell.host import Host

_OFFERED = "meaning_offered"
_FETCHING = "Fetching the model"


def _download(app: Host) -> str:
    """What turning meaning on would fetch. Empty if the model is here."""
    from mailflare_services.search.meaning import model_files

    settings = app.workspace.settings.search
    if model_files.find(app.workspace.home.data, settings):
        return ""
    return model_files.download_description(settings)


def _how_to_run(app: Host) -> str:
    return app.keymap.label("search.meaning") or "“Search by meaning” in the palette"


def _offer(app: Host) -> str:
    if not extras.MEANING.is_installed():
        return f"Search by meaning is an extra; {_how_to_run(app)} says how to install it."
    download = _download(app)
    cost = f" It downloads {download}; your mail stays here." if download else ""
    return f"{_how_to_run(app)} turns on search by meaning.{cost}"


async def offer_once(app: Host) -> None:
    """The offer is a line below the first search that finds little, so it takes no key."""
    mail = mail_screen(app)
    view, results = mail.state.view, mail.listing.results
    if app.workspace.settings.search.meaning or not (view.query and results and results.has_few):
        return
    if not mail.listing.widget.find or await app.store.read(lambda tx: state.get(tx, _OFFERED)):
        return
    mail.notice.offer(view.query, await asyncio.to_thread(_offer, app))
    mail.redraw()
    await app.store.write(lambda tx: state.put(tx, _OFFERED, True))


async def switch(app: Host) -> None:
    mail = mail_screen(app)
    if mail.status.activity:
        app.tell("The model is on its way; the status bar shows how far it is.")
        return
    download = await asyncio.to_thread(_download, app)
    if app.workspace.settings.search.meaning and not download:
        text = "Search will go by words alone. The model and its index stay on this computer."
        if await confirm(app, "Turn off search by meaning?", text):
            await _set_meaning(app, False)
            app.tell("Search by meaning is off.")
        return
    from mailflare_services.search.meaning import model_files

    model_files.require_runtime()
    paragraphs = [
        "Search then finds mail that says the same in other words: “when does my plane depart”"
        " finds “Your flight leaves at 09:35”.",
        f"This downloads {download}, once." if download else "There is nothing to download.",
        "The model runs on this computer and reads your mail in the background. No mail and no"
        " search is sent anywhere.",
    ]
    if await confirm(app, "Search by meaning too?", "\n\n".join(paragraphs)):
        mail.notice.offer("", "")
        mail.status.activity = f"{_FETCHING}…"
        mail.redraw()
        app.background(_turn_on(app))


async def _turn_on(app: Host) -> None:
    mail, loop, ended = mail_screen(app), asyncio.get_running_loop(), threading.Event()

    def show(done: int, size: int) -> None:
        if not ended.is_set():
            total = f" of {readable_size(size)}" if size else ""
            mail.status.activity = f"{_FETCHING}: {readable_size(done)}{total}"
            mail.redraw()

    def progress(done: int, size: int) -> None:
        if ended.is_set():
            # The app is quitting, and would otherwise wait for this thread.
            raise asyncio.CancelledError
        loop.call_soon_threadsafe(show, done, size)

    def fetch() -> None:
        from mailflare_services.search.meaning import download

        download.ensure(app.workspace.home.data, app.workspace.settings.search, progress)

    try:
        await asyncio.to_thread(fetch)
    except ProviderUnavailable as error:
        app.report(f"{error} Search goes on by words alone. {_how_to_run(app)} tries again.")
    else:
        await _set_meaning(app, True)
        app.tell("Search by meaning is on. The status bar shows how much mail is left to read.")
    finally:
        ended.set()
        mail.status.activity = ""
        mail.refresher.mark_stale()


async def _set_meaning(app: Host, on: bool) -> None:
    from mailflare_services.config.config_edit import set_values

    await asyncio.to_thread(set_values, app.workspace.home.config, ("search",), {"meaning": on})
    app.reload_settings()
    mail_screen(app).listing.rank_again()
