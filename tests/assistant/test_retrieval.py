"""What reaches the model with a question, and what becomes of its citations."""

import pytest

from mailflare_services.assistant import cards, citations, conversations, turn, widening
from mailflare_services.assistant.budget import as_json
from mailflare_services.assistant.calls import NOTHING_SHARED
from tests.support.model_server import results, say, use
from tests.support.store import START, make_mail, store_mail


def last_question(model_server):
    return [m for m in model_server.requests[-1]["messages"] if m["role"] == "user"][-1]["content"]


async def test_the_best_passage_and_its_thread_reach_the_first_step(chat, db, model_server):
    filler = "Nothing of note happened here. " * 300
    body = f"{filler}The boiler inspection is on Monday. {filler}"
    first = store_mail(db, make_mail("House", body, message_id="<house@x>"))
    later = store_mail(db, make_mail("Re: House", "Make that Friday.", references=["<house@x>"]))
    store_mail(db, make_mail("Lunch", "An okapi."))
    store_mail(db, make_mail("Boiler inspection", "A heron."), account="personal")
    store_mail(db, make_mail("Boiler inspection", "A quokka."), folder="Junk")
    model_server.script(say(f"On Friday [{later.id}], not Monday [email_id: {first.id}]."))

    await chat.ask('When - roughly - is the "boiler" inspected?')

    given = last_question(model_server)
    assert "inspection is on Monday" in given
    assert "Make that Friday." in given
    assert not [animal for animal in ("okapi", "heron", "quokka") if animal in given]
    assert len(given) < 3500
    assert chat.said("answer") == ["On Friday [1], not Monday [2]."]
    assert [card.target[1] for card in chat.cards("link")] == [later.id, first.id]


async def test_the_prefix_is_small_and_the_same_for_every_task(chat, db, model_server):
    email = store_mail(db, make_mail("Lunch", "An okapi."))
    await chat.ask("Archive this, and remember my Flows", email_id=email.id)
    await chat.ask("Again", email_id=email.id)
    chat.id = None
    await chat.ask("How many okapis?")

    first, second, third = model_server.requests
    assert (first["messages"][0], first["tools"]) == (third["messages"][0], third["tools"])
    assert len(str(first["messages"][0]) + str(first["tools"])) < 7000
    assert second["messages"][:2] == first["messages"]
    assert str(second).count("An okapi.") == 1


async def test_a_selected_thread_that_is_cut_is_told(chat, db, model_server):
    await chat.ask("And this?", email_id=store_mail(db, make_mail(body="word " * 1100)).id)

    assert '"truncated":true' in last_question(model_server)
    assert chat.said("note") == [turn.PART_OF_THREAD]


async def test_looked_up_mail_does_not_follow_a_retry_to_a_remote_model(chat, db, model_server):
    store_mail(db, make_mail("Zoo", "A heron."))
    await chat.ask("Which zoo?", email_id=store_mail(db, make_mail(body="An okapi.")).id)
    model_server.configure(chat.workspace, always_remote=True)
    model_server.requests.clear()

    await chat.retry()

    assert '"subject":"Zoo"' in last_question(model_server)
    assert "okapi" not in model_server.received
    assert "heron" not in model_server.received


@pytest.mark.parametrize("shares", [True, False])
async def test_a_remote_model_learns_of_matching_text_only_by_consent(
    chat, db, model_server, shares
):
    model_server.configure(chat.workspace, always_remote=True)
    email = store_mail(db, make_mail("Results", "The zoo has an okapi."))
    chat.shares = shares
    model_server.script(use("search_text"))

    await chat.ask("What does the zoo have?")

    assert email.id not in str(model_server.requests[0])
    assert [card.emails for card in chat.asked] == [(email,)]
    assert ("okapi" in model_server.received) == (email.id in model_server.received) == shares
    assert (NOTHING_SHARED in model_server.received) != shares


async def test_encrypted_mail_comes_without_text(chat, db, model_server):
    body = "-----BEGIN PGP MESSAGE-----\n\nhQEMAokapi\n-----END PGP MESSAGE-----\n"

    await chat.ask("What is it?", email_id=store_mail(db, make_mail(body=body)).id)

    assert '"encrypted":true' in last_question(model_server)
    assert '"text":""' in last_question(model_server)


