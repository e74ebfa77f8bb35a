import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailflare_services.assistant import budget, citations, context
from mailflare_services.assistant.conversations import Entry
from mailflare_services.assistant.turn import CUT_OFF
from mailflare_services.model.errors import MailflareError
from tests.support.model_server import results, say, use
from tests.support.store import make_mail, store_mail


def long_thread(db, length, words):
    for number in range(length):
        body = f"Number {number}. " + "word " * words + "\n\n> quoted earlier\n"
        raw = make_mail("Long", body, message_id=f"<t{number}@x>", references=["<root@x>"])
        email = store_mail(db, raw)
    return email


async def test_a_long_thread_is_cut_and_both_are_told(chat, db, model_server):
    model_server.script(use("get_thread", email_id=long_thread(db, 25, 300).id))

    await chat.ask("Summarise")

    [thread] = results(model_server.requests[1])
    assert "Cut to fit" in thread["shortened"]
    assert thread["emails"][-1]["body"].startswith("Number 24.")
    assert "quoted earlier" not in json.dumps([email["body"] for email in thread["emails"]])
    assert "20 of 25 emails" in chat.cards("activity")[0].title
    assert chat.said("note") == [context.RESULT_SHORTENED]


async def test_a_cut_body_can_be_read_on_from_where_it_ends(chat, db, model_server):
    model_server.configure(chat.workspace, context_size=4096)
    body = " ".join(f"語{number}" for number in range(1100))
    model_server.script(use("get_email", email_id=store_mail(db, make_mail(body=body)).id))

    await chat.ask("Read it")

    [email] = results(model_server.requests[1])
    assert email["truncated"]
    assert email["body"] == body[: email["next_offset"]] + "…"


async def test_old_results_go_first_then_old_turns(chat, db, model_server):
    email = store_mail(db, make_mail(body="word " * 1100))
    model_server.script(use("get_email", email_id=email.id), say("Read."))
    await chat.ask("The first question")

    await chat.ask("b " * 6000)
    assert chat.said("note") == [context.RESULTS_LEFT_OUT]
    assert "Left out" in results(model_server.requests[-1])[0]["shortened"]

    await chat.ask("c " * 6000)
    assert chat.said("note")[1:] == [context.TURNS_LEFT_OUT]
    [_, only] = model_server.requests[-1]["messages"]
    assert only["content"].startswith("(Earlier turns were left out")


async def test_a_question_too_long_is_refused_and_kept(chat, model_server):
    with pytest.raises(MailflareError, match="context_size"):
        await chat.ask("word " * 9000)

    assert model_server.requests == []
    assert len(chat.said("question")[0]) > 40_000


async def test_an_answer_that_hits_its_limit_says_so(chat, model_server):
    model_server.script(say("And so", reason="length"))

    await chat.ask("Go on")

    assert chat.said("answer", "note") == ["And so", CUT_OFF]


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3000)), max_size=4), min_size=1),
    st.sampled_from('a語"'),
    st.integers(1000, 9000),
)
def test_a_request_and_its_answer_always_fit(turns, letter, size):
    entries = []
    for turn in turns[:5]:
        entries.append(Entry(len(entries), "question", "done", "Why?"))
        for count, length in turn:
            result = {"emails": [{"body": letter * length}] * count}
            data = {"name": "get_thread", "arguments": {}, "result": result}
            entries.append(Entry(len(entries), "answer", "done"))
            entries.append(Entry(len(entries), "tool", "done", data=data))

    fitted = context.fit("Policy", [], entries, size)

    request, whole = fitted.request, context.fit("Policy", [], entries, 10**9).request
    assert (
        sum(budget.tokens(message.content) for message in request.messages) + request.max_tokens
        <= size
    )
    assert request.max_tokens >= size // 8
    assert bool(fitted.notices) == (request.messages != whole.messages)


def test_a_streaming_answer_never_takes_back_what_it_showed():
    text = "See [maaaaaaaaaaa] and `mbbbbbbbbbbb`, not [mccccccccccc]; maaaaaaaaaaa again."
    known = {"maaaaaaaaaaa", "mbbbbbbbbbbb"}
    final = citations.numbered(text, known, [])

    assert final == "See [1] and [2], not [?]; [1] again."
    for end in range(len(text)):
        assert final.startswith(citations.numbered(citations.settled(text[:end]), known, []))
