import asyncio
import os
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from mailflare_services.assistant import chat_lock, conversations, switch
from mailflare_services.assistant.turn import OUT_OF_STEPS
from mailflare_services.config.config_edit import set_values
from mailflare_services.drafts import requests, revisions
from mailflare_services.model import clock
from mailflare_services.model.callers import PERSON
from mailflare_services.model.errors import MailflareError
from mailflare_services.plans import queries
from mailflare_services.tools.registry import all_tools
from tests.support.model_server import Step, results, say, use
from tests.support.store import make_mail, run_cli, store_mail


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.02)


def stored(db, conversation_id):
    with db.read() as tx:
        return conversations.entries(tx, conversation_id)


def offered(request):
    return [tool["function"]["name"] for tool in request["tools"]]


async def test_it_searches_answers_and_links_the_mail_it_cites(chat, db, model_server, provider):
    model_server.configure(chat.workspace, provider)
    email = store_mail(db, make_mail("Lunch", "Noon at the canal."))
    model_server.script(
        use("search_emails", query="canal"), say(f"At noon [{email.id}], a mathematical fact.")
    )

    await chat.ask("When is lunch?")

    assert [(card.kind, card.title or card.body) for card in chat.cards()] == [
        ("question", "When is lunch?"),
        ("activity", "Searched for your words · 1 thread"),
        ("activity", "Searched for “canal” · 1 email"),
        ("answer", "At noon [1], a mathematical fact."),
        ("link", "[1] Lunch · Ana Silva"),
    ]
    assert results(model_server.requests[1])[0]["emails"][0]["id"] == email.id
    with db.read() as tx:
        assert tx.column("SELECT tokens FROM activity WHERE action LIKE 'chat%'") == [120, 120]


async def test_the_prompt_only_grows_at_its_end(chat, db, model_server):
    first, second = store_mail(db), store_mail(db)
    set_values(chat.workspace.home.config, ("accounts", "work"), {"instructions": "Be formal."})
    chat.workspace.reload()

    await chat.ask("One", email_id=first.id)
    await chat.ask("Two", email_id=second.id)

    before, after = model_server.requests
    assert after["messages"][:2] == before["messages"]
    assert after["tools"] == before["tools"]
    assert before["messages"][0]["content"].endswith("Be formal.")
    assert second.id in after["messages"][-1]["content"]


async def test_schemas_reach_the_model_flat_and_complete(chat, model_server, provider):
    model_server.configure(chat.workspace, provider)

    await chat.ask("Hello")

    tools = {t["function"]["name"]: t["function"] for t in model_server.requests[0]["tools"]}
    for tool in tools.values():
        properties = tool["parameters"]["properties"]
        assert "account" not in properties
        assert all(schema["type"] != "object" for schema in properties.values())
    assert tools["draft_email"]["parameters"]["required"] == ["to", "body"]
    assert tools["draft_email"]["parameters"]["properties"]["to"]["items"] == {"type": "string"}


async def test_families_open_on_request_or_by_use_and_never_by_the_question(chat, model_server):
    await chat.ask("Remember my cases, Flows and scripts")
    model_server.script(
        use("more_tools", family="cases"), use("remember", namespace="me", key="tea", value="Green")
    )
    await chat.ask("I like green tea")

    first, core, cases, memory = map(offered, model_server.requests)
    assert first == core
    assert {"list_cases", "remember", "save_flow", "run_script"}.isdisjoint(core)
    assert "list_cases" in cases[len(core) :]
    assert memory == [*cases, "remember"]
    assert [(c.title, c.body) for c in chat.cards("memory")] == [("Remembered me / tea", "Green")]


async def test_old_families_close_before_they_crowd_the_context(chat, model_server):
    model_server.configure(chat.workspace, context_size=4096)
    for family in ("flows", "cases"):
        model_server.script(use("more_tools", family=family), say("Done."))
        await chat.ask("Go on")

    assert "save_flow" in offered(model_server.requests[1])
    assert "save_flow" not in offered(model_server.requests[3])
    assert "list_cases" in offered(model_server.requests[3])


async def test_a_large_context_gets_every_tool_in_full(chat, model_server):
    model_server.configure(chat.workspace, context_size=65_536)

    await chat.ask("Hello")

    assert offered(model_server.requests[0]) == list(all_tools())


async def test_the_last_step_is_kept_for_the_answer(chat, db, model_server):
    model_server.configure(chat.workspace, max_steps=3)
    model_server.script(use("list_emails"), use("list_drafts"), say("So far, nothing."))

    await chat.ask("Look around")

    assert [bool(request.get("tools")) for request in model_server.requests] == [True, True, False]
    assert chat.said("answer", "note") == ["So far, nothing.", OUT_OF_STEPS]


