"""The pane's conversation, and the turn that is running in it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING

from mailflare_services.assistant import citations, conversations
from mailflare_services.assistant.providers.protocol import Model
from mailflare_services.model import clock
from mailflare_services.model.assistant import Card, ConsentRequest
from mailflare_services.model.errors import MailflareError
from mailflare_services.store.database import Tx
from mailflare_tui.runtime.workspace import Workspace
from mailflare_tui.shell.loop_thread import LoopThread
from mailflare_tui.shell.store import Store

if TYPE_CHECKING:
    from mailflare_services.assistant.record import Record

STILL_CURRENT = 8 * clock.HOUR
"""An older conversation is left in the history at start, unless it was interrupted."""


@dataclass
class Run:
    """A turn's progress. Its thread only assigns fields and the screen only reads them."""

    conversation_id: str | None
    changes: int = 0
    streamed: tuple[int, str] = (0, "")
    model: Model | None = None
    asking: "tuple[ConsentRequest, Future[bool]] | None" = None
    job: LoopThread[None] = field(init=False)

    def changed(self, conversation_id: str) -> None:
        self.conversation_id = conversation_id
        self.changes += 1

    def connected(self, model: Model) -> None:
        self.model = model

    async def ask_person(self, request: ConsentRequest) -> bool:
        self.asking = (request, answer := Future[bool]())
        try:
            return await asyncio.wrap_future(answer)
        finally:
            self.asking = None


class Session:
    """The conversation of one account. The pane keeps one for each account that it has shown."""

    def __init__(self, workspace: Workspace, account: str) -> None:
        self.account = account
        self.run: Run | None = None
        self._workspace = workspace
        self._last_run: Run | None = None
        self._opened: str | None = None
        self._restored = False
        self._cards: list[Card] = []
        self._known: set[str] = set()

    @property
    def conversation_id(self) -> str | None:
        return self.run.conversation_id if self.run else self._opened

    def open(self, conversation_id: str | None) -> None:
        """None starts a new conversation."""
        self.stop()
        self.run, self._opened, self._restored, self._cards = None, conversation_id, True, []

    def stop(self) -> None:
        if self.run:
            self.run.job.cancel()

    def start(self, record_for: Callable[[str | None], "Record"]) -> Run:
        """`record_for` stores a question, or reopens the last, in the given conversation."""
        self.stop()
        before, run = self._last_run, Run(self.conversation_id)
        interrupts = self.run is not None
        self.run = self._last_run = run
        self._restored = True
        run.job = LoopThread(self._turn(run, before, interrupts, record_for))
        return run

    async def _turn(
        self,
        run: Run,
        before: Run | None,
        interrupts: bool,
        record_for: Callable[[str | None], "Record"],
    ) -> None:
        if before:
            # A stopped turn ends only once its tool has.
            await before.job.ended()
            if interrupts:
                run.conversation_id = before.conversation_id
        record = record_for(run.conversation_id)
        record.on_change = run.changed
        run.changed(record.conversation_id)

        from mailflare_services.assistant.turn import Listener, Turn

        listener = Listener(
            run.connected,
            lambda id, text: setattr(run, "streamed", (id, text)),
            run.ask_person,
        )
        workspace = self._workspace
        turn = Turn(record, workspace.toolbox, workspace.current_settings(), listener)
        with suppress(MailflareError):  # The turn has stored it, so it shows as a card.
            await turn.run()

    def finish(self, run: Run) -> None:
        if run is self.run:
            self.run, self._opened = None, run.conversation_id

    async def reload(self, store: Store) -> None:
        if not self._restored:
            found = await store.read(self._current)
            if not self._restored:
                self.open(found)
        id, live = self.conversation_id, self.run is not None
        loaded = await store.read(lambda tx: _load(tx, id, live)) if id else ([], set())
        if id == self.conversation_id:
            self._cards, self._known = loaded

    def _current(self, tx: Tx) -> str | None:
        found = conversations.latest(tx, self.account)
        if found is None:
            return None
        recent = found.updated > clock.now() - STILL_CURRENT
        return found.id if recent or conversations.is_unfinished(tx, found.id) else None

    def cards(self) -> list[Card]:
        """The cards as last loaded, with the text that has streamed in since."""
        id, text = self.run.streamed if self.run else (0, "")
        return [
            replace(card, body=citations.numbered(citations.settled(text), self._known, []))
            if card.status == "running" and card.key == f"e{id}"
            else card
            for card in self._cards
        ]


def _load(tx: Tx, conversation_id: str, live: bool) -> tuple[list[Card], set[str]]:
    from mailflare_services.assistant import cards

    import_module("markdown_it")  # Loaded on the event loop, it would hold up a key.
    entries = conversations.entries(tx, conversation_id)
    known = {id for entry in entries for id in entry.emails}
    return cards.of_conversation(tx, entries, live=live), known
