"""Keeps one account's engine connected and busy, and answers the requests made of it."""

import logging
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from mailflare_services.accounts import secrets
from mailflare_services.config.settings import Account
from mailflare_services.imap.errors import AccessDenied, Disconnected, Refused
from mailflare_services.imap.idle import Idler
from mailflare_services.model.errors import (
    LoginRefused,
    MailflareError,
    NotFound,
    ProviderUnavailable,
    SecretUnavailable,
    StoreError,
)
from mailflare_services.store import accounts, fetch_requests
from mailflare_services.store.database import Database
from mailflare_services.store.fetch_requests import Request
from mailflare_services.store.write_faults import WriteFault
from mailflare_services.sync import holds
from mailflare_services.sync.backoff import Backoff
from mailflare_services.sync.courier import Courier
from mailflare_services.sync.download import download_whole
from mailflare_services.sync.engine import Engine
from mailflare_services.sync.link import Outdated

SURVEY_SECONDS = 30
POLL_SECONDS = 10
"""How often INBOX is looked at while nothing idles on it."""
TICK_SECONDS = 1
TICKING_SECONDS = 15
"""How long the ticks go on after a change, since a draft is due only once it has rested."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mode:
    watch: bool = False
    fetch_only: bool = False
    on_request: bool = False
    """A tool's request started it, and no person's command, so an earlier hold still applies."""

    def serves(self, request: Request) -> bool:
        return not (self.fetch_only and request.kind == "sync")


class Syncer:
    """Whoever runs it holds the account's lock. Other threads may `wake` and `stop` it."""

    def __init__(self, db: Database, account: Account, mode: Mode, hold_file: Path) -> None:
        self._db, self._account, self._mode = db, account, mode
        self._engine = Engine(
            db,
            account,
            pushes=not mode.fetch_only,
            in_background=mode.watch or mode.on_request,
            on_uploaded=self.wake,
        )
        self._session = self._engine.link.session
        self._write_fault = WriteFault(db.path, account.key)
        self._backoff = Backoff(hold_file)
        if mode.on_request:
            self._backoff.resume()
        self._login = ""
        """The fingerprint of the login that was tried last."""
        self._woken, self._stopped, self._inbox_news = (threading.Event() for _ in range(3))
        self.courier = Courier(db, account, watch=mode.watch, on_flushed=self.wake)
        self._flush: Future[list[str]] | None = None
        self._idler: Idler | None = None
        self._requests: dict[int, Request] = {}
        self._surveyed_at = self._polled_at = self._woken_at = 0.0

    def wake(self) -> None:
        self._woken_at = time.monotonic()
        self._woken.set()
        self.courier.wake()

    def reconnect(self) -> None:
        """After the machine has slept its connections look open, and are dead."""
        self._session.close()
        self._engine.uploader.cancel()
        self.wake()

    def stop(self) -> None:
        self._stopped.set()
        self.courier.stop()
        self.reconnect()

    def run(self) -> list[str]:
        """Until stopped or, without `watch`, until all is done. Returns what went wrong."""
        if not self._mode.fetch_only:
            self.courier.start()
            self._flush = self.courier.flush()
        try:
            while not self._stopped.is_set():
                self._woken.clear()
                # Read first: a delivery that ends during the step leaves a Sent copy to file.
                delivered = self._flush is None or self._flush.done()
                if self._work(delivered):
                    continue
                if delivered and not (self._mode.watch or self._requests or self._is_waiting()):
                    break
                self._woken.wait(self._pause())
        finally:
            self._disconnect()
            self._engine.uploader.cancel()
            self.courier.stop()
            self.courier.join()
        return self._problems()

    def _pause(self) -> float:
        """A connected watcher that nothing has woken lately sleeps until its next look."""
        now = time.monotonic()
        if not self._session.is_open or now - self._woken_at < TICKING_SECONDS:
            return TICK_SECONDS
        next_look = min(self._polled_at + POLL_SECONDS, self._surveyed_at + SURVEY_SECONDS)
        return max(next_look - now, TICK_SECONDS) if self._mode.watch else TICK_SECONDS

    def _is_waiting(self) -> bool:
        """For a large upload, or for the end of a short pause that the server asked for."""
        return self._engine.uploader.is_busy if self._session.is_open else self._backoff.will_retry

    def _problems(self) -> list[str]:
        undelivered = self._flush.result() if self._flush and self._flush.done() else []
        unreachable = [self._backoff.error] if self._backoff.error else []
        return [*unreachable, *self._engine.problems, *undelivered]

    def _work(self, delivered: bool) -> bool:
        """Returns whether there is more to do at once."""
        try:
            if self._take_requests():
                return True
            busy = self._step()
            if self._session.is_open:
                self._write_fault.step_succeeded(is_last=not busy)
            uploading = self._session.is_open and self._engine.uploader.is_busy
            self._answer(done=delivered and not busy and not uploading)
            return busy
        except Exception as error:
            if not self._stopped.is_set():
                self._failed(error)
            return self._backoff.is_over

    def _step(self) -> bool:
        if not self._session.is_open and not (self._backoff.is_over and self._connect()):
            return False
        self._keep_time()
        for request in [request for request in self._requests.values() if request.kind == "body"]:
            self._fetch_body(request)
        busy = self._engine.step(self._has_news)
        if not busy:
            self._backoff.succeeded()
        if self._mode.watch and not self._idler and self._session.has("IDLE"):
            self._idler = Idler(self._account, self._on_inbox_news)
            self._idler.start(self._session.credential)
        return busy

    def _connect(self) -> bool:
        """False if a hold forbids the login."""
        self._disconnect()
        self._login = ""
        credential = secrets.credential(self._account)
        self._login = holds.fingerprint(self._account, credential)
        if self._backoff.holds_back(self._login, retry=self._mode.watch):
            return False
        with self._db.write() as tx:
            accounts.begin_first_sync(tx, self._account.key)
        try:
            self._engine.connect(credential)
        except LoginRefused:
            if credential.oauth:  # The token was renewed, and the new one refused as well.
                self._login = holds.fingerprint(self._account, secrets.credential(self._account))
            raise
        self._surveyed_at = self._polled_at = time.monotonic()
        if self._backoff.connected() and not self._mode.fetch_only:
            self.courier.flush()  # The network is back, and most likely for SMTP as well.
        return True

    def _disconnect(self) -> None:
        self._session.close()
        if self._idler:
            self._idler.stop()
            self._idler = None

    def _keep_time(self) -> None:
        now = time.monotonic()
        if self._is_time_to_poll():
            self._polled_at = now
            if not (self._idler and self._idler.listening):
                self._inbox_news.set()
        if self._inbox_news.is_set():
            self._inbox_news.clear()
            self._engine.incoming.want_inbox()
        if not self._engine.incoming.has_new_mail:
            return  # A survey that takes longer than the interval must not starve the backlog.
        if self._mode.watch and now - self._surveyed_at > SURVEY_SECONDS:
            self._surveyed_at = now
            self._engine.want_everything()

    def _on_inbox_news(self) -> None:
        self._inbox_news.set()
        self.wake()

    def _is_time_to_poll(self) -> bool:
        return self._mode.watch and time.monotonic() - self._polled_at > POLL_SECONDS

    def _has_news(self) -> bool:
        urgent = self._stopped.is_set() or self._inbox_news.is_set()
        return urgent or self._is_time_to_poll() or bool(self._new_requests())

    def _new_requests(self) -> list[Request]:
        with self._db.read() as tx:
            waiting = fetch_requests.waiting(tx, self._account.key)
        return [
            request
            for request in waiting
            if request.id not in self._requests and self._mode.serves(request)
        ]

    def _take_requests(self) -> bool:
        new = self._new_requests()
        for request in new:
            self._requests[request.id] = request
            by_command = request.kind in ("sync", "everything")
            if request.kind == "folder":
                self._engine.incoming.want_folder(request.subject)
                continue
            self._backoff.cut_short(by_command=by_command)
            self._engine.want_recorded()
            if by_command:
                self._engine.want_everything(afresh=True)
            elif request.kind == "mail":
                self._engine.incoming.want_survey(thorough=True)
            if request.kind == "sync":
                self._flush = self.courier.flush()
        return bool(new)

    def _fetch_body(self, request: Request) -> None:
        error = ""
        try:
            download_whole(self._engine.link, request.subject)
        except Outdated:
            error = "That message's folder has changed on the server; try again shortly."
        except Refused as refusal:
            error = f"The server would not hand over that message: {refusal}."
        except NotFound as missing:
            error = str(missing)
        self._finish([request], error)

    def _answer(self, *, done: bool) -> None:
        offline = not self._session.is_open
        whole = [
            request for request in self._requests.values() if request.kind in ("sync", "everything")
        ]
        if done and whole:
            self._finish(whole, "\n".join(self._problems()))
        if offline or self._engine.incoming.has_new_mail:
            others = [request for request in self._requests.values() if request not in whole]
            self._finish(others, self._backoff.error if offline else "")

    def _finish(self, requests: list[Request], error: str) -> None:
        if requests:
            with self._db.write() as tx:
                fetch_requests.finish(tx, (request.id for request in requests), error)
            for request in requests:
                del self._requests[request.id]

    def _failed(self, error: Exception) -> None:
        self._disconnect()
        if not isinstance(error, MailflareError):
            log.error("Sync failed.", exc_info=error)
            error = MailflareError(f"Sync met an unexpected {type(error).__name__}; see the log.")
        elif isinstance(error, Refused):
            error = MailflareError(f"The IMAP server {self._account.imap.host} said “{error}”.")
        if isinstance(error, Disconnected) and self._backoff.forgives_drop():
            return
        self._backoff.failed(error, retry=self._mode.watch, login=self._login)
        needs_person = isinstance(error, (LoginRefused, SecretUnavailable, AccessDenied))
        offline = isinstance(error, ProviderUnavailable) and not needs_person
        state = "offline" if offline else "failed"
        try:
            with self._db.write() as tx:
                accounts.set_status(tx, self._account.key, state, str(error))
        except StoreError as fault:
            self._write_fault.record(fault)
            # The requests cannot be answered either, and must not keep a one-shot run alive.
            self._requests.clear()
            if not self._mode.watch:
                self._stopped.set()