async def test_a_purge_finds_an_answer_that_drew_on_looked_up_mail(chat, db, model_server):
    email = store_mail(db, make_mail("Zoo", "An okapi."))
    await chat.ask("Which zoo?")

    with db.write() as tx:
        conversations.scrub(tx, email.account, [email.id])
        assert "okapi" not in repr(conversations.entries(tx, chat.id))
    assert chat.said("answer") == [conversations.PURGED]


@pytest.mark.parametrize(
    ("query", "how"),
    [
        ("boiler appointment", widening.ANY_WORD),
        ("from:raj boiler", widening.NO_FILTERS),
        ("subject:boiler", widening.NO_FILTERS),
        ("is:flagged", ""),
    ],
)
async def test_a_search_that_finds_nothing_is_widened_and_says_how(
    chat, db, model_server, query, how
):
    store_mail(db, make_mail("House", "The boiler is flagged for Monday."))
    model_server.script(use("search_emails", query=query))

    await chat.ask("Look")

    [found] = results(model_server.requests[1])
    assert (found.get("widened", ""), len(found["emails"])) == (how, bool(how))
    assert chat.said("activity") == [how]


async def test_a_citation_of_mail_that_was_not_given_is_no_source(chat, db, model_server):
    given = store_mail(db, make_mail("Zoo", "It costs 12.50."))
    other = store_mail(db, make_mail("Lunch", "Noon."))
    model_server.script(say(f"Yes [{other.id}] [1] [m4x7q2zzk]; a[1]."), say("It is 12.50."))

    await chat.ask("Is the zoo open?")
    assert chat.said("answer") == [f"Yes {' '.join([citations.UNKNOWN] * 3)}; a[1]."]
    assert (chat.cards("link"), chat.said("note")) == ([], [cards.UNKNOWN_SOURCE])

    await chat.ask("And what does the zoo cost?")
    assert [(c.title, c.target[1]) for c in chat.cards("link")] == [
        ("See Zoo · Ana Silva", given.id)
    ]


async def test_it_is_told_how_the_person_writes_to_the_correspondent(chat, db, model_server):
    def sent(to, body, folder="Sent"):
        raw = make_mail("Old", body, sender="me@example.com", to=to, date=START)
        store_mail(db, raw, folder=folder)

    sent("ana@example.org", "Hiya Ana,\n\nThe okapi has arrived safely.\n\nCheers,\nM\n\n-- \nMe")
    sent("raj@example.org", "Dear Sir,\n\nIt came.\n\nYours")
    sent("ana@example.org", "Forged greeting,\n\nIt came.\n\nBye", folder="INBOX")

    await chat.ask("Say yes", email_id=store_mail(db).id)

    given = last_question(model_server)
    assert '"greeting":"Hiya Ana,","closing":"Cheers,\\nM"' in given
    assert not [text for text in ("okapi", "Dear Sir", "Forged") if text in given]


async def test_someone_named_comes_with_their_address_and_newest_mail(chat, db, model_server):
    raj = "Raj Patel <rp@example.org>"
    store_mail(db, make_mail("Older", sender=raj, date=START))
    newest = store_mail(db, make_mail("Newer", sender=raj, date=START + 60))
    store_mail(db, make_mail("Forged", sender=raj, date=START + 120), folder="Junk")
    store_mail(db, make_mail("Other", sender="Rajesh Nair <rn@example.org>"))

    await chat.ask("tell raj that I am late")

    named = {"person": raj, "newest_email": {"id": newest.id, "subject": "Newer"}}
    assert f'"people_named":{as_json([named])}' in last_question(model_server)


async def test_a_remote_model_is_not_told_who_is_named(chat, db, model_server):
    model_server.configure(chat.workspace, always_remote=True)
    store_mail(db, make_mail(sender="Raj Patel <rp@example.org>"))

    await chat.ask("tell raj that I am late")

    assert "people_named" not in model_server.received


async def test_weak_hits_after_the_best_come_without_their_text(chat, db, model_server):
    store_mail(db, make_mail("First", "The boiler has an okapi."))
    store_mail(db, make_mail("Second", "The boiler has a heron."))

    await chat.ask("boiler warranty paperwork deadline")

    given = last_question(model_server)
    assert '"subject":"First"' in given
    assert '"subject":"Second"' in given
    assert ("okapi" in given) != ("heron" in given)
