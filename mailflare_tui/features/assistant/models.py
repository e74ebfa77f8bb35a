"""The model picker: which server, which model, and turning the assistant on and off."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic import ValidationError

from mailflare_services.accounts import keychain, secrets
from mailflare_services.assistant import providers, switch
from mailflare_services.assistant.providers import endpoint, faults
from mailflare_services.assistant.providers.endpoint import same_model
from mailflare_services.config import config_edit, config_faults, extras
from mailflare_services.config.assistant_settings import AssistantSettings
from mailflare_services.model.errors import InvalidArgument, MailflareError
from mailflare_tui.shell.dialogs import ask_text, confirm, pick
from mailflare_tui.shell.host import Host
from mailflare_tui.shell.loop_thread import LoopThread
from mailflare_tui.shell.targets import choose_account

Choice = tuple[str, Callable[[], Awaitable[object]]]

_SERVERS = {
    "ollama": ("Ollama on this or another computer", "http://localhost:11434"),
    "openai": ("An OpenAI-compatible server", "https://api.openai.com/v1"),
}


async def choose(app: Host, server: AssistantSettings | None = None) -> None:
    """`server` is the one whose models are listed. Nothing is saved until one is chosen."""
    current = app.workspace.settings.assistant
    config = app.workspace.home.config
    server = server or current or switch.last_used(config) or providers.usual_ollama()
    choices = await _models(app, server, current)
    choices += [
        ("A model by its name…", partial(_by_name, app, server)),
        *(
            (f"{name}…", partial(_other_server, app, server, p))
            for p, (name, _) in _SERVERS.items()
        ),
        ("Store this server's key…", partial(_store_key, app, server)),
    ]
    if current:
        choices += [
            (f"Context size…\t{current.context_size:,} tokens", partial(_resize, app, current)),
            ("Custom instructions…", partial(_instruct, app)),
            ("Turn the assistant off", partial(_turn_off, app, current)),
        ]
    if chosen := await pick(app, f"Models at {server.url}", choices):
        await chosen()


async def _models(
    app: Host, server: AssistantSettings, current: AssistantSettings | None
) -> list[Choice]:
    try:
        models = await LoopThread(providers.list_models(server)).result() or []
    except MailflareError as error:
        app.warn(str(error))
        return [("Look again\tno models found", partial(choose, app, server))]
    if not models and server.provider == "ollama":
        app.warn("Ollama has no models yet; get one with `ollama pull qwen3:8b`.")
    in_use = current.model if current and current.url == server.url else ""
    return [
        (
            f"{offered.name}\t{'in use, ' if same_model(offered.name, in_use) else ''}"
            f"{'remote' if offered.remote else 'local'}",
            partial(_use, app, _changed(server, model=offered.name[:200])),
        )
        for offered in sorted(models, key=lambda model: not same_model(model.name, server.model))
    ]


def _changed(settings: AssistantSettings, **values: Any) -> AssistantSettings:
    try:
        return AssistantSettings.model_validate(settings.model_dump() | values)
    except ValidationError as error:
        raise InvalidArgument(f"That {config_faults.expectation(error.errors()[0])}.") from None


async def _use(app: Host, settings: AssistantSettings) -> None:
    model = await LoopThread(providers.describe(settings)).result()
    if model is None:
        return
    if model.tools is False:
        raise faults.no_tools(settings)
    if model.remote:
        unasked = [
            a.key for a in app.workspace.settings.accounts.values() if not a.ask_before_sharing
        ]
        notice = endpoint.sharing_notice(settings, asks=True)
        if unasked:
            notice += (
                f"\n\nThese accounts share all their text without asking: {', '.join(unasked)}."
            )
        if not await confirm(app, "Use a remote model?", notice):
            return
    await _save(app, settings)
    app.tell(f"The assistant uses {settings.model}.")


async def _save(app: Host, settings: AssistantSettings) -> None:
    await asyncio.to_thread(switch.turn_on, app.workspace.home.config, settings)
    app.reload_settings()


async def _by_name(app: Host, server: AssistantSettings) -> None:
    if name := await ask_text(app, "The model's name", placeholder=server.model):
        await _use(app, _changed(server, model=name))


async def _other_server(app: Host, old: AssistantSettings, provider: str) -> None:
    def at(url: str) -> AssistantSettings:
        new = _changed(old, provider=provider, url=url)
        # A server's settings, above all its API key, are not carried over to another server.
        same = endpoint.key_name(new) == endpoint.key_name(old)
        return new if same else _changed(new, api_key_command=None, always_remote=False)

    if provider == "openai":
        extras.OPENAI.require()
    title, usual = _SERVERS[provider]
    start = old.url if old.provider == provider else usual
    url = await ask_text(app, title, start, text="Its address:", describe=lambda url: at(url).url)
    if url is None:
        return
    server = at(url)
    needs_key = server.url.startswith("https:") and not server.api_key_command
    await (_store_key if needs_key else choose)(app, server)


async def _store_key(app: Host, server: AssistantSettings) -> None:
    title = f"The key for {endpoint.host_of(server)}"
    text = "It goes into the system's keyring. Leave it empty to keep what is there."
    key = await ask_text(app, title, text=text, password=True)
    if key is None:
        return
    if key.strip():
        try:
            await asyncio.to_thread(secrets.store_secret, endpoint.key_name(server), key.strip())
            command = None
        except keychain.NoKeyring:
            text = "This computer has no keyring. Give a command that prints the key."
            if not (command := await ask_text(app, title, text=text, placeholder="pass show llm")):
                return
        server = _changed(server, api_key_command=command)
    await choose(app, server)


async def _resize(app: Host, settings: AssistantSettings) -> None:
    def sized(typed: str) -> AssistantSettings:
        return _changed(settings, context_size=typed.replace(",", "").replace(" ", ""))

    typed = await ask_text(
        app,
        "Context size",
        str(settings.context_size),
        text="A larger one lets the model read more at once, and takes more memory.",
        describe=lambda typed: f"{sized(typed).context_size:,} tokens",
    )
    if typed is not None:
        await _save(app, sized(typed))


async def _instruct(app: Host) -> None:
    if not (key := await choose_account(app)):
        return
    if not (account := app.workspace.settings.accounts.get(key)):
        raise InvalidArgument("An account of imported mail has no settings.")
    before = " ".join(account.instructions.split())
    text = "Such as tone or language. They add to the assistant's rules, and allow it nothing more."
    typed = await ask_text(app, f"Custom instructions for {key}", before, text=text)
    if typed is not None and typed != before:
        values = {"instructions": typed.strip() or None}
        config = app.workspace.home.config
        await asyncio.to_thread(config_edit.set_values, config, ("accounts", key), values)
        app.reload_settings()


async def _turn_off(app: Host, settings: AssistantSettings) -> None:
    text = (
        "Automatic drafts stop, and its waiting send requests and plans expire. Drafts and"
        " conversations stay."
    )
    if await confirm(app, "Turn the assistant off?", text):
        workspace = app.workspace
        await asyncio.to_thread(switch.turn_off, workspace.home.config, workspace.db, settings)
        app.reload_settings()
        app.tell("The assistant is off.")
