"""The commands that search, and searches saved as folders."""

from dataclasses import replace
from functools import partial

from mailflare_services.model.errors import InvalidArgument
from mailflare_services.model.mail import Order
from mailflare_services.model.sidebar import SidebarEntry
from mailflare_services.search import saved_searches
from mailflare_services.search.saved_searches import SavedSearch
from mailflare_services.store.database import Tx
from mailflare_tui.features.mailbox import meaning, views
from mailflare_tui.features.mailbox.query_bar import Prompt, ask_query
from mailflare_tui.features.mailbox.screen import mail_screen
from mailflare_tui.shell.dialogs import ask_text
from mailflare_tui.shell.host import Host


async def search(app: Host) -> None:
    state = mail_screen(app).state
    before = state.view

    def view_for(query: str) -> views.View:
        if not query.strip():
            return state.place
        if query == before.query:
            return before
        best_first = before.best_first and before.like is None
        return replace(views.of_search(app.accounts, query), best_first=best_first)

    placeholder = "words from any account or folder"
    offer = partial(meaning.offer_once, app)
    accounts = [status.account for status in app.accounts]
    await ask_query(
        app, Prompt("Search", placeholder, before.query or "", view_for, accounts, offer)
    )


def _require_search(app: Host, to: str) -> views.View:
    view = mail_screen(app).state.view
    if not view.query:
        raise InvalidArgument(f"Search first, with {app.keymap.label('mail.search')}; then {to}.")
    return view


async def switch_order(app: Host) -> None:
    view = _require_search(app, "this puts the best hits first")
    await mail_screen(app).show(replace(view, best_first=not view.best_first, order=Order.NEWEST))


async def more_like_this(app: Host) -> None:
    mail = mail_screen(app)
    await mail.show(views.of_similar(app.accounts, app.selection.require_email(), mail.state.view))


async def save(app: Host) -> None:
    state = mail_screen(app).state
    view = state.view
    if not (view.is_place and view.filter):
        _require_search(app, "the search can be saved")
    query = view.as_query(state.folders)
    if (name := await ask_text(app, "Save this search as", query[:40].strip())) is None:
        return
    account = view.account if len(app.accounts) > 1 else None
    saved = await app.store.write(lambda tx: saved_searches.save(tx, name, query, account))
    await show_saved(app, saved)
    app.tell(f"Saved. {saved.name} is listed with the folders.")


def view_of(app: Host, saved: SavedSearch) -> views.View:
    return views.of_search(app.accounts, saved.query, saved.account, saved.name)


async def show_saved(app: Host, saved: SavedSearch) -> None:
    await mail_screen(app).show(view_of(app, saved))


def sidebar(app: Host, tx: Tx) -> list[SidebarEntry]:
    return [
        SidebarEntry(saved.name, 0, partial(show_saved, app, saved), view_of(app, saved).key)
        for saved in saved_searches.listing(tx)
    ]
