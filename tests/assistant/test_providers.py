import asyncio
import threading

import pytest
from pydantic import ValidationError

from mailflare_services.assistant import providers
from mailflare_services.assistant.providers import endpoint
from mailflare_services.assistant.providers.protocol import Message, Request
from mailflare_services.config.assistant_settings import AssistantSettings
from mailflare_services.model.errors import MailflareError
from tests.support.model_server import MODEL, Step, say

HELLO = Request([Message("user", "Hello")])


async def reply_from(server, provider, request=HELLO, on_text=None, **keys):
    async with providers.connect(AssistantSettings(**server.values(provider, **keys))) as model:
        return await model.chat(request, on_text)


async def test_an_answer_streams_without_its_thinking_or_escape_codes(model_server, provider):
    model_server.script(say("<think>Let me see.</think>\n\nGood \x1b[31mmorning, Ana."))
    seen = []

    reply = await reply_from(model_server, provider, on_text=seen.append)

    assert (reply.text, reply.tokens) == ("Good [31mmorning, Ana.", 120)
    assert len(seen) > 2
    assert all(reply.text.startswith(text) for text in seen)


async def test_several_calls_arrive_whole(model_server, provider):
    calls = [("search_emails", {"query": "été"}), ("get_email", {"email_id": "m1"})]
    model_server.script(Step(calls=calls))

    reply = await reply_from(model_server, provider)

    assert [(call.name, call.arguments) for call in reply.calls] == calls


async def test_a_schema_and_the_context_size_reach_the_server(model_server):
    schema = {"type": "object", "properties": {"reply": {"type": "string"}}}
    model_server.models[MODEL] = {"context_length": 6000, "capabilities": ["tools", "thinking"]}

    for provider in ("ollama", "openai"):
        await reply_from(model_server, provider, Request(HELLO.messages, schema=schema))

    ollama, openai = model_server.requests
    assert (ollama["format"], ollama["options"]["num_ctx"], ollama["think"]) == (
        schema,
        6000,
        False,
    )
    assert openai["response_format"]["json_schema"]["schema"] == schema
    assert {"temperature", "top_p"} <= openai.keys()


@pytest.mark.parametrize(
    ("step", "keys", "code", "fix"),
    [
        (say(""), {"url": "http://127.0.0.1:1"}, "provider_unavailable", "No model server answers"),
        (say(""), {"model": "absent"}, "provider_unavailable", "has no model absent"),
        (Step("x does not support tools", status=400), {}, "provider_unavailable", "choose one"),
        (Step("bad key sk-123", status=401), {}, "provider_unavailable", "api_key_command"),
        (Step("slow down", status=429), {}, "rate_limited", "wait a minute"),
        (Step("out of memory", status=500), {}, "provider_unavailable", "lower `context_size`"),
        (Step("moved", status=307), {}, "provider_unavailable", "check `provider` and `url`"),
        (say("Half a", cut=True), {}, "provider_unavailable", "cut short"),
        (
            say("Half a", hold=threading.Event()),
            {"timeout_seconds": 1},
            "provider_unavailable",
            "raise `timeout_seconds`",
        ),
    ],
)
async def test_each_failure_names_its_fix(model_server, provider, step, keys, code, fix):
    model_server.script(step)

    with pytest.raises(MailflareError) as failure:
        await reply_from(model_server, provider, **keys)

    assert fix in str(failure.value)
    assert failure.value.code == code
    assert "sk-123" not in str(failure.value)


async def test_a_setting_that_the_server_refuses_is_left_out(model_server):
    model_server.script(Step("Unsupported value: 'temperature'", status=400), say("Fine."))

    assert (await reply_from(model_server, "openai")).text == "Fine."
    assert "temperature" not in model_server.requests[1]


async def test_an_endless_answer_is_cut_off(model_server, provider):
    model_server.script(say("again " * 200, hold=threading.Event()))

    reply = await reply_from(model_server, provider, Request(HELLO.messages, max_tokens=50))

    assert reply.cut_off
    assert len(reply.text) < 400


