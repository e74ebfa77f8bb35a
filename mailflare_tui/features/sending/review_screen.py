"""Review and send: the only screen from which mail can leave."""

import asyncio
from enum import Enum, auto

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from mailflare_services.authority import approval
from mailflare_services.crypto.choosing import KeysLacking
from mailflare_services.drafts import revisions, seen, warnings
from mailflare_services.model import clock
from mailflare_services.model.callers import PERSON, describe_author
from mailflare_services.model.drafts import Draft, DraftState, SendRequest
from mailflare_services.model.errors import Conflict, InvalidArgument, MailflareError
from mailflare_services.model.reviews import Feedback
from mailflare_services.model.text import counted, one_line
from mailflare_services.sending import snapshot
from mailflare_services.sending.snapshot import Snapshot
from mailflare_services.store.database import Tx
from mailflare_tui.features.sending import exchange, protection, reminder, review_page
from mailflare_tui.features.sending.exchange import Exchange
from mailflare_tui.features.sending.review_files import choose_and_open
from mailflare_tui.features.sending.undo_key import UndoesSend
from mailflare_tui.shell import dialogs
from mailflare_tui.shell.host import Host
from mailflare_tui.shell.queued_review import Place, QueuedReview, ask_feedback
from mailflare_tui.shell.tasks import sentence_for
from mailflare_tui.shell.time_dialog import ask_time
from mailflare_widgets.bar import TitleBar
from mailflare_widgets.key_hints import KeyHints


class Verdict(Enum):
    APPROVED = auto()
    REJECTED = auto()
    DISCARDED = auto()
    EDIT = auto()
    LATER = auto()


class _Page(VerticalScroll):
    BINDINGS = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("space", "page_down", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
    ]