async def test_a_revision_that_is_left_out_is_the_one_last_seen(chat, db, model_server):
    def on_draft(tool, **arguments):
        return lambda request: use(tool, draft_id=results(request)[0]["draft_id"], **arguments)

    model_server.script(
        use("draft_email", to=["ana@example.org"], body="Hi"),
        on_draft("update_draft", body="Hello"),
        on_draft("update_draft", body="Hello"),
        on_draft("request_send"),
    )

    await chat.ask("Greet Ana")

    with db.read() as tx:
        assert [request.revision for request in requests.waiting(tx)] == [2]


async def test_slips_whose_meaning_is_certain_are_mended(chat, db, model_server):
    email = store_mail(db)
    model_server.script(
        use("propose_changes", email_id=email.id, mark_read=True),
        use("draft_reply", email_id=email.id, body=f"Yes [{email.id}], in [measurements]."),
    )

    await chat.ask("Answer it", email_id=email.id)

    assert results(model_server.requests[1])[0]["count"] == 1
    assert chat.drafts()[0].content.body == "Yes, in [measurements]."


async def test_the_selected_flow_is_named_and_its_tools_are_offered(chat, model_server):
    await chat.ask("Change it", flow_id="faaaaaaaaaaa")

    assert "save_flow" in offered(model_server.requests[0])
    assert "faaaaaaaaaaa" in model_server.received


async def test_a_bad_call_comes_back_as_an_error_that_can_be_mended(chat, model_server):
    model_server.script(
        use("draft_email", recipient="ana@example.org", body="Hi"),
        use("draft_email", to='["ana@example.org"]', cc="", body="Hi"),
    )

    await chat.ask("Write to Ana")

    message = results(model_server.requests[1])[0]["error"]["message"]
    assert "draft_email takes: " in message and "to, cc, bcc" in message
    assert [card.status for card in chat.cards("activity")] == ["failed", "done"]
    assert [person.address for person in chat.drafts()[0].content.recipients] == ["ana@example.org"]


async def test_a_silent_model_is_asked_again_without_tools(chat, model_server):
    model_server.script(say(""), say("Hello."), say(""), say(""))

    await chat.ask("Hi")
    with pytest.raises(MailflareError, match="empty answer"):
        await chat.ask("Hi again")

    assert chat.said("answer") == ["Hello."]
    assert not model_server.requests[1].get("tools")


async def test_a_call_repeated_to_no_purpose_takes_the_tools_away(chat, model_server):
    draft = use("draft_email", to=["ana@example.org"], body="Hi")
    model_server.script(use("list_drafts"), draft, use("list_drafts"), use("list_drafts"))

    await chat.ask("Write to Ana")

    assert [bool(request.get("tools")) for request in model_server.requests] == [True] * 4 + [False]


async def test_stopping_keeps_the_answer_so_far_and_frees_the_model(chat, db, model_server):
    model_server.script(say("The first half", hold=threading.Event()))
    turn = asyncio.create_task(chat.ask("Tell me"))
    await until(lambda: chat.id and chat.said("answer") == ["The first half"])
    assert chat_lock.is_generating(db)

    turn.cancel()
    await asyncio.wait([turn])

    assert chat.said("answer", "note") == ["The first half", "Stopped."]
    assert not chat_lock.is_generating(db)


async def test_after_a_kill_the_partial_answer_is_there_and_a_retry_repeats_no_tool(
    chat, db, model_server
):
    draft = use("draft_email", to=["ana@example.org"], body="Hi")
    model_server.script(draft, say("I have dra", hold=threading.Event()), draft, say("Drafted."))

    def partial_answer_is_stored():
        with db.read() as tx:
            chat.id = (found := conversations.latest(tx, "work")) and found.id
        return chat.id and chat.said("answer") == ["I have dra"]

    command = [sys.executable, "-m", "mailflare_tui", "ask", "Write to Ana", "--account", "work"]
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.DEVNULL) as process:
        try:
            await until(partial_answer_is_stored)
        finally:
            process.kill()
    assert chat.said("note") == ["This turn was interrupted."]

    await chat.retry()

    assert chat.said("answer", "note") == ["Drafted."]
    assert "draft_id" in results(model_server.requests[2])[0]
    assert len(chat.drafts()) == 1


async def test_a_call_that_was_interrupted_is_reported_and_not_replayed(chat, db, model_server):
    model_server.script(Step(calls=[("run_script", {"code": "print(1)"}), ("list_emails", {})]))
    await chat.ask("Go")
    with db.write() as tx:
        script, listing = (entry for entry in stored(db, chat.id) if "name" in entry.data)
        conversations.set_state(tx, script.id, "running")
        conversations.set_state(tx, listing.id, "waiting")

    await chat.retry()

    interrupted, listed = results(model_server.requests[-1])
    assert "interrupted" in interrupted["error"]["message"]
    assert listed["emails"] == []


