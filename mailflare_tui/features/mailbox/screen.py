"""The mail screen: it lays out the panes, hands keys to commands, and follows the store."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Protocol, cast

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from mailflare_services.model import clock
from mailflare_services.model.errors import NotFound
from mailflare_services.model.mail import Order
from mailflare_services.model.status import Status
from mailflare_services.model.text import one_line
from mailflare_services.store import emails
from mailflare_tui.features.mailbox import hints, views
from mailflare_tui.features.mailbox.listing import Listing
from mailflare_tui.features.mailbox.notice import ListNotice
from mailflare_tui.features.mailbox.panes import Panes
from mailflare_tui.features.mailbox.reader import Reader
from mailflare_tui.features.mailbox.sidebar import Sidebar
from mailflare_tui.features.mailbox.state import MailboxState, Target
from mailflare_tui.features.mailbox.status import StatusWatch
from mailflare_tui.shell.host import Host
from mailflare_tui.shell.selection import Selection
from mailflare_tui.shell.sequences import KeySequence
from mailflare_tui.shell.tasks import Refresher
from mailflare_widgets.folder_list import EntryChosen
from mailflare_widgets.key_hints import KeyHints
from mailflare_widgets.message_lines import LayoutOptions
from mailflare_widgets.status_bar import StatusBar
from mailflare_widgets.thread_view import ThreadView

PREVIEW_DELAY = 0.06
MESSAGE_SECONDS = 6
FROM_ASSISTANT = ("Panes", "App", "Assistant")
"""The groups of commands that work while the assistant pane has the focus."""


class PromptBar(Protocol):
    """A field that takes the place of the top line while the person types in it."""

    @property
    def field(self) -> Widget: ...

    @property
    def hints(self) -> list[tuple[str, str]]: ...

    def hide(self) -> None: ...


class MailScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "MailList"
    DEFAULT_CSS = """
    MailScreen { overflow: hidden; }
    #panes { height: 1fr; layers: base overlay; }
    #mail-column { width: 1fr; }
    #thread-pane, ThreadView { height: 1fr; }
    FolderList, #assistant-slot { height: 100%; }
    #assistant-slot { background: $surface; }
    #assistant-slot.overlay { layer: overlay; dock: right; }
    #assistant-slot.beside { border-left: vkey $border-blurred; }
    """

    def __init__(self, app: Host, *, syncing: bool) -> None:
        super().__init__()
        self.mailflare = app
        self.started = False
        """Whether all that loads after the first paint has loaded."""
        accounts = app.store.read_off_loop(lambda _: app.workspace.accounts())
        first = app.store.read_off_loop(lambda tx: views.first(tx, accounts))
        self.state = MailboxState(accounts, first, self._marks_changed)
        self.listing = Listing(app, self.state, self._show_new_rows)
        self.reader = Reader(app, self.state)
        self.sidebar = Sidebar(app, self.state, self.show)
        self.panes = Panes(
            app, self.state, self.sidebar, self.listing.widget, self.reader, self.redraw
        )
        self.notice = ListNotice()
        stacked = [self.sidebar.tabs, self.listing.widget, self.notice, self.panes.thread_pane]
        self.column = Vertical(*stacked, id="mail-column")
        self.prompt_bar: PromptBar | None = None
        self.refresher = Refresher(app.background, self.reload)
        self._first_rows = Refresher(app.background, self._show_first_rows)
        self.status = StatusWatch(app, Status(tuple(accounts)))
        self._status_bar = StatusBar()
        self._hints = KeyHints([])
        self._sequence = KeySequence()
        self._preview_timer: Timer | None = None
        self._message_timer: Timer | None = None
        self._announced: Selection | None = None
        self._today = date.fromtimestamp(clock.now())
        self._follows_top = syncing
        """Until the person acts, the cursor stays at the top of a list that is first filling."""

    def compose(self) -> ComposeResult:
        self._configure_widgets()
        self.redraw()
        panes = self.sidebar.widget, self.column, self.panes.assistant_slot
        yield Horizontal(*panes, self._sequence, id="panes")
        yield self._status_bar
        yield self._hints

    def on_mount(self) -> None:
        self.mailflare.store_changed.subscribe(self, self._follow_store, immediate=True)
        self.mailflare.settings_changed.subscribe(self, lambda _: self._configure_widgets())

    def _follow_store(self, _: None) -> None:
        if self._awaits_first_rows:
            self._first_rows.mark_stale()
        self.refresher.mark_stale()

    async def follow_clock(self) -> None:
        """Time alone changes no folder's mail, but it can change a search or end a request."""
        if (today := date.fromtimestamp(clock.now())) != self._today:
            self._today = today
            # A row shows only the time of day for today's mail.
            self.listing.widget.refresh()
        is_folder = self.state.view.is_place and self.state.view.is_plain
        if not is_folder or await self.status.is_stale() or await self.sidebar.is_stale():
            self.refresher.mark_stale()

    @property
    def _awaits_first_rows(self) -> bool:
        return self._follows_top and not self.listing.widget.count

    async def _show_first_rows(self) -> None:
        """A whole reload would keep them waiting for the status bar's and the sidebar's modules."""
        if self._awaits_first_rows:
            await self.listing.reload(near=0)
            self.redraw()

    async def reload(self) -> None:
        state, before = self.state, self.state.accounts
        filling = any(status.synced_at is None and not status.local for status in before)
        was_catching_up = self.status.is_catching_up
        await self.status.reload()
        if was_catching_up and not self.status.is_catching_up:
            self.listing.rank_again()
        state.set_accounts(self.status.status.accounts)
        near = 0 if filling and self._follows_top else None
        await self.listing.reload(near=near, search_again=not self.listing.is_far_down)
        gone = state.view.folder_id is not None and not state.folders
        if gone or [s.account for s in before] != [s.account for s in state.accounts]:
            first = await self.mailflare.store.read(lambda tx: views.first(tx, state.accounts))
            state.set_place(first)
            await self.listing.show(first)
            self._configure_widgets()
        self.redraw()
        await self.sidebar.reload()
        self.sidebar.draw()
        await self.preview()

    async def show(
        self, view: views.View, *, focus: bool = True, threaded: bool | None = None
    ) -> None:
        if focus:
            self._come_to_top()
        await self.listing.show(view, threaded)
        if focus:
            self.enter_view()
        self._show_new_rows()

    def enter_view(self) -> None:
        """The person stays in the view that is on screen, as opposed to typing past it."""
        if self.state.view.is_place:
            self.state.set_place(self.state.view)
            self._fetch_first()
        self.panes.focus(self.listing.widget)

    def _show_new_rows(self) -> None:
        self._configure_widgets()
        self.redraw()
        self._preview_soon()

    def _fetch_first(self) -> None:
        """Asks sync to take the folders in view before the others."""
        from mailflare_services.store.fetch_requests import request

        remote = {status.account for status in self.state.accounts if not status.local}
        if wanted := [folder for folder in self.state.folders if folder.account in remote]:
            self.mailflare.background(
                self.mailflare.store.write(
                    lambda tx: [request(tx, f.account, "folder", f.name) for f in wanted]
                )
            )

    async def show_email(self, email_id: str) -> None:
        email = await self.mailflare.store.read(lambda tx: emails.get(tx, email_id))
        if email is None:
            raise NotFound("That message is no longer in any folder.")
        self._come_to_top()
        await self.listing.reload(go_to=email.thread_id if self.state.threaded else email.id)
        await self.open(Target(email.thread_id, email.id))

    async def open(self, target: Target, *, at_first_unread: bool = False) -> None:
        await self.reader.open(target, at_first_unread=at_first_unread)
        self.panes.focus(self.reader.widget)
        self._announce()

    def _come_to_top(self) -> None:
        while self.app.screen is not self:
            self.app.screen.dismiss()

    def say(self, text: str) -> bool:
        """Shows a sentence in the last line until the next key. False if it is too long."""
        if cell_len(text := one_line(text)) > self.app.size.width - 2:
            return False
        self._hints.say(text)
        if self._message_timer:
            self._message_timer.stop()
        self._message_timer = self.set_timer(MESSAGE_SECONDS, lambda: self._hints.say(None))
        return True

    def _configure_widgets(self) -> None:
        """Gives the widgets what they need to know of the view and the settings."""
        app, view, mail_list = self.mailflare, self.state.view, self.listing.widget
        accounts = app.workspace.settings.accounts.values()
        mail_list.own = frozenset(a.lower() for account in accounts for a in account.addresses)
        mail_list.find, mail_list.shows_passages = None, False
        if results := self.listing.results:
            from mailflare_services.search import marks

            # A ranking leaves out words such as "the", and knows the other spellings that it found.
            ranked = results.ranking.spellings if results.ranking else ()
            searched = ranked or marks.spellings_of(view.query or "")
            mail_list.find = marks.finder(view.filter, searched)
            mail_list.shows_passages = bool(searched or view.like)
        mail_list.shows_sizes = view.order == Order.SIZE
        settings = app.workspace.settings
        mail_list.name_accounts(
            {name: (settings.label_of(name), settings.colour_of(name)) for name in view.accounts}
        )
        commands = {
            "fold": "mail.fold",
            "outline": "mail.fold_all",
            "attachments": "message.attachments",
            "invitation": "message.invitation",
            "version": "message.version",
            "draft": "write.reply",
        }
        keys = {name: app.keymap.label(id) for name, id in commands.items()}
        self.reader.set_options(LayoutOptions(mail_list.own, mail_list.find, keys))
        if self.is_mounted:
            self.reader.widget.lay_out()
            mail_list.reveal()
            mail_list.refresh()

    def redraw(self) -> None:
        self.panes.arrange()
        self._hints.show(self._key_hints())
        if not self.listing.widget.count:
            self.listing.widget.empty = hints.empty_state(
                self.state, self.mailflare.keymap, is_ranking=self.listing.is_ranking
            )
            self.listing.widget.refresh()
        notice = self.listing.results.notice if self.listing.results else ""
        self.notice.show(notice, self.state.view.query, visible=self.listing.widget.display)
        self._draw_status()

    def _key_hints(self) -> list[tuple[str, str]]:
        if self.prompt_bar and self.focused is self.prompt_bar.field:
            return self.prompt_bar.hints
        return hints.for_situation(self.mailflare.keymap, self._situation())

    def _situation(self) -> str:
        if self.panes.in_assistant:
            return "assistant"
        if self.focused is self.sidebar.widget:
            return "folders"
        if self.state.is_open:
            return "thread"
        if self.state.view.filter and not self.state.marks:
            return "filtered"
        if not self.listing.widget.count:
            return "empty"
        if self.state.marks:
            return "marked"
        return "list" if self.state.view.query is None else "found"

    def _marks_changed(self) -> None:
        self.listing.widget.refresh()
        self.redraw()
        self._announce()

    def _draw_status(self) -> None:
        listing, mail_list = self.listing, self.listing.widget
        position = f"{mail_list.cursor + 1:,} of {mail_list.count:,}{'+' if listing.more else ''}"
        if self.state.marks and not self.state.is_open:
            position = f"{len(self.state.marks):,} selected"
        label = self.mailflare.keymap.label
        label_of = self.mailflare.workspace.settings.label_of
        accounts = tuple(replace(s, account=label_of(s.account)) for s in self.state.accounts)
        status = replace(self.status.status, accounts=accounts, activity=self.status.activity)
        self._status_bar.show(status, position if mail_list.count else "", label)

    def _preview_soon(self) -> None:
        """Waits for the cursor to rest, so that a held key repaints two lines and no more."""
        if self._preview_timer:
            self._preview_timer.stop()
        self._preview_timer = self.set_timer(
            PREVIEW_DELAY, lambda: self.mailflare.background(self.preview)
        )

    async def preview(self) -> None:
        self._draw_status()
        row = self.state.row if self.panes.previewing else None
        await self.reader.preview(Target.of(row) if row else None)
        self._announce()

    def _announce(self) -> None:
        if (selection := self.state.selection) != self._announced:
            self._announced = selection
            self.mailflare.selection_changed.publish(selection)

    def on_key(self, event: events.Key) -> None:
        app = self.mailflare
        self._follows_top = False
        self._hints.say(None)
        in_mail = self.focused in (
            None,
            self.listing.widget,
            self.reader.widget,
            self.sidebar.widget,
        )
        # The focused widget's own keys come first, and no stray letter files a thread.
        if not in_mail and event.key in self.active_bindings:
            return
        was_begun = self._sequence.begun
        id = self._sequence.press(app.keymap, event.key)
        if was_begun or self._sequence.begun:
            event.stop()
        if id is None:
            return
        group = app.keymap.group_of(id)
        if not (in_mail or group in FROM_ASSISTANT or id == "reviews.open"):
            return
        if self.focused is self.reader.widget and group == "Moving":
            self.reader.start_reading()
        event.stop()
        app.run_command(id)

    def on_resize(self) -> None:
        self.redraw()
        if self.started:
            self._preview_soon()

    def on_descendant_focus(self) -> None:
        self._sequence.cancel()
        if self.focused:
            self.panes.focus_moved(self.focused)
            if self.prompt_bar and self.focused is not self.prompt_bar.field:
                self.prompt_bar.hide()
            self.reader.write_title()
            if self.started:
                self._preview_soon()

    def on_cursor_lines_moved(self) -> None:
        self._follows_top = False
        self.listing.cursor_moved()
        self._preview_soon()

    def on_cursor_lines_chosen(self) -> None:
        self.mailflare.run_command("mail.open")

    def on_mail_list_ticked(self) -> None:
        self.mailflare.run_command("mail.select")

    def on_thread_view_changed(self) -> None:
        async def load_bodies() -> None:
            await self.preview()
            self.reader.start_reading()

        self.reader.cursor_moved()
        self.mailflare.background(load_bodies)

    def on_thread_view_scrolled(self, event: ThreadView.Scrolled) -> None:
        self.reader.write_title()
        if event.by_person:
            self.reader.start_reading()
        else:
            self.reader.mark_shown_read()

    def on_document_lines_clicked(self, event: ThreadView.Clicked) -> None:
        self.reader.cursor_moved()
        for hook in self.mailflare.keymap.registry.hooks(lambda feature: feature.on_click):
            self.mailflare.attempt(partial(hook, self.mailflare, event.target))

    def on_entry_chosen(self, event: EntryChosen) -> None:
        if event.entry.open:
            self.panes.focus(self.listing.widget)
            self.mailflare.attempt(event.entry.open)
        else:
            self.mailflare.attempt(self.sidebar.toggle("folded", event.entry.identity))


def mail_screen(app: Host) -> MailScreen:
    return cast(MailScreen, app.ui.screen_stack[0])
