import threading

import pytest

from mailflare_services.assistant import conversations
from mailflare_services.plans import queries
from mailflare_tui.shell import ticker
from mailflare_widgets.assistant_markdown import markdown_lines
from tests.support.app import running
from tests.support.chat import Chat
from tests.support.model_server import MODEL, Step, say, use
from tests.support.store import account_toml, make_mail, store_mail

WIDE = (160, 45)


@pytest.fixture
def single(workspace, model_server):
    """One account, with a local model."""
    workspace.home.config.write_text(account_toml())
    model_server.configure(workspace)
    return workspace


async def ask(person, text):
    await person.press("a")
    await person.paste(text)
    await person.press("enter")


async def choose(person, words):
    await person.press("M")
    await person.see("Models at")
    await person.type(f"{words}\n")


async def test_without_a_model_the_pane_says_how_to_get_one(workspace, db):
    store_mail(db, make_mail("Lunch"))
    async with running(workspace, size=(80, 24)) as person:
        await ask(person, "Hello")

        await person.see("ollama pull")
        await person.see("There is no model yet")
        await person.press("escape")
        await person.see("Lunch")


async def test_a_starter_streams_an_answer_whose_mail_is_one_key_away(single, db, model_server):
    cited = store_mail(db, make_mail("Lease", "The rent is 900."))
    selected = store_mail(db, make_mail("Lunch [/x]"))
    hold = threading.Event()
    model_server.script(
        use("search_emails", query="lease"), say(f"It is **signed** [{cited.id}] now.", hold=hold)
    )
    async with running(single, size=WIDE) as person:
        await person.see("scripted local")
        await person.see("↳ Lunch [/x]")
        await person.press("a", "up", "up", "enter")

        await person.see("It is signed [1]")
        assert person.sees("What needs my answer?")
        assert person.sees("✓ Searched for “lease” · 1 email")
        hold.set()
        await person.see("[1] Lease · Ana Silva")
        await person.press("ctrl+o")
        await person.see("The rent is 900.")
    assert selected.id in model_server.requests[0]["messages"][-1]["content"]


async def test_during_an_answer_the_list_waits_for_a_pause_in_the_keys(
    single, db, model_server, monkeypatch
):
    monkeypatch.setattr(ticker, "FAST_SECONDS", float("inf"))
    monkeypatch.setattr(ticker, "TYPING_BULK_SECONDS", float("inf"))
    model_server.script(say("Thinking it over ", hold=threading.Event()))
    async with running(single, size=WIDE) as person:
        await ask(person, "Hello")
        await person.see("Thinking it over")
        monkeypatch.setattr(ticker, "TYPING_SECONDS", float("inf"))
        ticks, changes = [], []
        person.app.ticker.ticked.subscribe(person.app, ticks.append)
        await person.until(lambda: len(ticks) > 2)
        person.app.store_changed.subscribe(person.app, changes.append)

        store_mail(db, make_mail("From outside"))
        ticks.clear()
        await person.until(lambda: len(ticks) > 2)
        assert not changes

        monkeypatch.setattr(ticker, "TYPING_SECONDS", 0)
        await person.see("From outside")


async def test_stop_retry_new_search_reopen_and_delete(single, db, model_server):
    model_server.script(say("Half an answer ", hold=threading.Event()), say("A whole quokka."))
    async with running(single, size=WIDE) as person:
        await ask(person, "Alpha")
        await person.see("Half an answer")
        await person.press("ctrl+c")
        await person.see("Stopped.")
        await person.press("ctrl+r")
        await person.see("A whole quokka.")
        await person.press("ctrl+n")
        await person.see("Find mail about…")
        await person.type("Second\n")
        await person.see("Done.")

        await person.press("ctrl+l", "/")
        await person.type("quokka\n")
        await person.see_no("Second")
        await person.press("enter")
        await person.see("❯ Alpha")
        await person.press("ctrl+l", "j", "d", "y")
        await person.see_no("Alpha")
    with db.read() as tx:
        assert [conversation.title for conversation in conversations.history(tx, "work")] == [
            "Second"
        ]


async def test_all_accounts_asks_which_and_switching_cancels_the_stream(chat, db, model_server):
    store_mail(db, account="personal")
    store_mail(db)
    model_server.script(say("Thinking it over ", hold=threading.Event()))
    async with running(chat.workspace, size=WIDE) as person:
        await ask(person, "Hello")
        await person.see("Which account?")
        await person.type("personal\n")
        await person.see("Thinking it over")

        person.app.show_search("Hello", "work")
        await person.see_no("Thinking it over")
        with db.read() as tx:
            chat.id = conversations.latest(tx, "personal").id
        await person.until(lambda: chat.said("note") == ["Stopped."])


