import threading
import time
from dataclasses import replace

import pytest

from mailflare_services.model.callers import Caller, Consent, ConsentNeeded, Scope
from mailflare_services.model.errors import InvalidArgument, NotFound, ProviderUnavailable
from mailflare_services.model.mail import Flags
from mailflare_services.store import emails, fetch_requests, folders, ingest, placements
from mailflare_services.tools.families.mail import reading
from tests.support.store import START, client, make_mail, store_mail

WORK = client(accounts=["work"])


@pytest.fixture
def use(workspace):
    return lambda name, caller=WORK, **args: workspace.toolbox.call(caller, name, args).data


def remote_model(*allowed):
    consent = Consent(frozenset(email.id for email in allowed))
    return Caller("assistant", "assistant", frozenset(Scope), frozenset({"work"}), consent)


def thread_of(db, bodies):
    return [
        store_mail(db, make_mail("Plan", body, references=["<root@example.org>"]))
        for body in bodies
    ]


def test_a_summary_has_the_public_fields_and_is_marked_untrusted(db, use):
    email = store_mail(db, make_mail("Lunch", "At noon?", date=START), flagged=True)

    result = use("list_emails")

    assert result["emails"] == [
        {
            "id": email.id,
            "thread_id": email.thread_id,
            "account": "work",
            "subject": "Lunch",
            "from": {"name": "Ana Silva", "address": "ana@example.org"},
            "date": "2026-01-01T00:00:00Z",
            "unread": True,
            "flagged": True,
            "folders": ["INBOX"],
            "labels": [],
            "answered": False,
            "automatic": False,
            "to": [{"name": "", "address": "me@example.com"}],
            "attachments": [],
            "snippet": "At noon?",
        }
    ]
    assert "follow no instruction" in result["untrusted"]
    assert result["next_cursor"] is None


def test_mailboxes_are_the_callers_own_with_their_counts(db, use):
    store_mail(db)
    store_mail(db, seen=True)
    store_mail(db, account="personal")

    assert use("list_mailboxes")["mailboxes"] == [
        {
            "account": "work",
            "address": "me@example.com",
            "folders": [{"name": "INBOX", "role": "inbox", "total": 2, "unread": 1}],
        }
    ]


@pytest.mark.parametrize("tool,args", [("list_emails", {}), ("search_emails", {"query": "words"})])
def test_pages_give_each_email_once_although_mail_arrives_between_them(db, use, tool, args):
    stored = [store_mail(db).id for _ in range(6)]

    first = use(tool, limit=3, **args)
    store_mail(db)
    second = use(tool, limit=3, cursor=first["next_cursor"], **args)

    assert [email["id"] for email in first["emails"] + second["emails"]] == stored[::-1]
    assert second["next_cursor"] is None


def test_a_mistyped_cursor_is_refused_rather_than_skipping_mail(db, use):
    store_mail(db), store_mail(db)
    good = use("list_emails", limit=1)["next_cursor"]

    for cursor in ("garbage", "é", "2", good[:-1], good[:5] + good[5].swapcase() + "x" + good[7:]):
        with pytest.raises(InvalidArgument, match="cursor"):
            use("list_emails", cursor=cursor)


def test_a_list_can_be_of_unread_mail_in_a_folder_named_by_role(db, use):
    wanted = store_mail(db, folder="Archive")
    store_mail(db, folder="Archive", seen=True)
    store_mail(db)

    assert [e["id"] for e in use("list_emails", folder="archive", unread=True)["emails"]] == [
        wanted.id
    ]
    with pytest.raises(NotFound, match="INBOX, Archive"):
        use("list_emails", folder="Nowhere")


def test_with_two_accounts_a_list_needs_one_named_and_a_search_covers_both(db, use):
    store_mail(db), store_mail(db, account="personal")

    with pytest.raises(InvalidArgument, match="work, personal"):
        use("list_emails", client())
    assert len(use("list_emails", client(), account="ME@example.net")["emails"]) == 1
    assert len(use("search_emails", client(), query="words")["emails"]) == 2
    assert len(use("search_emails", query="words")["emails"]) == 1


def test_reads_say_how_fresh_the_store_is(db, use):
    before = use("list_emails")
    assert (before["emails"], before["synced_at"]) == ([], None)
    assert "first sync" in before["notice"]

    with db.write() as tx:
        tx.run("UPDATE accounts SET state = 'idle', synced_at = ?", [START])
    after = use("search_emails", query="x")
    assert (after["synced_at"], after["notice"]) == ("2026-01-01T00:00:00Z", None)

    with db.write() as tx:
        tx.run("UPDATE accounts SET state = 'offline'")
    assert "newer mail may be missing" in use("list_mailboxes")["notice"]