async def test_a_failure_is_kept_with_the_question_until_a_retry_works(chat, model_server):
    model_server.script(Step("busy", status=429), say("Here."))
    with pytest.raises(MailflareError):
        await chat.ask("Hello")
    assert "wait a minute" in chat.said("problem")[0]

    await chat.retry()

    assert chat.said() == ["Hello", "Here."]


@pytest.mark.parametrize("edited", [False, True])
async def test_regenerating_keeps_what_the_person_edited(chat, db, model_server, edited):
    set_values(chat.workspace.home.config, ("accounts", "work"), {"signature": "Me, Myself"})
    email = store_mail(db)
    model_server.script(use("draft_reply", email_id=email.id, body="Yes."), say("Done."))
    await chat.ask("Say yes")
    [old] = chat.drafts()
    if edited:
        with db.write(durable=True) as tx:
            revisions.revise(tx, old.id, old.revision, PERSON, replace(old.content, body="Mine."))
    model_server.script(use("draft_reply", email_id=email.id, body="Gladly.\n\nMe, Myself"))

    await chat.ask("Again", replaces=old.id)

    bodies = {draft.content.body for draft in chat.drafts()}
    assert bodies == {"Gladly.\n\nMe, Myself"} | ({"Mine."} if edited else set())


async def test_history_is_searched_per_account_and_expires(chat, db, model_server, monkeypatch):
    model_server.script(say("The café opens at nine."))
    await chat.ask("When?")

    def titles(account, query=""):
        with db.read() as tx:
            return [
                conversation.title for conversation in conversations.history(tx, account, query)
            ]

    assert titles("work", "CAFE nin") == ["When?"]
    assert titles("work", "cafe ten") == titles("personal") == []
    later = clock.now() + 31 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    chat.id = None
    await chat.ask("And now?")
    assert titles("work") == ["And now?"]


async def test_a_purge_removes_all_that_drew_on_the_mail(chat, db, model_server):
    email = store_mail(db, make_mail("Zebra subject", "The code is okapi."))
    model_server.script(say("Hello."), use("list_emails"), say("Okapi."), say("Still okapi."))
    for question in ("Hi", "What is new?", "Again?"):
        await chat.ask(question)

    with db.write() as tx:
        conversations.scrub(tx, email.account, [email.id])

    left = repr(stored(db, chat.id)).lower()
    assert "okapi" not in left
    assert "zebra" not in left
    assert chat.said("question") == ["Hi", "What is new?", "Again?"]
    await chat.ask("Go on")
    assert chat.said("answer") == ["Hello.", *[conversations.PURGED] * 2, "Done."]


async def test_turning_it_off_expires_its_requests_and_keeps_its_drafts(chat, db, model_server):
    def ask_to_send(request):
        return use("request_send", draft_id=results(request)[0]["draft_id"], expected_revision=1)

    model_server.script(
        use("draft_email", to=["ana@example.org"], body="Hi"),
        ask_to_send,
        use("mark_email_read", email_id=store_mail(db).id),
    )
    await chat.ask("Send Ana a hello")
    assert "waits for your review" in chat.cards("draft")[0].status
    config, settings = chat.workspace.home.config, chat.workspace.settings.assistant

    switch.turn_off(config, db, settings)

    with db.read() as tx:
        assert requests.waiting(tx) == queries.waiting(tx) == []
    assert len(chat.drafts()) == 1
    assert chat.workspace.reload().assistant is None
    switch.turn_on(config, switch.last_used(config))
    assert chat.workspace.reload().assistant == settings


def test_ask_prints_the_answer_alone_on_stdout(chat, db, model_server):
    store_mail(db, make_mail("Lunch"))
    model_server.script(Step("Let me look.", [("list_emails", {})]), say("One, about lunch."))

    done = run_cli(chat.workspace.home, "ask", "What is new?", "--account", "work")

    assert (done.returncode, done.stdout) == (0, "One, about lunch.\n")
    assert "Listed INBOX · 1 email" in done.stderr


def test_ask_says_how_to_get_a_model(workspace):
    done = run_cli(workspace.home, "ask", "Hello")

    assert (done.returncode, done.stdout) == (2, "")
    assert "[assistant]" in done.stderr


@pytest.mark.parametrize("is_reply", [True, False])
async def test_regenerating_keeps_the_recipients(chat, db, model_server, is_reply):
    email = store_mail(db, make_mail(headers={"Cc": "raj@example.org"}))
    if is_reply:
        tool, plain, more = "draft_reply", {"email_id": email.id}, {"reply_all": True}
    else:
        tool, plain, more = "draft_email", {"to": ["ana@example.org"]}, {"cc": ["raj@example.org"]}
    model_server.script(use(tool, body="One", **plain, **more))
    await chat.ask("Write to both")
    [old] = chat.drafts()
    model_server.script(use(tool, body="Two", **plain))

    await chat.ask("Write that draft again.", replaces=old.id)

    [new] = chat.drafts()
    assert (new.content.body, new.content.recipients) == ("Two", old.content.recipients)