class ReviewScreen(QueuedReview[Verdict], UndoesSend):
    DEFAULT_CSS = """
    ReviewScreen {
        _Page { height: 1fr; padding: 0 1; margin-top: 1; }
        .row { height: auto; }
        .label { width: 10; color: $text-muted; }
        .value { width: 1fr; }
        .warning Static { color: $warning; }
        .warning .label { text-style: bold; }
        .note .value { border-left: outer $secondary; padding-left: 1; }
        .rule { height: 1; border-top: solid $border-blurred; border-title-color: $text-muted; }
        #void { display: none; padding: 0 1; background: $error 25%; text-style: bold; }
        #status { height: 1; padding: 0 1; background: $panel; color: $text-muted; }
        #summary { width: 1fr; }
        #unseen { width: auto; color: $warning; text-style: bold; }
        &.-armed #summary { color: $foreground; }
    }
    """
    BINDINGS = [
        Binding("ctrl+y", "approve", "Approve and send", id="review.approve"),
        Binding("e", "edit", "Edit", id="review.edit"),
        Binding("d", "reject", "Reject", id="review.reject", tooltip="Reject, or discard"),
        Binding("f", "feedback", "Say why", id="review.feedback", tooltip="Reject, and say why"),
        Binding("o", "open_file", "Open a file", id="review.open_file"),
        Binding("l", "schedule", "Send later", id="review.schedule", tooltip="Choose when to send"),
        Binding("b", "remind", "Remind me", id="review.remind", tooltip="If nobody answers"),
        Binding("r", "renew", "Review again", id="review.renew"),
        Binding(
            "p",
            "unprotect",
            "Do without",
            id="review.unprotect",
            tooltip="Do without the key that is lacking",
        ),
        Binding("escape", "later", "Back", id="review.later", tooltip="Decide later"),
    ]

    def __init__(
        self, app: Host, draft: Draft, place: Place | None = None, send_at: float | None = None
    ) -> None:
        super().__init__(place)
        self.send_at = send_at
        self._mailflare = app
        self._draft = draft
        self._snapshot: Snapshot | None = None
        self._lack: KeysLacking | None = None
        self._request: SendRequest | None = None
        notes = [place.label if place else "", draft.account]
        self._title = TitleBar("Review and send", " · ".join(filter(None, notes)))
        self._page = _Page()
        self._void = Static(id="void", markup=False)
        self._summary = Static(id="summary")
        self._unseen = Static(id="unseen")

    def compose(self) -> ComposeResult:
        yield from (self._title, *self.queue_panel(), self._page, self._void)
        yield Horizontal(self._summary, self._unseen, id="status")
        yield KeyHints()

    async def on_mount(self) -> None:
        self._mailflare.store_changed.subscribe(self, self._check_current)
        self.set_interval(10, self._check_current)
        for change in ("scroll_y", "virtual_size"):
            self.watch(self._page, change, self._show_unseen)
        if await protection.applies(self._mailflare, self._draft):
            self.action_renew()
        else:
            # The load is awaited, so that the title never shows before the mail does.
            await self._load()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_unseen)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "feedback":
            return self._request is not None
        if action == "unprotect":
            return self._lack is not None
        if action in ("renew", "approve", "schedule"):
            return (action == "renew") == self._void.display
        if action == "open_file":
            return bool(self._snapshot and self._snapshot.shown.attachments)
        return True

    def action_open_file(self) -> None:
        if shown := self._snapshot:
            files, secret = shown.shown.attachments, shown.protection.is_confidential
            self._mailflare.attempt(choose_and_open(self._mailflare, files, secret=secret))

    def action_renew(self) -> None:
        self._snapshot = None
        self.disarm()
        self.run_worker(self._load(), exclusive=True, group="load")

    async def _load(self) -> None:
        account = self._mailflare.workspace.settings.accounts.get(self._draft.account)

        def take(tx: Tx) -> tuple[Snapshot, list[str], Exchange]:
            if account is None:
                raise InvalidArgument(f"The account {self._draft.account} is no longer set up.")
            taken = snapshot.take(tx, account, self._draft.id, self.send_at)
            return taken, warnings.of(tx, account, taken.draft), exchange.about(tx, taken.draft)

        self._lack = None
        try:
            taken, found, said = await protection.read(self._mailflare, self._draft, take)
        except KeysLacking as lack:
            self._lack = lack
            await self._page.remove_children()
            self._make_void(protection.choices(lack))
            return
        except Exception as error:
            self._make_void(sentence_for(error))
            return
        async with self._page.batch():
            await self._page.remove_children()
            await self._page.mount_all(review_page.page(taken, found, said))
        self._page.scroll_home(animate=False)
        self.call_after_refresh(self._show_unseen)
        self._summary.update(review_page.summary(taken, found))
        self._snapshot, self._draft, self._void.display = taken, taken.draft, False
        self._request = said.request
        self.refresh_bindings()
        self.call_after_refresh(self._show_unseen)
        self.item_shown()
        await self._check_current()
        if taken.draft.author != PERSON:
            store = self._mailflare.store
            self._mailflare.background(store.write(lambda tx: seen.record(tx, taken.draft)))

    async def _check_current(self, _: None = None) -> None:
        """New text never replaces what the person has been reading; they must ask for it."""
        if (shown := self._snapshot) is None:
            return
        request = self._request
        now, ended = await self._mailflare.store.read(
            lambda tx: (
                revisions.get(tx, self._draft.id),
                approval.why_ended(tx, request.id) if request else None,
            )
        )
        if shown is not self._snapshot:
            return
        if now is None or now.state != DraftState.OPEN:
            self._make_void("This draft has been approved or discarded elsewhere.")
        elif now.revision != self._draft.revision:
            self._make_void("The draft has changed, so what is shown here cannot be sent.")
        elif ended:
            self._request = None
            self._make_void(ended)
        elif clock.now() - shown.taken > snapshot.LIFETIME:
            self._make_void("This review is over 15 minutes old, so it needs a new look.")

    def _make_void(self, reason: str) -> None:
        self._snapshot = None
        self.disarm()
        self._void.update(one_line(reason))
        self._void.display = True
        self.refresh_bindings()
        self.call_after_refresh(self._show_unseen)

    def _show_unseen(self) -> None:
        above = round(self._page.scroll_y)
        below = self._page.max_scroll_y - above
        more = f"↓ {counted(below, 'more line')} (Space)" if below > 0 else ""
        self._unseen.update(more or (f"↑ {counted(above, 'line')} above" if above else ""))

    def approve(self) -> None:
        if shown := self._snapshot:
            self._snapshot = None
            self._mailflare.attempt(self._queue(shown))

    async def _queue(self, shown: Snapshot) -> None:
        workspace = self._mailflare.workspace
        undo_seconds = workspace.settings.sending.undo_seconds
        request_id = self._request.id if self._request else None
        try:
            await asyncio.to_thread(approval.approve, workspace.db, shown, undo_seconds, request_id)
        except MailflareError as error:
            self._make_void(f"Nothing was sent. {error}")
        else:
            self._leave(Verdict.APPROVED)

    def action_unprotect(self) -> None:
        self._mailflare.attempt(self._unprotect)

    async def _unprotect(self) -> None:
        if self._lack and await protection.weaken(self._mailflare, self._draft, self._lack):
            self.action_renew()

    def action_edit(self) -> None:
        self._leave(Verdict.EDIT)

    def action_later(self) -> None:
        self._leave(Verdict.LATER)

    def action_reject(self) -> None:
        self._mailflare.attempt(self._reject)

    async def _reject(self) -> None:
        draft = self._draft
        if await asyncio.to_thread(approval.reject, self._mailflare.workspace.db, draft):
            self._leave(Verdict.REJECTED)
        elif await dialogs.confirm(self.app, "Discard", "Discard this draft?"):
            await self._mailflare.store.write(
                lambda tx: revisions.discard(tx, draft.id, draft.revision, PERSON), durable=True
            )
            self._leave(Verdict.DISCARDED)

    def action_feedback(self) -> None:
        self._mailflare.attempt(self._reject_with_reason)

    async def _reject_with_reason(self) -> None:
        app, draft = self._mailflare, self._draft
        if (reason := await ask_feedback(app, describe_author(draft.owner))) is None:
            return
        if not await asyncio.to_thread(approval.reject, app.workspace.db, draft, reason):
            raise Conflict(f"That request no longer waits, so nobody was told: “{reason}”")
        if reason:
            app.feedback_given.publish(
                Feedback("mail", draft.id, draft.account, draft.owner, reason)
            )
        self._leave(Verdict.REJECTED)

    def action_remind(self) -> None:
        self._mailflare.attempt(reminder.ask(self._mailflare, self._draft.id))

    def action_schedule(self) -> None:
        self._mailflare.attempt(self._schedule)

    async def _schedule(self) -> None:

        if self.send_at:
            choices = {"Send at another time": False, "Send now": True}
            at_once = await dialogs.pick(self.app, "Send later", choices)
            if at_once is None:
                return
            if at_once:
                self._send_at(None)
                return
        needs = "Mailflare or `mailflare sync --watch` must be running at that time."
        if chosen := await ask_time(self._mailflare, "Send later", needs):
            self._send_at(chosen)

    def _send_at(self, time: float | None) -> None:
        self.send_at = time
        if not self._void.display:
            self.action_renew()

    def _leave(self, verdict: Verdict) -> None:
        self.disarm()
        if self.is_active:
            self.dismiss(verdict)