async def test_cards_lead_to_the_plan_and_discard_the_draft(single, db, model_server):
    email = store_mail(db, make_mail("Lunch"))
    store_mail(db, folder="Archive")
    calls = [
        ("move_email", {"email_id": email.id, "destination": "archive"}),
        ("draft_reply", {"email_id": email.id, "body": "Gladly."}),
    ]
    model_server.script(Step(calls=calls))
    async with running(single, size=WIDE) as person:
        await ask(person, "Answer it and file it")
        await person.see("Done.")
        await person.press("up", "enter")
        await person.until(lambda: person.app.screen is not person.app.mail)
        await person.see("Gladly.")
        await person.press("escape")
        await person.see("Draft: Re: Lunch")
        await person.press("d")
        await person.see("Discarded")

        await person.press("ctrl+s")
        await person.see("Review changes")
        await person.approve()
        await person.see("Applied")
    with db.read() as tx:
        assert [plan.status for plan in queries.recent(tx, 5)] == ["applied"]


async def test_an_overview_opens_from_its_card_after_a_restart(single, model_server):
    figure = {"type": "figure", "label": "Never opened", "query": "is:unread"}
    model_server.script(use("show_overview", title="My mail", components=[figure]))
    await Chat(single).ask("An overview, please")

    async with running(single, size=WIDE) as person:
        await person.see("│ My mail")
        await person.press("a", "up", "enter")
        await person.see("Never opened")


@pytest.mark.parametrize("shares", [True, False])
async def test_only_the_chord_shares_a_message(single, db, model_server, shares):
    model_server.configure(single, always_remote=True)
    secret = store_mail(db, make_mail("Results", "It is an okapi."))
    store_mail(db, make_mail("Lunch"))
    model_server.script(use("get_email", email_id=secret.id))
    async with running(single, size=WIDE) as person:
        await person.see("scripted remote")
        await ask(person, "What are my results?")
        await person.see("Share 1 message?")
        assert person.sees("• Results · Ana Silva")
        await person.press("enter", "enter", "y")
        await person.see("Share with a remote model")
        assert "okapi" not in model_server.received

        await (person.approve() if shares else person.press("d"))
        await person.see("Done.")
    assert ("okapi" in model_server.received) == shares


async def test_the_picker_turns_it_on_warns_of_a_remote_model_and_turns_it_off(
    workspace, model_server, monkeypatch
):
    monkeypatch.setenv("OLLAMA_HOST", model_server.url)
    model_server.models["big:cloud"] = {}
    async with running(workspace, size=WIDE) as person:
        await choose(person, "big")
        await person.see("go to Ollama's cloud")
        await person.press("n")
        assert workspace.settings.assistant is None
        await choose(person, MODEL)
        await person.see("scripted local")
        assert workspace.settings.assistant.url == model_server.url

        await choose(person, "turn off")
        await person.press("y")
        await person.see("No model yet")
    assert "[assistant]" not in workspace.home.config.read_text()


async def test_a_key_does_not_follow_to_another_server(single, model_server):
    model_server.configure(single, url="http://127.0.0.1:1", api_key_command="echo sk-old")
    async with running(single, size=WIDE) as person:
        await person.see("not answering")
        await choose(person, "OpenAI")
        await person.type(f"{model_server.url}/v1\n")
        await person.see(f"Models at {model_server.url}/v1")
        await person.type("key\n")
        await person.see("keyring")
        await person.type("sk-typed\n")
        await person.see("no keyring")
        await person.type("echo sk-new\n")
        await person.see("Models at")
        await person.press("enter")
        await person.see("scripted local")
        await choose(person, "instructions")
        await person.type("Be brief.\n")
        await person.until(lambda: single.settings.accounts["work"].instructions)
        await choose(person, "context")
        await person.type("16,384\n")
        await person.until(lambda: single.settings.assistant.context_size == 16_384)

        await ask(person, "Hello")
        await person.see("Done.")
    assert model_server.keys == ["Bearer sk-new"]
    assert "Be brief." in model_server.received
    assert "sk-typed" not in single.home.config.read_text()


@pytest.mark.parametrize(("remote", "key"), [(False, "enter"), (True, "escape")])
async def test_a_rewrite_is_a_diff_to_accept_or_drop(single, db, model_server, remote, key):
    model_server.configure(single, always_remote=remote)
    store_mail(db, make_mail("Results", "It is an okapi."))
    model_server.script(say("Thank you kindly."))
    async with running(single, size=WIDE) as person:
        await person.press("r")
        await person.type("thx")
        await person.press("ctrl+g")
        await person.see("Rewrite the draft")
        await person.type("formal\n")
        if remote:
            await person.see("Share this draft?")
            assert model_server.requests == []
            await person.press("y")
        await person.see("- thx + Thank you kindly.")

        await person.press(key)
        await person.see_no("- thx")
        await person.see("> It is an okapi.")
        assert person.sees("Thank you kindly.") == (key == "enter")
    assert "okapi" not in model_server.received


def test_markdown_is_drawn_as_text_that_hides_no_link():
    source = (
        "# Plan\n\n1. One **two** three four five\n   - `six`\n\n"
        "[bank](http://a.b) &#x202e; [/x]\n\n| a | b |\n|---|---|\n| 1 | 2 |"
    )

    lines = markdown_lines(source, 20)

    assert ["".join(text for text, _ in line) for line in lines] == [
        *("Plan", "", "1. One two three", "   four five", "   • six", ""),
        *("[bank](http://a.b)", "&#x202e; [/x]", "", "a · b", "1 · 2"),
    ]
    assert [text for text, look in lines[2] if "bold" in look] == ["two"]
