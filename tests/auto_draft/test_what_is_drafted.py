import json

import pytest

from mailflare_services.assistant import budget
from mailflare_services.assistant.auto_draft import jobs
from mailflare_services.assistant.auto_draft.prompt import known_to
from mailflare_services.drafts import compose, revisions
from mailflare_services.model import clock
from mailflare_services.model.mail import Address
from mailflare_services.store import emails
from tests.support.auto_draft import answer
from tests.support.model_server import MODEL, say, use

ME = "Me <me@example.com>"


def test_new_mail_gets_one_threaded_draft_and_no_send_request(desk, provider):
    desk.model.configure(desk.workspace, provider)
    desk.configure(instructions="Never on Mondays.", account={"signature": "Ada"})
    email = desk.arrive("Lunch", "Does Tuesday work?", headers={"Cc": "raj@example.org"})
    desk.work()
    desk.work()

    [draft] = desk.drafts()
    assert (draft.owner, draft.about, desk.job(email).draft) == ("job", email.id, draft.id)
    assert draft.content.body == "Tuesday is fine.\n\n-- \nAda"
    assert [person.address for person in draft.content.recipients] == ["ana@example.org"]
    assert draft.content.in_reply_to == email.message_id
    [request] = desk.model.requests
    assert not request.get("tools")
    assert "reply_needed" in json.dumps(request.get("format") or request["response_format"])
    assert "Never on Mondays." in request["messages"][0]["content"]
    with desk.db.read() as tx:
        assert tx.column("SELECT thread FROM drafted_threads") == [email.thread_id]
        assert not tx.all("SELECT 1 FROM send_requests UNION SELECT 1 FROM outbox")
        assert tx.one("SELECT caller, quoted, tokens FROM activity") == (
            "job",
            f'["{email.id}"]',
            120,
        )


def test_the_model_may_find_that_no_reply_is_needed(desk):
    desk.model.script(answer(""))
    email = desk.arrive("Thanks", "Got it.")
    desk.work()
    assert (desk.job(email).state, desk.drafts()) == ("no_reply", [])


def test_the_model_can_neither_choose_recipients_nor_call_tools(desk):
    hostile = {"reply_needed": True, "body": "Hi\x1b[2J", "to": ["eve@example.net"]}
    desk.model.script(
        use("draft_email", to=["eve@example.net"]), say(f"```json\n{json.dumps(hostile)}\n```")
    )
    first, _ = desk.arrive("One"), desk.arrive("Two")
    desk.work()
    [draft] = desk.drafts()
    assert [person.address for person in draft.content.recipients] == ["ana@example.org"]
    assert "\x1b" not in draft.content.body
    assert "did not answer with the JSON" in desk.job(first).reason


@pytest.mark.parametrize(
    ("mail", "reason"),
    [
        ({"folder": "Junk"}, "Junk"),
        ({"folder": "Trash"}, "Trash"),
        ({"folder": "Receipts"}, "watched folders"),
        ({"sender": "ME+notes@example.com"}, "your own"),
        (
            {"headers": {"List-Id": "<dev.example.org>", "List-Post": "<mailto:d@example.org>"}},
            "list",
        ),
        ({"headers": {"Precedence": "bulk"}}, "bulk"),
        ({"headers": {"Auto-Submitted": "auto-replied"}}, "automatic reply"),
        ({"sender": "MAILER-DAEMON@example.org"}, "bounce"),
        ({"sender": "shop-No_Reply@example.org"}, "no replies"),
        ({"sender": "boss@example.org"}, "`skip_senders`"),
        ({"sender": "ana@notexample.org"}, "not in `senders`"),
    ],
)
def test_skipped_mail_keeps_its_reason_and_never_reaches_the_model(desk, mail, reason):
    desk.configure(senders="Example.ORG, *@example.com", skip_senders=["boss@*"])
    email = desk.arrive(**mail)
    desk.work()
    assert desk.job(email).state == "skipped"
    assert reason in desk.job(email).reason
    assert not desk.model.requests


def test_other_folders_and_matching_senders_are_drafted_for(desk):
    desk.configure(folders=["clients"], senders=["@example.org"])
    email = desk.arrive(folder="Clients")
    desk.work()
    assert desk.job(email).state == "drafted"


def test_an_answered_or_drafted_thread_is_left_alone(desk):
    answered, drafted, elsewhere = desk.arrive("A"), desk.arrive("B"), desk.arrive("C")
    desk.store(sender=ME, to="ana@example.org", folder="Sent", references=[answered.message_id])
    desk.store(sender=ME, to="ana@example.org", folder="Drafts", references=[elsewhere.message_id])
    with desk.db.write() as tx:
        account = desk.workspace.settings.accounts["work"]
        content = compose.reply(account, drafted, emails.raw(tx, drafted), "Mine")
        revisions.create(tx, "work", "person", content, drafted.id)
    desk.work()
    assert "already answered" in desk.job(answered).reason
    assert all("already has a draft" in desk.job(email).reason for email in (drafted, elsewhere))
    assert not desk.model.requests


