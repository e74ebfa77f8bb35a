"""The assistant's pane. It draws a session; what its keys and cards lead to is in `actions`."""

from time import monotonic
from typing import Self, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical

from mailflare_services.assistant.providers import endpoint
from mailflare_services.model.assistant import Card
from mailflare_services.model.mail import Email
from mailflare_tui.features.assistant import actions, fixed_cards
from mailflare_tui.features.assistant.header import PaneHeader
from mailflare_tui.features.assistant.session import Session
from mailflare_tui.shell.host import Host
from mailflare_tui.shell.selection import Selection
from mailflare_widgets.assistant_prompt import Prompt
from mailflare_widgets.assistant_transcript import Transcript
from mailflare_widgets.key_hints import KeyHints, key_label

RELOAD_SECONDS = 0.5
"""The pane rereads the store no more often than this, since a sync changes it without pause."""


class AssistantPane(Vertical):
    DEFAULT_CSS = "AssistantPane > KeyHints { dock: none; }"
    BINDINGS = [
        Binding("ctrl+c", "stop", "Stop the answer", priority=True, id="assistant.stop"),
        Binding("ctrl+r", "do('retry')", "Retry the last question", id="assistant.retry"),
        Binding("ctrl+o", "do('open_cited')", "Open the next cited mail", id="assistant.cited"),
        Binding("ctrl+s", "do('review_latest')", "Review the draft or plan", id="assistant.review"),
        Binding("ctrl+n", "do('new')", "New conversation", id="assistant.new"),
        Binding("ctrl+l", "do('history')", "Earlier conversations", id="assistant.history"),
        Binding("pageup", "turn(-1)", "Page up", priority=True, id="assistant.page_up"),
        Binding("pagedown", "turn(1)", "Page down", priority=True, id="assistant.page_down"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.header, self.transcript, self.prompt = PaneHeader(), Transcript(), Prompt()
        self.session: Session | None = None
        self.account_chosen = False
        """In a view of several accounts: whether the person has said which one."""
        self.last_cited = ""
        self._hints = KeyHints([])
        self._sessions: dict[str, Session] = {}
        self._view_account: str | None = None
        self._email: Email | None = None
        self._loaded: object = None
        self._loading = self._store_changed = False
        self._loaded_at = 0.0

    @property
    def mailflare(self) -> Host:
        return cast(Host, self.app)

    def compose(self) -> ComposeResult:
        yield from (self.header, self.transcript, self.prompt, self._hints)

    def on_mount(self) -> None:
        app = self.mailflare
        app.store_changed.subscribe(self, lambda _: setattr(self, "_store_changed", True))
        app.selection_changed.subscribe(self, self._follow_selection)
        app.settings_changed.subscribe(self, lambda _: self._settings_chosen(), immediate=True)
        self._settings = app.workspace.settings.assistant
        self.header.show_model(self._settings)
        self._follow_selection(app.selection)
        app.ticker.ticked.subscribe(self, lambda _: self._tick())

    def on_unmount(self) -> None:
        self.action_stop()

    def focus(self, scroll_visible: bool = True) -> Self:
        self.screen.set_focus(self.prompt, scroll_visible=False)
        return self

    def switch_to(self, account: str) -> Session:
        """A stream in the account that is left behind is cancelled."""
        if not self.session or self.session.account != account:
            self.action_stop()
            new = Session(self.mailflare.workspace, account)
            self.session = self._sessions.setdefault(account, new)
            self.transcript.follow()
        return self.session

    def _follow_selection(self, selection: Selection) -> None:
        account, self._email = selection.account, selection.email
        if account != self._view_account:
            self._view_account, self.account_chosen = account, account is not None
            if account:
                self.switch_to(account)
        self.redraw()

    def _settings_chosen(self) -> None:
        if self._follow_settings():
            self.action_stop()
        self.redraw()

    def _follow_settings(self) -> bool:
        """This runs on each tick too, since a turn rereads config.toml if it has been edited."""
        before, self._settings = self._settings, self.mailflare.workspace.settings.assistant
        if before != self._settings:
            self.header.show_model(self._settings)
        return before != self._settings

    @property
    def _showing(self) -> bool:
        return self.is_running and self.screen.is_current and all(n.display for n in self.ancestors)

    def _tick(self) -> None:
        session = self.session
        self._follow_settings()
        if session and (self._showing or session.run):
            run = session.run
            if run:
                self.mailflare.ticker.note_answer()
            elif self._store_changed:
                self.mailflare.ticker.speed_up()
            state = (session, session.conversation_id, run and id(run), run and run.changes)
            due = self._store_changed and monotonic() - self._loaded_at > RELOAD_SECONDS
            if (state != self._loaded or due) and not self._loading:
                self._loaded, self._store_changed, self._loading = state, False, True
                self.mailflare.background(self._reload(session))
            if run and run.model:
                self.header.located(run.model)
        self.redraw()

    async def _reload(self, session: Session) -> None:
        try:
            await session.reload(self.mailflare.store)
        finally:
            self._loading, self._loaded_at = False, monotonic()
        self.redraw()

    def redraw(self) -> None:
        """This is cheap when nothing has changed, since each part compares before it paints."""
        if not self._showing:
            return
        account = self.session.account if self.session else None
        email = self._email if self._email and account in (None, self._email.account) else None
        selected = f"↳ {email.subject or '(no subject)'}" if email else "No thread selected"
        if (count := len(self.mailflare.selection.thread_ids)) > 1:
            selected = f"{count:,} selected; it is told of one at most"
        flow = self.mailflare.selected_flow
        self.header.show_place(account, f"Flow selected · {selected}" if flow else selected)
        self.transcript.show(self._cards(email))
        self._hints.show(self._key_hints())

    def _key_hints(self) -> list[tuple[str, str]]:
        keymap, run = self.mailflare.keymap, self.session and self.session.run
        if not self.has_focus_within:
            waits = run and run.asking
            return [(keymap.label("assistant.focus"), "answer the request" if waits else "ask")]
        bindings = [
            b for b in (*self.BINDINGS, *self.transcript.BINDINGS) if isinstance(b, Binding)
        ]
        keys = {binding.id: binding.key for binding in bindings} | keymap.for_screens()

        def hint(id: str, word: str) -> tuple[str, str]:
            label = key_label(keys[f"assistant.{id}"].split(",")[0])
            return label.replace("ctrl+", "^").replace("Enter", "↵"), word  # The pane is narrow.

        if self.transcript.has_focus:
            offered = card.actions if (card := self.transcript.current) else ()
            return [hint(f"card.{name}", word) for name, word in offered] or [
                ("↓", "to the prompt")
            ]
        if run:
            return [("↵", "review"), hint("stop", "stop")] if run.asking else [hint("stop", "stop")]
        if not any(card.kind == "question" for card in self.transcript.cards):
            return [("↑", "choose"), hint("history", "history")]
        turn = actions.last_turn(self)
        ended_badly = any(card.kind == "problem" or card.key.startswith("end") for card in turn)
        offers = [
            (ended_badly, hint("retry", "retry")),
            (actions.reviewable(turn), hint("review", "review")),
            (actions.cited(turn), hint("cited", "cited")),
            (any(card.actions for card in turn), ("↑", "cards")),
        ]
        applying = [offer for applies, offer in offers if applies]
        return [*applying, hint("history", "history"), hint("new", "new")]

    def _cards(self, email: Email | None) -> list[Card]:
        session, app = self.session, self.mailflare
        cards = session.cards() if session else []
        if session and session.run:
            asking = session.run.asking
            return [*cards, fixed_cards.consent(asking[0])] if asking else cards
        if self._settings is None:
            return cards + fixed_cards.no_model(app.keymap.label("assistant.models"))
        if cards:
            return cards
        account = app.workspace.settings.accounts.get(session.account if session else "")
        asks = account is None or account.ask_before_sharing
        notice = endpoint.sharing_notice(self._settings, asks=asks) if self.header.remote else None
        return fixed_cards.starters(thread_selected=email is not None, sharing_notice=notice)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """With nothing to stop, ctrl+c copies, as in any other field."""
        return action != "stop" or bool(self.session and self.session.run)

    def action_stop(self) -> None:
        if self.session:
            self.session.stop()

    def action_do(self, name: str) -> None:
        self.mailflare.attempt(lambda: getattr(actions, name)(self))

    def action_turn(self, pages: int) -> None:
        self.transcript.move(pages * max(self.transcript.page - 2, 1))

    def on_prompt_submitted(self) -> None:
        self.action_do("submit")

    def on_prompt_left(self) -> None:
        self.transcript.enter()

    def on_transcript_left(self) -> None:
        self.prompt.focus()

    def on_show(self) -> None:
        self.redraw()

    def on_descendant_focus(self) -> None:
        self.redraw()

    def on_transcript_moved(self) -> None:
        self.redraw()

    def on_transcript_acted(self, event: Transcript.Acted) -> None:
        self.mailflare.attempt(actions.act(self, event.card, event.action))
