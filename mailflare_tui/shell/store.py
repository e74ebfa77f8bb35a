"""The screens' way to the store. Reads and writes run on threads, so that none holds up a key."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mailflare_services.store.database import ChangeWatcher, Database, Tx

T = TypeVar("T")


class Store:
    def __init__(self, db: Database, on_change: Callable[[], None]) -> None:
        self._db = db
        self._on_change = on_change
        self._watcher = ChangeWatcher(db)
        self._event_loop_thread: threading.Thread | None = None
        # There is one writer, so that writes land in the order of the keys, even behind a lock.
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="writer")
        self.has_own_changes = False
        """Whether the app itself has written since the last poll."""

    def poll(self) -> None:
        self._event_loop_thread = threading.current_thread()
        self.has_own_changes = False
        if self._watcher.changed():
            self._on_change()

    async def read(self, work: Callable[[Tx], T]) -> T:
        return await asyncio.to_thread(self.read_off_loop, work)

    def read_off_loop(self, work: Callable[[Tx], T]) -> T:
        """For code that is on a worker thread already, or runs before the first paint."""
        if threading.current_thread() is self._event_loop_thread:
            raise RuntimeError("This read would hold up keys; await store.read instead.")
        with self._db.read() as tx:
            return work(tx)

    def write(self, work: Callable[[Tx], T], *, durable: bool = False) -> "asyncio.Future[T]":
        def transact() -> T:
            with self._db.write(durable=durable) as tx:
                return work(tx)

        return self.in_turn(transact)

    def in_turn(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        """For work that opens its own write transactions."""
        written = self._writer.submit(work)
        written.add_done_callback(lambda _: setattr(self, "has_own_changes", True))
        # Quitting cancels whoever waits, and the shield lets the write finish even so.
        return asyncio.shield(asyncio.wrap_future(written))

    def close(self) -> None:
        """Waits for the writes that are still queued."""
        self._writer.shutdown()
        self._watcher.close()
