"""Parsing in other processes."""

from contextlib import closing
from functools import partial

import pytest

from mailflare_services.store import ingest
from mailflare_services.sync import download, parse_pool, scan
from mailflare_services.sync.parse_pool import ParsePool
from tests.support.store import make_mail
from tests.support.sync import on, until

SUBJECTS = list("abcdefg")


def job(raw):
    return partial(ingest.prepare, "seed", raw, received=1)


def test_results_equal_those_made_in_place_and_a_child_ends_with_its_pipe():
    jobs = {uid: job(make_mail(f"Café {uid}", html="<p>会議</p>")) for uid in range(3)}

    with closing(ParsePool(2)) as pool:
        [task] = pool.submit(jobs | {9: job(None)})

        assert task.result() == {uid: run() for uid, run in jobs.items()}
        [(process, pipe)] = pool._children
        pipe.close()
        assert process.wait(30) == 0


def test_what_a_child_logs_reaches_the_log_once(caplog):
    with closing(ParsePool(1)) as pool:
        for jobs in ({1: partial(ingest.parse, None)}, {2: job(make_mail("Sound"))}):
            pool.submit(jobs)[0].result()

    assert [record.name for record in caplog.records] == ["mailflare_services.mime.read.parse"]


@pytest.fixture
def parsed_here(box, monkeypatch):
    """The subjects of what the sync process parses itself, of a backlog in batches of two."""
    monkeypatch.setattr(scan, "NEWEST", 1)
    monkeypatch.setattr(download, "BATCH_MESSAGES", 2)
    monkeypatch.setattr(download, "POOL_FROM_MESSAGES", 1)
    monkeypatch.setattr(download, "usable_cores", lambda: 2)
    for subject in SUBJECTS:
        box.other.add(subject)
    subjects, parse = [], ingest.parse

    def noting(raw):
        subjects.append((parsed := parse(raw)).subject)
        return parsed

    monkeypatch.setattr(ingest, "parse", noting)
    return subjects


@on("dovecot")
def test_a_large_backlog_is_parsed_by_children_that_end_with_it(box, parsed_here, monkeypatch):
    pools = []
    monkeypatch.setattr(
        parse_pool, "ParsePool", lambda size: pools.append(ParsePool(size)) or pools[-1]
    )

    box.sync()

    assert sorted(box.subjects()) == SUBJECTS
    assert parsed_here == list("gfe")
    assert {process.poll() is None for pool in pools for process, _ in pool._children} == {False}


@on("dovecot")
def test_a_sync_stores_everything_though_its_children_are_killed(box, parsed_here, monkeypatch):
    start = ParsePool._start_child

    def start_and_kill(pool):
        pipe = start(pool)
        for process, _ in pool._children:
            process.kill()
        return pipe

    monkeypatch.setattr(ParsePool, "_start_child", start_and_kill)

    box.sync()

    assert sorted(box.subjects()) == sorted(parsed_here) == SUBJECTS


@on("dovecot")
def test_one_core_gets_no_children(box, parsed_here, monkeypatch):
    monkeypatch.setattr(download, "usable_cores", lambda: 1)

    box.sync()

    assert sorted(parsed_here) == SUBJECTS


@on("dovecot")
def test_a_sync_in_the_background_leaves_one_of_two_cores_free(box, parsed_here):
    box.watch()

    until(lambda: sorted(box.subjects()) == SUBJECTS)
    assert sorted(parsed_here) == SUBJECTS
