import itertools

import pytest

from mailflare_services.store import emails
from mailflare_services.store.thread_lists import FolderThreads
from tests.support.store import make_mail, store_mail

CHAIN = [
    make_mail("a", message_id="<a@x>"),
    make_mail("b", message_id="<b@x>", references=["<a@x>"]),
    make_mail("c", message_id="<c@x>", references=["<b@x>"]),
]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_thread_forms_in_any_order_and_its_old_ids_resolve(db, order):
    stored = [store_mail(db, CHAIN[place]) for place in order]

    with db.read() as tx:
        for email in stored:
            assert [member.subject for member in emails.in_thread(tx, email.thread_id)] == list(
                "abc"
            )
    [row] = FolderThreads(db, [stored[0].folders[0].id]).rows(0, 10)
    assert (row.subject, row.size) == ("c", 3)


def test_equal_subjects_and_missing_ids_do_not_merge_threads(db):
    stored = [store_mail(db, make_mail("Hello", message_id="")) for _ in range(2)]
    assert stored[0].thread_id != stored[1].thread_id


def test_different_mail_with_one_message_id_stays_different(db):
    one, two = (make_mail(body=body, message_id="<same@x>", date=1) for body in ("one", "two"))
    assert store_mail(db, one).id != store_mail(db, two).id


def test_pages_and_jumps_agree_across_several_folders(db):
    stored = [store_mail(db, account=("work", "personal")[n % 2]) for n in range(9)]
    threads = FolderThreads(db, {email.folders[0].id for email in stored})

    jumped = threads.rows(4, 5)
    paged = threads.rows(0, 4) + threads.rows(4, 5)

    assert threads.total == 9
    assert [row.email_id for row in paged] == [email.id for email in reversed(stored)]
    assert jumped == paged[4:]
    assert [threads.position(row.thread_id) for row in paged] == list(range(9))
