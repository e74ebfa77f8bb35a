"""Emptying the write-ahead log."""

import threading
from contextlib import closing
from pathlib import Path

from mailflare_services.store import erasing
from mailflare_services.store.database import connect
from tests.support.store import store_mail
from tests.support.sync import until


def test_the_log_is_emptied_after_another_checkpoint_but_not_under_a_lasting_read(db):
    with (
        closing(connect(db.path)) as reader,
        closing(connect(db.path)) as other,
        closing(connect(db.path)) as ours,
    ):
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM messages").fetchall()
        store_mail(db)
        ours.execute("PRAGMA busy_timeout = 50")
        assert not erasing.truncate_log(ours)
        ours.execute("PRAGMA busy_timeout = 60000")

        def checkpoint():
            while other.execute("PRAGMA wal_checkpoint(FULL)").fetchone()[0]:
                pass

        (waiting := threading.Thread(target=checkpoint)).start()
        until(lambda: ours.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()[0])
        threading.Timer(0.1, reader.rollback).start()

        assert erasing.truncate_log(ours)
        waiting.join()
        assert Path(f"{db.path}-wal").stat().st_size == 0
