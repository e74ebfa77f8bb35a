"""The rows of lists that are searched, filtered, sorted or unthreaded."""

import pytest

from mailflare_services.authority import move_history, snoozing, thread_filing
from mailflare_services.model.mail import Order, Role
from mailflare_services.search import found_threads, ranked
from mailflare_services.search.completion import without_unfinished_end
from mailflare_services.search.exact import NotUnderstood, Search
from mailflare_services.search.found_threads import ListQuery, all_rows
from mailflare_services.search.list_results import Results
from tests.support.mailbox import conversation, now, places
from tests.support.store import make_mail, store_mail

BOTH = ("work", "personal")


def rows_of(db, results):
    with db.read() as tx:
        results.refresh(tx, 0)
    return [row for start in range(0, 12, 2) for row in results.rows(start, 2)]


def subjects(db, results):
    return "".join(row.subject for row in rows_of(db, results))


@pytest.fixture
def inboxes(workspace, db, monkeypatch):
    """A small inbox and a large one, with one thread snoozed and one filed."""
    monkeypatch.setattr(found_threads, "_FIRST_READ", 2)
    monkeypatch.setattr(found_threads, "_SMALL_FOLDER", 2)
    mail = {}
    for subject, account, name, words in [
        ("A", "personal", "zoe", 300),
        ("B", "work", "Max", 500),
        ("C", "work", "ana", 1),
        ("D", "personal", "max", 100),
        ("E", "work", "Bo", 200),
        ("S", "work", "al", 9),
    ]:
        raw = make_mail(subject, "word " * words, sender=f"{name} <{name}@example.org>")
        mail[subject] = store_mail(db, raw, account=account, seen=subject in "BD")
    store_mail(db, make_mail("F", "word"), folder="Archive")
    with db.write() as tx:
        snoozing.snooze(tx, [mail["S"].thread_id], 2**32, "{}")
    return mail, tuple({email.folders[0].id for email in mail.values()})


@pytest.mark.parametrize(
    ("filter", "order", "expected"),
    [
        ("", Order.OLDEST, "ABCDE"),
        ("", Order.SENDER, "CEDBA"),
        ("word", Order.SIZE, "BAEDC"),
        ("wor", Order.NEWEST, "EDCBA"),
        ("is:unread", Order.NEWEST, "ECA"),
        ("is:unread OR from:max", Order.OLDEST, "ABCDE"),
        ("is:unread word -from:zoe", Order.SENDER, "CE"),
    ],
)
def test_folders_are_filtered_and_sorted_as_one_list(db, inboxes, filter, order, expected):
    mail, folders = inboxes
    wanted = ListQuery(Search(BOTH, as_you_type=True), filter, folders, order=order)
    results = Results(db, wanted)
    assert subjects(db, results) == expected
    with db.write() as tx:
        assert set(all_rows(tx, wanted)) == {mail[subject].thread_id for subject in expected}
        thread_filing.move(tx, [mail["C"].thread_id], Role.ARCHIVE)
    assert subjects(db, results) == expected.replace("C", "")


def test_a_filter_that_is_not_understood_says_so_and_selects_nothing(db, inboxes):
    wanted = ListQuery(Search(BOTH), "-is:flaged", inboxes[1])
    results = Results(db, wanted)
    assert subjects(db, results) == "EDCBA" and "is:flaged" in results.notice
    with db.read() as tx, pytest.raises(NotUnderstood):
        all_rows(tx, wanted)


def test_close_matches_follow_exact_hits_and_are_never_selected(workspace, db):
    exact = store_mail(db, make_mail("A", "Greetings. " * 60 + "The printing is cheap."))
    close = store_mail(db, make_mail("B", "We print on Monday."))
    search = Search(BOTH, "printing in:inbox")
    results = Results(db, ListQuery(search))
    results.ranking = ranked.close_matches(db, search, workspace.settings.search)
    first, second = rows_of(db, results)
    assert first.snippet.endswith("The printing is cheap.") and len(first.snippet) < 200
    assert (results.first_close_match, second.email_id) == (1, close.id)
    with db.write() as tx:
        assert list(all_rows(tx, ListQuery(search))) == [exact.thread_id]
        thread_filing.move(tx, [close.thread_id], Role.ARCHIVE)
    assert subjects(db, results) == "A" and results.first_close_match is None


def test_a_sorted_thread_still_stands_for_its_newest_message(workspace, db):
    first, _, last = conversation(db)
    wanted = ListQuery(Search(BOTH), folders=(first.folders[0].id,), order=Order.OLDEST)
    [row] = rows_of(db, Results(db, wanted))
    assert (row.date, row.email_id) == (first.date, last.id)


def test_one_message_is_filed_without_its_thread(workspace, db):
    first, sent, last = conversation(db)
    with db.write() as tx:
        assert thread_filing.set_star(tx, [first.id], True).label == "Starred 1 message"
        thread_filing.move(tx, [sent.id], Role.TRASH, [first.folders[0].id])
    assert [now(db, email).flagged for email in (first, last)] == [True, False]
    assert [places(db, email) for email in (first, sent, last)] == [["INBOX"], ["Trash"], ["INBOX"]]
    rows = rows_of(db, Results(db, ListQuery(Search(BOTH, "plan"), threaded=False)))
    assert [(row.id, row.flagged, row.folder and row.folder.name) for row in rows] == [
        (last.id, False, None),
        (sent.id, False, "Trash"),
        (first.id, True, None),
    ]


def test_mail_of_a_list_goes_where_the_list_went_whoever_wrote_it(workspace, db):
    listed = {"List-Id": "<tiles.example.org>"}
    store_mail(db, make_mail(sender="bo@example.org", headers=listed), folder="Tiles")
    store_mail(db, make_mail(), folder="Ana")
    new = store_mail(db, make_mail(headers=listed))
    with db.read() as tx:
        assert [folder.name for folder in move_history.usual_for(tx, [new])] == ["Tiles"]


@pytest.mark.parametrize(
    ("typed", "searched"),
    [
        ("rent from:", "rent "),
        ("rent -is:unr", "rent "),
        ("rent d", "rent "),
        ("rent from:a", "rent "),
        ("rent is:unread", None),
        ("rent from:an", None),
        ('"plan b', None),
        ('from:"ana s"', None),
        ("会", None),
        ("re:", None),
    ],
)
def test_a_term_that_has_only_begun_does_not_empty_the_list(typed, searched):
    assert without_unfinished_end(typed) == (searched or typed)
