"""The main thread of `mailflare sync`: a worker for each account, woken by changes to the store."""

import queue
import threading
import time
from collections.abc import Iterable
from contextlib import closing, suppress

from mailflare_services.authority import unfinished_filing
from mailflare_services.config.settings import Account
from mailflare_services.mime.read import parse
from mailflare_services.model.errors import MailflareError
from mailflare_services.model.text import counted
from mailflare_services.sending import outbox
from mailflare_services.store import state
from mailflare_services.store.database import ChangeWatcher
from mailflare_services.store.write_alarm import WriteAlarm
from mailflare_services.sync import changes, remarks
from mailflare_services.sync.syncer import Mode
from mailflare_services.sync.worker import Worker
from mailflare_tui.daemon.chores import run_chores
from mailflare_tui.daemon.progress import Progress
from mailflare_tui.runtime import last_delivery
from mailflare_tui.runtime.sync_process import is_orphaned
from mailflare_tui.runtime.workspace import Workspace

POLL_SECONDS = 0.03
CONFIG_SECONDS = 1
FIRST_MAIL_SECONDS = 3
SLEPT_SECONDS = 20
STOP_SECONDS = 2


class SyncRun:
    def __init__(self, workspace: Workspace, only: str | None, mode: Mode) -> None:
        self._workspace, self._only, self._mode = workspace, only, mode
        self._workers: dict[str, Worker] = {}
        self._progress = Progress()
        self._said: dict[str, str] = {}
        # Unlike an event, this queue may be used from a signal handler.
        self._nudges: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.stopped = threading.Event()

    def stop(self) -> None:
        self.stopped.set()
        self._nudge()

    def _nudge(self) -> None:
        self._nudges.put(None)

    def once(self) -> bool:
        """Returns whether all went well."""
        accounts = list(self._accounts().values())
        problems = self._sync(accounts)
        queued = self._newest_changes()
        chores = threading.Thread(
            target=run_chores, args=[self._workspace, self.stopped], daemon=True
        )
        if not self.stopped.is_set():
            chores.start()
        while chores.is_alive() and not self.stopped.is_set():
            chores.join(POLL_SECONDS)
        if not self._mode.fetch_only:
            # A Flow may have filed some of the new mail, or another account taken a copy.
            now = self._newest_changes()
            due = {key for key in now if now[key] > queued[key] or "done" in self._awaited(key)}
            for key, more in self._sync(a for a in accounts if a.key in due).items():
                problems[key] += more
            for key in problems:
                if waiting := len(self._awaited(key)):
                    problems[key].append(
                        f"The move of {counted(waiting, 'message')} to another account is not"
                        " finished. The originals stay until that account has synced."
                    )
        if self.stopped.is_set():
            self._progress.say("Stopped. The next sync goes on from here.")
            return False
        self._summarise(problems)
        # Imported late, because a new account's first screen waits for this process to start.
        from mailflare_tui.daemon.indexer import index_if_little_waits

        if left := index_if_little_waits(self._workspace):
            self._progress.say(left)
        stranded = self._stranded_mail()
        if stranded:
            self._progress.say(stranded)
        return not (stranded or any(problems.values()))

    def watch(self) -> None:
        checked_at, wall = time.monotonic(), time.time()
        db, changed = self._workspace.db, threading.Event()
        with (
            closing(ChangeWatcher(db)) as store,
            closing(WriteAlarm(db.path, self._nudge)) as alarm,
        ):
            self._follow_config()
            self._make_way_for_first_mail()
            threading.Thread(
                target=run_chores, args=[self._workspace, self.stopped, changed], daemon=True
            ).start()
            while not self.stopped.is_set() and not is_orphaned():
                if time.monotonic() - checked_at > CONFIG_SECONDS:
                    checked_at = time.monotonic()
                    self._follow_config()
                slept, wall = time.time() - wall > SLEPT_SECONDS, time.time()
                for worker in self._workers.values():
                    if slept and (syncer := worker.syncer):
                        syncer.reconnect()
                if self._poll(store, POLL_SECONDS if alarm.is_active else CONFIG_SECONDS):
                    changed.set()
                    self._tell_troubles()
        self.stopped.set()
        changed.set()
        self._stop_workers()
        if is_orphaned():
            # The app was killed or lost its terminal, so it could not do this itself.
            last_delivery.hand_over(self._workspace)

    def _make_way_for_first_mail(self) -> None:
        """Chores and reports load SQLAlchemy, which would hold up a new account's first screen."""
        deadline = time.monotonic() + FIRST_MAIL_SECONDS
        if self._awaits_first_mail():
            # This happens while the worker waits for the server.
            parse.load_libraries()
        while self._awaits_first_mail() and time.monotonic() < deadline:
            if self.stopped.is_set():
                return
            # Waiting on the event takes its lock, which a signal's handler would then wait for.
            time.sleep(POLL_SECONDS)

    def _awaits_first_mail(self) -> bool:
        return any(
            status.state in ("new", "syncing") and not (status.synced_at or status.total)
            for status in self._workspace.accounts()
            if status.account in self._workers
        )

    def _accounts(self) -> dict[str, Account]:
        accounts = self._workspace.current_settings().accounts
        return {key: account for key, account in accounts.items() if self._only in (None, key)}

    def _start(self, account: Account) -> None:
        worker = Worker(self._workspace.home, self._workspace.db, account, self._mode)
        self._workers[account.key] = worker
        worker.start(self._nudge)

    def _sync(self, accounts: Iterable[Account]) -> dict[str, list[str]]:
        self._workers = {}
        with closing(ChangeWatcher(self._workspace.db)) as store:
            for account in () if self.stopped.is_set() else accounts:
                self._start(account)
            while not self.stopped.is_set() and not all(
                worker.finished.is_set() for worker in self._workers.values()
            ):
                self._poll(store, POLL_SECONDS)
        self._stop_workers()
        return {key: worker.problems for key, worker in self._workers.items()}

    def _poll(self, store: ChangeWatcher, seconds: float) -> bool:
        with suppress(queue.Empty):
            self._nudges.get(timeout=seconds)
        if not store.changed():
            return False
        for worker in self._workers.values():
            if syncer := worker.syncer:
                syncer.wake()
        self._progress.show(s for s in self._workspace.accounts() if s.account in self._workers)
        return True

    def _stop_workers(self) -> None:
        """The process lives on until mail that is going out has gone. The rest can be cut off."""
        for worker in self._workers.values():
            worker.stop()
        for worker in self._workers.values():
            worker.wait(STOP_SECONDS)

    def _follow_config(self) -> None:
        try:
            wanted = self._accounts()
            self._said.pop("", None)
        except MailflareError as error:
            self._say_once("", f"{error} Sync goes on with the earlier settings.")
            return
        for key, worker in list(self._workers.items()):
            if wanted.get(key) != worker.account or worker.finished.is_set():
                # Its successor waits for the lock, and so for any delivery that is under way.
                self._workers.pop(key).stop()
                if worker.finished.is_set() and worker.problems:
                    self._say_once(key, f"{key}: {worker.problems[0]}")
        for key in wanted.keys() - self._workers.keys():
            self._start(wanted[key])

    def _tell_troubles(self) -> None:
        with self._workspace.db.read() as tx:
            standing = {key: remarks.of(tx, key) for key in self._workers}
        for key, sentences in standing.items():
            if sentences:
                self._say_once(f"{key} remarks", f"{key}: {' '.join(sentences)}")
        for status in self._workspace.accounts():
            if status.account in self._workers and status.state not in ("new", "syncing"):
                self._say_once(status.account, f"{status.account}: {status.detail or 'up to date'}")
        if stranded := self._stranded_mail():
            self._say_once("stranded mail", stranded)

    def _stranded_mail(self) -> str:
        if self._mode.fetch_only:
            return ""
        with self._workspace.db.read() as tx:
            return " ".join(outbox.stranded(tx, self._workspace.settings.accounts))

    def _say_once(self, subject: str, text: str) -> None:
        if self._said.get(subject) != text:
            self._said[subject] = text
            self._progress.say(text)

    def _newest_changes(self) -> dict[str, int]:
        with self._workspace.db.read() as tx:
            return {k: changes.newest_waiting(tx, k) for k in self._workspace.settings.accounts}

    def _awaited(self, account: str) -> list[str]:
        with self._workspace.db.read() as tx:
            return changes.awaiting_copies(tx, account)

    def _summarise(self, problems: dict[str, list[str]]) -> None:
        if cut_short := unfinished_filing.interrupted(self._workspace.db):
            self._progress.say(cut_short)
        details = {status.account: status.detail for status in self._workspace.accounts()}
        with self._workspace.db.read() as tx:
            for key, own in problems.items():
                for problem in dict.fromkeys(own):
                    self._progress.say(f"{key}: {problem}")
                if not own:
                    self._progress.say(f"{key}: {details.get(key) or remarks.summary(tx, key)}")
            if state.is_paused(tx):
                self._progress.say("Since the restore, changes wait until you resume in the app.")