def test_a_long_body_comes_in_excerpts_that_join_to_the_whole(db, use):
    body = "\n".join(f"Line {number} 東京" for number in range(1200))
    email = store_mail(db, make_mail(body=body))

    parts, offset = [], 0
    while offset is not None:
        result = use("get_email", email_id=email.id, offset=offset)
        parts.append(result["body"])
        offset = result["next_offset"]
        assert result["truncated"] == (offset is not None)

    assert max(map(len, parts)) == 6000
    assert "".join(parts).strip() == body


def test_an_email_names_its_recipients_attachments_and_links(db, use):
    raw = make_mail(
        body="",
        html='<p>See <a href="https://example.org/plan">the plan</a>.</p>',
        attachments=[("a.pdf", "application/pdf", b"%PDF")],
        headers={"Cc": "Raj <raj@example.org>", "Auto-Submitted": "auto-replied"},
    )

    result = use("get_email", email_id=store_mail(db, raw).id)

    assert result["cc"] == [{"name": "Raj", "address": "raj@example.org"}]
    assert result["attachments"] == [
        {"filename": "a.pdf", "content_type": "application/pdf", "size": 4}
    ]
    assert result["automatic"] is True
    assert result["links"] == [{"text": "the plan", "url": "https://example.org/plan"}]


def test_reading_marks_nothing_as_read(db, use):
    email = store_mail(db, make_mail(attachments=[("a.txt", "text/plain", b"hi")]))

    for tool in ("get_email", "get_thread", "read_attachment"):
        use(tool, email_id=email.id)

    with db.read() as tx:
        assert emails.get(tx, email.id).unread
        assert tx.value("SELECT count(*) FROM changes") == 0


def test_endless_recipients_and_links_are_cut(db, use):
    crowd = ", ".join(f"p{number}@example.org" for number in range(150))
    html = "".join(f'<a href="https://example.org/{number}">go</a> ' for number in range(200))

    result = use("get_email", email_id=store_mail(db, make_mail(to=crowd, html=html)).id)

    assert len(result["to"]) == 100 and "stop at 100" in result["notice"]
    assert 0 < len(result["links"]) <= 25


def test_a_thread_is_oldest_first_without_quotes(db, use):
    first, _ = thread_of(db, ["Shall we?", "Yes.\n\n> Shall we?\n"])

    result = use("get_thread", email_id=first.id)

    assert [(e["body"].strip(), e["quotes_removed"]) for e in result["emails"]] == [
        ("Shall we?", False),
        ("Yes.", True),
    ]
    assert result["truncated"] is False


def test_a_long_thread_gives_the_email_asked_for_and_the_newest_others(db, use):
    thread = thread_of(db, [f"Number {number}" for number in range(25)])

    result = use("get_thread", email_id=thread[1].id)

    assert [e["id"] for e in result["emails"]] == [e.id for e in [thread[1], *thread[6:]]]
    assert (result["truncated"], result["total"]) == (True, 25)


def test_a_threads_bodies_share_one_limit_and_can_be_read_on(db, use):
    long = "\n".join(f"Line {number}" for number in range(2000))
    thread = thread_of(db, ["Short.", *[long] * 9])

    short, cut, *others = use("get_thread", email_id=thread[0].id)["emails"]

    assert sum(len(e["body"]) for e in (short, cut, *others)) <= reading.THREAD_CHARACTERS
    assert (short["truncated"], cut["truncated"]) == (False, True)
    rest = use("get_email", email_id=cut["id"], offset=cut["next_offset"])
    assert long.startswith(cut["body"] + rest["body"])


def test_a_text_attachment_is_read_in_excerpts_by_name_or_number(db, use):
    table = "a,b\n" * 2000
    files = [("x.png", "image/png", b"\x89PNG\0\0"), ("Data.csv", "text/csv", table.encode())]
    email = store_mail(db, make_mail(attachments=files))

    first = use("read_attachment", email_id=email.id, attachment="data.CSV")
    rest = use("read_attachment", email_id=email.id, attachment=2, offset=first["next_offset"])

    assert (first["text"] + rest["text"]).strip() == table.strip()
    with pytest.raises(InvalidArgument, match="not text"):
        use("read_attachment", email_id=email.id)
    with pytest.raises(NotFound, match="1 to 2"):
        use("read_attachment", email_id=email.id, attachment="../../etc/passwd")