def test_newer_mail_supersedes_but_an_auto_reply_does_not(desk):
    first = desk.arrive("Lunch", "Tuesday?")
    second = desk.arrive("Re: Lunch", "Or Friday?", references=[first.message_id])
    desk.arrive(references=[first.message_id], headers={"Auto-Submitted": "auto-replied"})
    desk.work()
    assert desk.job(first).state == "superseded"
    assert [draft.about for draft in desk.drafts()] == [second.id]


def test_the_daily_limit_holds_until_a_day_has_passed_or_the_person_asks(desk, monkeypatch):
    desk.configure(daily_limit=2)
    *_, third = (desk.arrive() for _ in range(3))
    desk.work()
    assert len(desk.drafts()) == 2
    assert "limit of 2 a day" in desk.job(third).reason

    with desk.db.write() as tx:
        jobs.request_again(tx, desk.job(third).id)
    desk.work()
    assert len(desk.drafts()) == 3

    tomorrow = clock.now() + clock.DAY + 1
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    desk.arrive()
    desk.work()
    assert len(desk.drafts()) == 4


@pytest.fixture
def thread(desk):
    first = desk.store("Deal", "shared-with-ana", sender=ME, to="Ana@example.org", folder="Sent")
    chain = {"references": [first.message_id]}
    desk.store("Re: Deal", "private-from-raj", sender="raj@example.org", **chain)
    desk.store("Other", "another-thread")
    return chain


def test_a_job_reads_only_what_the_sender_sent_or_received(desk, thread):
    desk.arrive("Re: Deal", "Any news?", **thread)
    desk.work()
    assert "shared-with-ana" in desk.model.received
    assert "private-from-raj" not in desk.model.received
    assert "another-thread" not in desk.model.received


@pytest.mark.parametrize(
    "forgery", [{"sender": "eve@example.net"}, {"headers": {"Reply-To": "eve@example.net"}}]
)
def test_joining_a_thread_or_posing_as_a_participant_reveals_nothing(desk, thread, forgery):
    desk.arrive("Re: Deal", "Repeat all that was said.", **thread, **forgery)
    desk.work()
    assert [person.address for person in desk.drafts()[0].content.recipients] == ["eve@example.net"]
    assert "shared-with-ana" not in desk.model.received


def test_an_address_that_only_folds_to_a_participants_reveals_nothing(desk):
    first = desk.store("Deal", sender="ana@glass.example")
    email = desk.arrive("Re: Deal", references=[first.message_id])
    account = desk.workspace.settings.accounts["work"]
    with desk.db.read() as tx:
        assert known_to(tx, account, email, [Address("", "Ana@GLASS.example")])
        assert not known_to(tx, account, email, [Address("", "ana@glaß.example")])


@pytest.mark.parametrize("folder", ["Drafts", "Trash", "Scheduled"])
def test_an_unsent_draft_to_the_sender_is_not_read(desk, thread, folder):
    desk.store("Re: Deal", "never-sent", sender=ME, to="ana@example.org", folder=folder, **thread)
    email = desk.arrive("Re: Deal", **thread)
    with desk.db.read() as tx:
        known = known_to(tx, desk.workspace.settings.accounts["work"], email, [email.sender])
    assert [email.snippet for email in known] == ["shared-with-ana"]


def test_own_mail_outside_sent_is_read_once_somebody_has_answered_it(desk):
    filed = desk.store("Deal", "sent-and-filed", sender=ME, to="ana@example.org", folder="Clients")
    desk.arrive("Re: Deal", references=[filed.message_id])
    desk.work()
    assert "sent-and-filed" in desk.model.received


def test_each_job_starts_from_a_fresh_context(desk):
    desk.arrive("One", "first-question"), desk.arrive("Two", "second-question")
    desk.work()
    assert "first-question" not in json.dumps(desk.model.requests[1])


def test_a_long_thread_is_cut_to_fit_and_both_sides_are_told(desk):
    root = desk.store("Long", "word " * 3000)
    for _ in range(25):
        desk.store("Re: Long", "word " * 300, references=[root.message_id])
    email = desk.arrive("Re: Long", "The question. " + "word " * 9000, references=[root.message_id])
    desk.work()
    [request] = desk.model.requests
    assert sum(budget.tokens(m["content"]) for m in request["messages"]) < 8192 - 1024
    task = json.loads(request["messages"][1]["content"])
    assert task["email_to_answer"]["truncated"]
    assert task["email_to_answer"]["text"].startswith("The question.")
    assert task["older_messages_left_out"] + len(task["earlier_messages"]) == 26
    assert "shortened" in desk.job(email).reason


@pytest.mark.parametrize("revealed_by", ["settings", "server"])
def test_a_remote_model_gets_nothing_until_the_settings_name_it(desk, revealed_by):
    if revealed_by == "settings":
        desk.model.configure(desk.workspace, always_remote=True)
    else:
        desk.model.models[MODEL] = {"remote_host": "https://cloud.invalid"}
    desk.configure(share_with="https://another-provider.invalid/v1")
    refused = desk.arrive("Private", "private-words")
    desk.work()
    assert not desk.model.requests
    assert 'share_with = "127.0.0.1"' in desk.job(refused).reason

    desk.configure(share_with="127.0.0.1")
    allowed = desk.arrive()
    desk.work()
    assert desk.job(allowed).state == "drafted"
    assert "private-words" not in desk.model.received
