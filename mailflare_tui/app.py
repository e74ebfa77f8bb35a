"""The app: it joins the shell and the features, and is the `Host` that the features see."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.screen import Screen
from textual.signal import Signal

from mailflare_services.config.settings import Settings
from mailflare_services.model.mail import SyncStatus
from mailflare_services.model.reviews import Feedback
from mailflare_services.model.text import harmless
from mailflare_services.store.database import Tx
from mailflare_tui.features import registry
from mailflare_tui.features.mailbox import views
from mailflare_tui.features.mailbox.screen import MailScreen
from mailflare_tui.runtime.sync_process import SyncChild
from mailflare_tui.runtime.workspace import Workspace
from mailflare_tui.shell import themes
from mailflare_tui.shell.keys import QUIT, Keymap
from mailflare_tui.shell.selection import Selection
from mailflare_tui.shell.store import Store
from mailflare_tui.shell.tasks import KeyQueue, Tasks, Work, sentence_for
from mailflare_tui.shell.ticker import Ticker
from mailflare_tui.terminal.internals import PatchedApp

BULK_MESSAGES = 200
CLOCK_SECONDS = 60
"""How often the screen looks again for what changes with time alone, such as expiry."""

log = logging.getLogger(__name__)


class MailflareApp(PatchedApp, inherit_bindings=False):
    TITLE = "Mailflare"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        Binding(QUIT, "quit", "Quit", priority=True, show=False),
        Binding("ctrl+c", "how_to_quit", show=False),
    ]
    CSS = """
    * { scrollbar-size-vertical: 1; }
    ToastRack { margin-bottom: 2; }
    Toast { width: 60; max-width: 90%; padding: 0 1; }
    """

    def __init__(self, workspace: Workspace, *, sync: bool = True, mailto: str | None = None):
        super().__init__(ansi_color=themes.colour_is_off() or None)
        self.animation_level = "none"
        self.workspace = workspace
        self.mailto = mailto
        self.sync_child = SyncChild(workspace.home) if sync else None
        self.selected_flow: str | None = None
        self._pinned_selection: Selection | None = None
        self.store_changed: Signal[None] = Signal(self, "store_changed")
        self.selection_changed: Signal[Selection] = Signal(self, "selection_changed")
        self.settings_changed: Signal[Settings] = Signal(self, "settings_changed")
        self.feedback_given: Signal[Feedback] = Signal(self, "feedback_given")
        self.store = Store(workspace.db, partial(self.store_changed.publish, None))
        self.ticker = Ticker(self, self.store, self._is_in_bulk_sync, self._is_in_bulk_indexing)
        self.tasks = Tasks(self, self._task_failed)
        self.key_queue = KeyQueue(
            self, self.tasks, super().on_event, lambda key: self.keymap.uses(key)
        )
        self.registry = registry()
        for theme in themes.THEMES:
            self.register_theme(theme)
        self._apply_settings()
        self.mail: MailScreen = MailScreen(self, syncing=sync)

    def _apply_settings(self) -> None:
        settings = self.workspace.settings
        self.keymap: Keymap = Keymap(
            self.registry, settings.keys, settings.macros, settings.ui.key_preset
        )
        self.theme, self._theme_problem = themes.choose(settings.ui.theme)

    def get_default_screen(self) -> Screen[Any]:
        return self.mail

    def on_mount(self) -> None:
        self.set_keymap(self.keymap.for_screens())

    def on_ready(self) -> None:
        self.call_after_refresh(self._after_first_paint)

    def _is_in_bulk_sync(self) -> bool:
        return any(s.state == "syncing" and s.done > BULK_MESSAGES for s in self.accounts)

    def _is_in_bulk_indexing(self) -> bool:
        return self.mail.status.status.unindexed > BULK_MESSAGES

    def _after_first_paint(self) -> None:
        self.ticker.start(self.workspace.db.path)
        if self.sync_child:
            self.sync_child.start()
        for problem in filter(None, [*self.keymap.problems, self._theme_problem]):
            self.warn(problem)
        if not self.accounts or self.mailto:
            self.attempt(self._open_first_screen())
        self.set_interval(CLOCK_SECONDS, partial(self.background, self.mail.follow_clock))
        self.background(self._start_features())

    async def _open_first_screen(self) -> None:
        if not self.accounts:
            from mailflare_tui.features.accounts.api import first_run

            await first_run(self)
        if self.mailto and self.workspace.settings.accounts:
            from mailflare_tui.features.compose.api import open_mailto

            open_mailto(self, self.mailto)

    async def _start_features(self) -> None:
        try:
            try:
                await self.mail.preview()
                await self.mail.reload()
            except Exception as error:
                # One unreadable thread must not keep the features from starting.
                log.exception("The first thread could not be shown.")
                self.report(error)
            # Importing in a thread leaves the keys working.
            hooks = await asyncio.to_thread(self.registry.hooks, lambda f: f.on_start)
            await asyncio.gather(
                *(self.tasks.run(partial(hook, self)) for hook in hooks),
                self.tasks.run(self.mail.panes.mount_assistant),
            )
        finally:
            self.mail.started = True

    def exit(self, *args: Any, **options: Any) -> None:
        self.set_terminal_title(None)
        super().exit(*args, **options)

    def on_unmount(self) -> None:
        self.ticker.stop()
        self.store.close()
        if self.sync_child:
            self.sync_child.stop()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent | events.Paste | events.Resize):
            self.ticker.speed_up()
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.ticker.key_pressed()
            await self.key_queue.put(event)
        else:
            await super().on_event(event)

    def explain_crash(self, error: BaseException) -> str | None:
        from mailflare_tui.runtime.crashes import store_fault

        fault = store_fault(error, self.workspace.db.path)
        return f"mailflare: {fault}" if fault else None

    def action_how_to_quit(self) -> None:
        self.tell(f"Press {QUIT} to quit.")

    def _task_failed(self, error: Exception, held_keys: bool) -> None:
        if held_keys:
            self.key_queue.drop_waiting()
        self.report(error)

    # The rest is the `Host` protocol, where each method is described.

    @property
    def accounts(self) -> list[SyncStatus]:
        return self.mail.state.accounts

    def reload_settings(self) -> None:
        settings = self.workspace.reload()
        self._apply_settings()
        self.set_keymap(self.keymap.for_screens())
        if self.sync_child:
            self.run_worker(self.sync_child.restart, thread=True, exit_on_error=False)
        self.settings_changed.publish(settings)
        self.store_changed.publish(None)

    @property
    def selection(self) -> Selection:
        return self._pinned_selection or self.mail.state.selection

    def pin_selection(self, selection: Selection | None) -> None:
        self._pinned_selection = selection

    def tell(self, text: str) -> None:
        if self.screen is not self.mail or not self.mail.say(text):
            self.notify(harmless(text), markup=False)

    def warn(self, text: str) -> None:
        self.notify(harmless(text), severity="warning", timeout=10, markup=False)

    def report(self, error: BaseException | str) -> None:
        text = error if isinstance(error, str) else sentence_for(error)
        self.notify(harmless(text), severity="error", timeout=10, markup=False)

    def run_command(self, id: str) -> None:
        if lines := self.keymap.macros.get(id):
            from mailflare_tui.shell.macros import run_macro

            self.attempt(run_macro(self, lines))
        else:
            self.attempt(lambda: self.registry.handler(id)(self))

    def attempt(self, work: Work) -> None:
        self.tasks.start(work, holds_keys=True)

    def background(self, work: Work) -> None:
        self.tasks.start(work, holds_keys=False)

    def release_keys(self) -> None:
        self.tasks.release_keys()

    def drop_waiting_keys(self) -> int:
        return self.key_queue.drop_waiting()

    @property
    def keys_pending(self) -> bool:
        return self.key_queue.busy

    def show_email(self, email_id: str) -> None:
        self.attempt(self.mail.show_email(email_id))

    def show_search(self, query: str, account: str | None = None) -> None:
        self.attempt(self.mail.show(views.of_search(self.accounts, query, account)))

    def show_emails(self, title: str, ids: Callable[[Tx], list[str]], empty: str = "") -> None:
        self.attempt(self.mail.show(views.of_emails(self.accounts, title, ids, empty)))

    @property
    def ui(self) -> App[None]:
        return self