async def test_only_the_configured_key_is_sent_and_no_proxy_is_used(
    model_server, provider, monkeypatch
):
    for name in ("OLLAMA_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "meant-for-another-server")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")

    await reply_from(model_server, provider)
    await reply_from(model_server, provider, api_key_command="echo sk-mine")

    assert model_server.keys == ["Bearer none", "Bearer sk-mine"]


def test_a_key_comes_from_the_keyring_entry_of_its_server(monkeypatch):
    from mailflare_services.accounts import keychain

    monkeypatch.setattr(keychain, "get", {"model:one.example": "sk-one"}.get)

    assert endpoint.api_key(AssistantSettings(url="https://one.example")) == "sk-one"
    assert endpoint.api_key(AssistantSettings(url="https://two.example")) == "none"


def test_a_key_never_crosses_a_network_in_the_clear():
    settings = AssistantSettings(url="http://models.example:11434", api_key_command="echo sk-1")

    with pytest.raises(MailflareError, match="https://"):
        endpoint.api_key(settings)


@pytest.mark.parametrize(
    ("name", "details", "keys", "remote"),
    [
        ("small:1b", {}, {}, False),
        ("big:120b-cloud", {}, {}, True),
        ("big:cloud", {}, {}, True),
        ("renamed", {"remote_host": "https://cloud.example"}, {}, True),
        ("small:1b", {}, {"always_remote": True}, True),
    ],
)
async def test_a_model_relayed_from_loopback_is_remote(
    model_server, provider, name, details, keys, remote
):
    model_server.models = {name: details}
    settings = AssistantSettings(**model_server.values(provider, model=name, **keys))

    assert (await providers.describe(settings)).remote is remote
    assert [listed.remote for listed in await providers.list_models(settings)] == [remote]


@pytest.mark.parametrize(
    "url", ["http://192.168.1.5:11434", "https://localhost.example", "http://127.0.0.1.example"]
)
def test_any_other_host_is_remote(url):
    assert endpoint.plainly_remote(AssistantSettings(url=url))


@pytest.mark.parametrize(
    ("provider", "typed", "url"),
    [
        ("ollama", "", "http://localhost:11434"),
        ("ollama", " LocalHost ", "http://localhost:11434"),
        ("ollama", "box:8080/", "http://box:8080"),
        ("ollama", "HTTP://[::1]:11434/api/chat", "http://[::1]:11434"),
        ("openai", "", "http://localhost:11434/v1"),
        ("openai", "api.example/v1/", "https://api.example/v1"),
        ("openai", "https://api.example/v1/chat/completions", "https://api.example/v1"),
    ],
)
def test_a_url_is_read_as_people_type_it(provider, typed, url):
    assert AssistantSettings(provider=provider, url=typed).url == url


@pytest.mark.parametrize(
    "url", ["http://localhost@far.example", "http://far.example#localhost", "ftp://x", "x:99999"]
)
def test_a_url_that_could_be_misread_is_refused(url):
    with pytest.raises(ValidationError, match="must be an address"):
        AssistantSettings(url=url)


def test_the_demo_finds_a_local_model_that_can_use_tools(model_server, monkeypatch):
    assert providers.find_local_model() is None
    monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{model_server.server_port}")
    model_server.models = {"a:cloud": {}, "embed": {"capabilities": ["embedding"]}, "fit": {}}

    found = providers.find_local_model()

    assert (found.url, found.model) == (model_server.url, "fit")


async def test_checking_a_model_says_whether_it_is_ready(model_server):
    model_server.models["plain"] = {"capabilities": ["completion"]}

    def check(model):
        settings = AssistantSettings(**model_server.values(model=model))
        return asyncio.to_thread(providers.check_model, settings)

    assert "(local)" in await check(MODEL)
    with pytest.raises(MailflareError, match="ollama pull absent"):
        await check("absent")
    with pytest.raises(MailflareError, match="does not support tools"):
        await check("plain")
