"""Syncs one account in small steps, always taking the most urgent next."""

from collections.abc import Callable

from mailflare_services.accounts.secrets import Credential
from mailflare_services.config.settings import Account
from mailflare_services.model import clock
from mailflare_services.store import accounts, state
from mailflare_services.store.database import Database
from mailflare_services.sync import account_state, doubled_copies
from mailflare_services.sync.copies import Copies
from mailflare_services.sync.incoming import Incoming
from mailflare_services.sync.link import Link
from mailflare_services.sync.outgoing import Outgoing

PRUNE_SECONDS = 6 * clock.HOUR
RECORD_SECONDS = 3 * clock.MINUTE
"""How often the time of a routine look is recorded. Each write makes every window reload."""


class Engine:
    def __init__(
        self,
        db: Database,
        account: Account,
        *,
        pushes: bool = True,
        in_background: bool = False,
        on_uploaded: Callable[[], None] = lambda: None,
    ) -> None:
        self.link = Link(db, account, in_background=in_background)
        self.incoming = Incoming(self.link)
        self._copies = Copies(self.link, on_uploaded)
        self.uploader = self._copies.uploader
        self._outgoing = Outgoing(self.link, self._copies)
        self._pushes = pushes
        self._worked = False
        self._pruned_at = self._recorded_at = 0.0

    def connect(self, credential: Credential) -> None:
        self.link.session.connect(credential)
        account_state.bind_to_server(self.link.db, self.link.account)
        self.incoming.start_afresh()
        self._outgoing.start_afresh()
        self.want_recorded()

    def want_recorded(self) -> None:
        """Whoever has asked for mail is to see the time of this sync, even if it finds none."""
        self._recorded_at = 0.0

    def want_everything(self, *, afresh: bool = False) -> None:
        """`afresh` is for a person who asks: all is compared, and what failed is tried again."""
        self.link.problems = {
            key: text for key, text in self.link.problems.items() if key != text and not afresh
        }
        self.link.give_all_another_try()
        if afresh:
            self._copies.retry_now()
        self.incoming.want_survey(thorough=afresh, broken_too=afresh)
        self._outgoing.retry()

    def step(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Returns False once store and server agree. Raises if the connection is lost."""
        incoming, outgoing = self.incoming, self._outgoing
        self._pass_on_alerts()

        def keep_going() -> bool:
            needed = bool(outgoing.unbound)  # A held change is tried again after every batch.
            return not (needed or interrupted() or (self._pushes and outgoing.next_job()))

        if self._pushes and (job := outgoing.next_job()):
            if job():
                incoming.want_survey()
        elif incoming.look() or incoming.fetch(outgoing.unbound, keep_going):
            outgoing.retry_held()
        elif incoming.is_complete and outgoing.searched_everywhere():
            pass
        elif not (self._worked and incoming.review_departures()):
            if self._worked:
                self._finish()
            self._worked = False
            return False
        self._worked = True
        return True

    @property
    def problems(self) -> list[str]:
        return list(self.link.problems.values())

    def _pass_on_alerts(self) -> None:
        for alert in self.link.session.take_alerts():
            self.link.notify(f"{self.link.account.imap.host} says: “{alert}”.", "warning")

    def _finish(self) -> None:
        link = self.link
        if self.uploader.is_busy:
            with link.db.write() as tx:
                accounts.set_status(tx, link.account.key, "syncing")
            return
        with link.db.read() as tx:
            may_change = self._pushes and not state.is_paused(tx)
        if may_change:
            doubled_copies.remove(link)
        # A problem that is its own key was a single event, and has had its notice.
        lasting = [text for key, text in link.problems.items() if key != text]
        if not self.incoming.is_complete:
            lasting.append("Older mail follows by tomorrow, to stay within the provider's limit.")
        detail = lasting[0] if lasting else ""
        with link.db.write() as tx:
            changed = accounts.set_status(tx, link.account.key, "idle", detail)
            if changed or not 0 <= clock.now() - self._recorded_at < RECORD_SECONDS:
                accounts.set_synced(tx, link.account.key)
                self._recorded_at = clock.now()
        if not lasting and clock.now() - self._pruned_at > PRUNE_SECONDS:
            self._pruned_at = clock.now()
            account_state.prune(link.db, link.account.key)
