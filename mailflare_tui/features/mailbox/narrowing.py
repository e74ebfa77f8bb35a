"""The commands that filter the list in view, order it, and take its threads apart."""

from dataclasses import replace

from mailflare_services.model.errors import InvalidArgument
from mailflare_services.model.mail import Order
from mailflare_services.search.operators import BY_NAME
from mailflare_services.store import state
from mailflare_tui.features.mailbox.query_bar import Prompt, ask_query
from mailflare_tui.features.mailbox.screen import mail_screen
from mailflare_tui.features.mailbox.state import UNTHREADED
from mailflare_tui.features.mailbox.views import ORDER_NAMES, View
from mailflare_tui.shell.dialogs import pick
from mailflare_tui.shell.host import Host


async def ask_filter(app: Host) -> None:
    view = mail_screen(app).state.view

    def view_for(query: str) -> View:
        return replace(view, filter=query if query.strip() else "")

    prompt = Prompt(
        "Filter", "words or operators", view.filter, view_for, view.accounts, appends=True
    )
    await ask_query(app, prompt)


async def filter_list(app: Host, query: str) -> None:
    """Narrows the list in view. An empty query widens it again."""
    mail = mail_screen(app)
    # The space says that the last word is finished.
    await mail.show(replace(mail.state.view, filter=f"{query.strip()} " if query.strip() else ""))


def _typed_filter(app: Host) -> str:
    return f" {mail_screen(app).state.view.filter.strip()} "


async def _toggle_term(app: Host, term: str) -> None:
    typed = _typed_filter(app)
    if f" {term} " in typed:
        await filter_list(app, typed.replace(f" {term} ", " "))
    else:
        await filter_list(app, f"{term}{typed}")


async def unread_only(app: Host) -> None:
    await _toggle_term(app, "is:unread")


async def this_sender(app: Host) -> None:
    if not (address := app.selection.require_email().sender.address):
        raise InvalidArgument("This message names no sender.")
    await _toggle_term(app, BY_NAME["from"].spelled(address.lower()))


async def this_list(app: Host) -> None:
    if not (list_id := app.selection.require_email().list_id):
        raise InvalidArgument("This message is not from a mailing list.")
    await _toggle_term(app, BY_NAME["list"].spelled(list_id.lower()))


async def choose_order(app: Host) -> None:
    view = mail_screen(app).state.view
    current = None if view.best_first else view.order
    choices = [
        (f"{name.capitalize()}\t\t{'in use' if order == current else ''}", order)
        for order, name in ORDER_NAMES.items()
    ]
    if order := await pick(app, "Order the list", choices):
        await sort_list(app, order)


async def sort_list(app: Host, order: str) -> None:
    if (name := order.strip().lower()) not in ORDER_NAMES:
        raise InvalidArgument(f"The list can be sorted by one of: {', '.join(Order)}.")
    mail = mail_screen(app)
    if mail.state.view.like:
        raise InvalidArgument("Similar mail is always listed with the most alike first.")
    await mail.show(replace(mail.state.view, order=Order(name), best_first=False))


async def toggle_threads(app: Host) -> None:
    mail = mail_screen(app)
    threaded = not mail.state.threaded
    app.background(app.store.write(lambda tx: state.put(tx, UNTHREADED, not threaded)))
    await mail.show(mail.state.view, threaded=threaded)
    app.tell("Each row is a thread." if threaded else "Each row is one message.")
