"""What the thread view and the sidebar say of snoozes and reminders."""

import asyncio
from functools import partial

from mailflare_services.authority import reminders, snoozing
from mailflare_services.model.dates import full_time
from mailflare_services.model.mail import Email
from mailflare_services.model.sidebar import SidebarEntry
from mailflare_services.store.database import Tx
from mailflare_tui.daemon.waking import wake
from mailflare_tui.shell.host import Host

WAKE_SECONDS = 10
SNOOZED = "Snoozed"
REMINDERS = "Reminders"


def note_for(tx: Tx, thread: list[Email]) -> str:
    if until := snoozing.snoozed_until(tx, thread):
        return f"Snoozed until {full_time(until)}"
    for reminder in reminders.listing(tx, thread):
        return "No answer yet" if reminder.told else f"Reminder {full_time(reminder.due)}"
    return ""


def sidebar(app: Host, tx: Tx) -> list[SidebarEntry]:
    """An entry shows only while it holds mail or is in view."""
    snoozed, waiting = snoozing.snoozed_ids(tx), reminders.listing(tx)
    viewed = app.selection.view
    entries = []
    if snoozed or viewed == SNOOZED:
        entries.append(SidebarEntry(SNOOZED, 0, partial(show_snoozed, app)))
    if waiting or viewed == REMINDERS:
        overdue = sum(reminder.told for reminder in waiting)
        entries.append(SidebarEntry(REMINDERS, overdue, partial(show_reminders, app)))
    return entries


def show_snoozed(app: Host) -> None:
    advice = (
        f"{app.keymap.label('thread.snooze')} hides an inbox thread until a time that you type."
    )
    app.show_emails(SNOOZED, snoozing.snoozed_ids, f"Nothing is snoozed\n{advice}")


def show_reminders(app: Host) -> None:
    key = app.keymap.label("thread.remind")
    app.show_emails(
        REMINDERS,
        lambda tx: [reminder.email.id for reminder in reminders.listing(tx)],
        f"No reminders\n{key} on mail that you sent reminds you if nobody answers.",
    )


def start(app: Host) -> None:
    """The app ends snoozes too, since imported mail has no sync process."""

    def wake_due() -> None:
        app.background(asyncio.to_thread(wake, app.workspace))

    wake_due()
    app.ui.set_interval(WAKE_SECONDS, wake_due)
