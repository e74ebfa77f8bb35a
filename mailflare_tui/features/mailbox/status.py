"""Reads what the status bar shows, and passes on notices from the background."""

import time

from mailflare_services.model.status import Status
from mailflare_services.model.text import harmless
from mailflare_services.store import state
from mailflare_services.store.database import Tx
from mailflare_tui.shell.host import Host

NOTICES_AT_ONCE = 3
NOTICE_SECONDS = 10


class StatusWatch:
    def __init__(self, app: Host, first: Status) -> None:
        self._app = app
        self.status = first
        self.activity = ""
        """Long work of the app's own, such as a download."""
        self._last_notice = 0
        self._quiet_until = 0.0
        self._failures: set[str] = set()

    @property
    def is_catching_up(self) -> bool:
        """Whether a search could find more in a moment."""
        syncing = any(account.state in ("new", "syncing") for account in self.status.accounts)
        return syncing or self.status.unindexed > 0

    async def reload(self) -> None:
        self.status, notices = await self._app.store.read(self._read)
        failures = {status.detail for status in self.status.accounts if status.state == "failed"}
        for detail in failures - self._failures - {notice.text for notice in notices}:
            self._app.report(detail)
        self._failures = failures
        self._pass_on([notice for notice in notices if notice.id > self._last_notice])

    async def is_stale(self) -> bool:
        return await self._app.store.read(self._read) != (self.status, [])

    def _read(self, tx: Tx) -> tuple[Status, list[state.Notice]]:
        from mailflare_services.reviews import queue as review_queue
        from mailflare_services.search import completeness
        from mailflare_services.sending import outbox
        from mailflare_services.store import change_queue

        counts = outbox.counts(tx)
        status = Status(
            accounts=tuple(self._app.workspace.accounts()),
            changes=change_queue.waiting_count(tx),
            outbox=counts.total,
            outbox_problems=counts.problems,
            reviews=review_queue.count(tx),
            paused=state.is_paused(tx),
            unindexed=completeness.messages_waiting(
                tx, meaning=self._app.workspace.settings.search.meaning
            ),
        )
        return status, state.notices(tx)

    def _pass_on(self, notices: list[state.Notice]) -> None:
        """Shows a few notices at a time, so that none is pushed off the screen unread."""
        if not notices or time.monotonic() < self._quiet_until:
            return
        app = self._app
        if len(notices) > NOTICES_AT_ONCE:
            self._quiet_until = time.monotonic() + NOTICE_SECONDS
        for notice in notices[:NOTICES_AT_ONCE]:
            text, severity = notice.text, notice.severity
            app.ui.notify(harmless(text), severity=severity, timeout=NOTICE_SECONDS, markup=False)
            self._last_notice = notice.id
        shown = self._last_notice
        app.background(app.store.write(lambda tx: state.clear_notices(tx, shown)))
