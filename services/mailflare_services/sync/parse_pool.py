"""Parses and compresses the mail of a large sync in other processes.

They are started afresh, since forking a process with threads is unsafe. Each ends when its pipe
closes, and so also when the sync process is killed. The workers of `multiprocessing` would stay.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue

from mailflare_services.store.ingest import Prepared

MESSAGES_PER_TASK = 25
NICENESS = 5
"""The screen and the writer go first."""

Jobs = Mapping[int, Callable[[], Prepared]]
"""By UID. Each is a `functools.partial` of `ingest.prepare`, which can be pickled."""

log = logging.getLogger(__name__)


class ParsePool:
    """Each of its threads starts one process at its first task, and waits for its answers."""

    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size)
        self._local = threading.local()
        self._children: list[tuple[subprocess.Popen[bytes], Connection]] = []
        self._failed = False

    def submit(self, jobs: Jobs) -> list[Future[dict[int, Prepared]]]:
        """The results leave out whatever failed, which the caller then prepares itself."""
        pairs = list(jobs.items())
        return [
            self._threads.submit(self._run, dict(pairs[start : start + MESSAGES_PER_TASK]))
            for start in range(0, len(pairs), MESSAGES_PER_TASK)
        ]

    def _run(self, jobs: Jobs) -> dict[int, Prepared]:
        if self._failed:
            return {}
        try:
            if not hasattr(self._local, "pipe"):
                self._local.pipe = self._start_child()
            self._local.pipe.send(jobs)
            prepared, records = self._local.pipe.recv()
        except Exception as error:
            log.warning("Sync goes on without its parsing processes: %s", type(error).__name__)
            self._failed = True
            return {}
        for record in records:
            logging.getLogger(record.name).handle(record)
        return dict(prepared)

    def _start_child(self) -> Connection:
        ours, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                # -P: the current folder may hold anything, and must not be searched for modules.
                [sys.executable, "-P", "-m", __name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        self._children.append((process, ours))
        return ours

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for process, pipe in self._children:
            process.kill()
            process.wait()
            pipe.close()


def _serve(parent: Connection) -> None:
    os.nice(NICENESS)
    records = SimpleQueue[logging.LogRecord]()
    logging.getLogger("mailflare_services").addHandler(QueueHandler(records))
    with suppress(EOFError, OSError):
        while True:
            prepared = {}
            for uid, job in parent.recv().items():
                # The sync process meets the same fault, and logs it.
                with suppress(Exception):
                    prepared[uid] = job()
            parent.send((prepared, [records.get() for _ in range(records.qsize())]))


if __name__ == "__main__":
    _serve(Connection(sys.stdin.fileno()))
