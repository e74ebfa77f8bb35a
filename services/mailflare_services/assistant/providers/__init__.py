"""Model servers behind one small protocol. Their libraries load on first use, and slowly.

Nothing here belongs on the UI thread.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

from pydantic import ValidationError

from mailflare_services.assistant.providers import endpoint, faults
from mailflare_services.assistant.providers.protocol import Message, Model, Provider, Request
from mailflare_services.config import extras
from mailflare_services.config.assistant_settings import AssistantSettings
from mailflare_services.config.settings import Settings
from mailflare_services.model.errors import ConfigError, MailflareError

LOOKUP_SECONDS = 15


def configured(settings: Settings) -> AssistantSettings:
    if settings.assistant is None:
        raise ConfigError(
            "The assistant is off; choose a model in the app, or add an [assistant]"
            ' table with model = "NAME" to config.toml.'
        )
    return settings.assistant


@asynccontextmanager
async def connect(settings: AssistantSettings) -> AsyncIterator[Provider]:
    """Look at `.model.remote` before putting mail into a request."""
    key = endpoint.api_key(settings)
    model = await _describe(settings, key)
    provider: Any
    if settings.provider == "ollama":
        from mailflare_services.assistant.providers.ollama_api import OllamaProvider

        provider = OllamaProvider(settings, key, model)
    else:
        from mailflare_services.assistant.providers.openai_api import OpenAiProvider

        provider = OpenAiProvider(settings, key, model)
    async with aclosing(provider):
        yield provider


async def describe(settings: AssistantSettings) -> Model:
    return await _describe(settings, endpoint.api_key(settings))


async def _describe(settings: AssistantSettings, key: str) -> Model:
    from mailflare_services.assistant.providers.catalogue import catalogue

    if settings.provider == "openai":
        extras.OPENAI.require()
    async with catalogue(settings, key, LOOKUP_SECONDS) as server:
        return await server.describe(settings.model)


async def list_models(settings: AssistantSettings) -> list[Model]:
    from mailflare_services.assistant.providers.catalogue import catalogue

    async with catalogue(settings, endpoint.api_key(settings), LOOKUP_SECONDS) as server:
        return await server.models()


def check_model(settings: AssistantSettings) -> str:
    """A sentence on a model that is ready; otherwise a MailflareError with the fix. Blocks."""
    listed = asyncio.run(list_models(settings))
    if not any(endpoint.same_model(model.name, settings.model) for model in listed):
        if settings.provider == "ollama":
            raise faults.missing_model(settings)
        # Azure's deployments and Anthropic's aliases work without being listed.
        asyncio.run(_greet(settings))
    model = asyncio.run(describe(settings))
    if model.tools is False:
        raise faults.no_tools(settings)
    place = f"remote, at {endpoint.destination(settings)}" if model.remote else "local"
    return f"{model.name} is ready at {settings.url} ({place})."


async def _greet(settings: AssistantSettings) -> None:
    async with connect(settings) as provider:
        await provider.chat(Request([Message("user", "Say OK.")], max_tokens=16))


def usual_ollama() -> AssistantSettings:
    """Where OLLAMA_HOST says that Ollama is, else where it is by default."""
    # The variable also tells the server where to listen, so it may name every interface.
    host = os.environ.get("OLLAMA_HOST", "").strip("\"' ").replace("0.0.0.0", "127.0.0.1")
    try:
        return AssistantSettings(url=f"127.0.0.1{host}" if host.startswith(":") else host)
    except ValidationError:
        return AssistantSettings()


def find_local_model() -> AssistantSettings | None:
    """The newest model that can use tools on an Ollama on this computer. Quick, and blocks."""
    from mailflare_services.assistant.providers.catalogue import catalogue

    async def find() -> AssistantSettings | None:
        async with asyncio.timeout(5), catalogue(settings, endpoint.api_key(settings)) as server:
            for listed in await server.models():
                if not listed.remote:
                    model = await server.describe(listed.name)
                    if model.tools is not False and not model.remote:
                        return settings.model_copy(update={"model": model.name})
        return None

    settings = usual_ollama()
    try:
        return asyncio.run(find()) if endpoint.on_loopback(settings) else None
    except (MailflareError, TimeoutError):
        return None