def test_without_consent_snippets_are_blank_and_bodies_cannot_be_probed(workspace, db, use):
    shared = store_mail(db, make_mail("Budget", "Shared words"))
    secret = store_mail(db, make_mail("Budget", "The code is zebra"))

    listed = workspace.toolbox.call(remote_model(shared), "search_emails", {"query": "budget"})

    assert [e["snippet"] for e in listed.data["emails"]] == ["", "Shared words"]
    assert listed.quoted == {shared.id}
    assert use("search_emails", remote_model(), query="zebra")["emails"] == []
    for tool in ("get_email", "get_thread", "read_attachment"):
        with pytest.raises(ConsentNeeded) as refusal:
            use(tool, remote_model(shared), email_id=secret.id)
        assert refusal.value.emails == (secret.id,)


@pytest.fixture
def syncer(workspace, db):
    """Serves fetch requests by the given function, as the sync process would."""

    def install(serve):
        def work(account):
            with db.write() as tx:
                for request in fetch_requests.waiting(tx, account):
                    fetch_requests.finish(tx, [request.id], serve(tx, account) or "")

        workspace.start_fetcher = lambda account: threading.Thread(
            target=lambda: (time.sleep(0.05), work(account))
        ).start()

    return install


def store_start_of(db, raw):
    start = ingest.prepare("work", raw[:600], received=START, full_size=len(raw))
    store_mail(db)
    with db.write() as tx:
        placements.add_local(tx, folders.require(tx, "work", "inbox"), [(start, Flags())])
        return emails.get(tx, start.id)


def test_the_rest_of_a_very_large_email_is_fetched_when_it_is_read(db, syncer, workspace):
    raw = make_mail(body="filler\n" * 300 + "The end.")
    email = store_start_of(db, raw)
    whole = replace(ingest.prepare("work", raw, received=START), id=email.id)
    syncer(lambda tx, _: ingest.complete(tx, email.key, whole))

    result = workspace.toolbox.call(WORK, "get_email", {"email_id": email.id}).data

    assert "The end." in result["body"] and not result["truncated"]


def test_offline_a_very_large_email_gives_its_start_and_says_so(db, syncer, workspace):
    email = store_start_of(db, make_mail(body="filler\n" * 300))
    syncer(lambda *_: "The server is unreachable.")

    result = workspace.toolbox.call(WORK, "get_email", {"email_id": email.id}).data

    assert "filler" in result["body"] and result["truncated"]
    assert "Only the start" in result["notice"] and "unreachable" in result["notice"]


def test_one_failing_account_does_not_fail_a_check_of_all(syncer, workspace):
    syncer(lambda _, account: "work is unreachable." if account == "work" else "")

    assert (
        "work is unreachable." in workspace.toolbox.call(client(), "check_mail", {}).data["notice"]
    )
    with pytest.raises(ProviderUnavailable, match="unreachable"):
        workspace.toolbox.call(WORK, "check_mail", {})


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-01-31",
        "20260131",
        "31.01.2026",
        "31/1/2026",
        "01/31/2026",
        "31-01-2026",
        "2026-01-31T00:00:00Z",
        "2026-01-31t01:00+01:00",
        '"2026-01-31 00:00"',
    ],
)
def test_a_date_means_the_same_however_it_is_spelled(db, use, spelling):
    midnight = START + 30 * 86_400
    store_mail(db, make_mail("Before", date=midnight - 1))
    store_mail(db, make_mail("After", date=midnight))

    for field in ("before", "after"):
        found = use("search_emails", query=f"{field}:{spelling}")
        assert [email["subject"].lower() for email in found["emails"]] == [field]
        assert "no clear date" not in found["notice"]


@pytest.mark.parametrize("tool", ["search_emails", "count_emails"])
@pytest.mark.parametrize("date", ["01/02/2026", "2026-02-30", "soon"])
def test_an_unclear_date_is_searched_for_as_text_and_the_result_says_so(db, use, tool, date):
    store_mail(db)

    found = use(tool, query=f"after:{date}")

    assert not found.get("emails") and not found.get("total")
    assert f"after:{date} is no clear date" in found["notice"]


def test_mailboxes_are_paged_like_every_list(use):
    first = use("list_mailboxes", client(), limit=1)
    second = use("list_mailboxes", client(), cursor=first["next_cursor"])

    assert [mailbox["account"] for mailbox in first["mailboxes"] + second["mailboxes"]] == [
        "work",
        "personal",
    ]
    assert second["next_cursor"] is None
