"""Adding, changing and revoking clients, which only the person does."""

import json
import re
import secrets
from collections.abc import Collection, Iterable
from pathlib import Path

from mailflare_services.model import clock
from mailflare_services.model.agents import DEFAULT_CLIENT, Client
from mailflare_services.model.callers import PERSON, Scope, ToolGroup
from mailflare_services.model.errors import Conflict, InvalidArgument, NotFound
from mailflare_services.store import activity, clients, sql, tables
from mailflare_services.store.database import Database, Tx

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}")


def read_scopes(text: str) -> list[Scope]:
    words = ["organize" if word == "organise" else word for word in _listed(text)]
    for word in words:
        if word not in list(Scope):
            raise InvalidArgument(f"There is no scope {word!r}; choose from {', '.join(Scope)}.")
    return [Scope(word) for word in words]


def read_tools(text: str) -> list[ToolGroup]:
    words = _listed(text)
    for word in words:
        if word not in [*ToolGroup, "all"]:
            choices = ", ".join(ToolGroup)
            raise InvalidArgument(f"There is no group of tools {word!r}; choose from {choices}.")
    return list(ToolGroup) if "all" in words else [ToolGroup(word) for word in words]


def _listed(text: str) -> list[str]:
    """A list as people type it: any letter case, with commas, semicolons or spaces."""
    return [word for word in re.split(r"[,;\s]+", text.lower().replace("_", "-")) if word]


def add(tx: Tx, name: str, scopes: Collection[Scope], accounts: Iterable[str] | None) -> str:
    """Returns the token, which is kept only as a hash. A revoked client can be added again."""
    name = DEFAULT_CLIENT if name.strip().lower() == DEFAULT_CLIENT else name.strip()
    if not _NAME.fullmatch(name):
        raise InvalidArgument(
            "A client's name is up to 40 letters, digits, dots and dashes, such as my-agent."
        )
    if (known := clients.get(tx, name)) and not known.revoked:
        raise Conflict(f"There is already a client {known.name}; edit it, or choose another name.")
    _insert(tx, name, scopes, accounts)
    _log(tx, "added", name)
    return _issue_token(tx, name)


def edit(tx: Tx, name: str, scopes: Collection[Scope], accounts: Iterable[str] | None) -> None:
    client = active(tx, name)
    _update(tx, client.name, **_grant(scopes, accounts))
    _log(tx, "edited", client.name)


def grant_folders(tx: Tx, name: str, folders: Iterable[str]) -> None:
    """Replaces the folders that the client may attach files from."""
    client, resolved = active(tx, name), []
    for typed in folders:
        try:
            folder = Path(typed).expanduser().resolve(strict=True)
        except (OSError, RuntimeError):
            folder = None
        if not typed or folder is None or not folder.is_dir():
            raise InvalidArgument(f"{typed!r} is not a folder, so files cannot come from it.")
        resolved.append(str(folder))
    _update(tx, client.name, attach_from=json.dumps(list(dict.fromkeys(resolved))))
    _log(tx, "set the folders of", client.name)


def grant_tools(tx: Tx, name: str, groups: Collection[ToolGroup]) -> None:
    """Replaces the groups of tools that the client has, within its scopes."""
    client, chosen = active(tx, name), [group for group in ToolGroup if group in groups]
    if not chosen:
        raise InvalidArgument(f"Give the client at least one of: {', '.join(ToolGroup)}.")
    if tuple(chosen) != client.tools:
        _update(tx, client.name, tools=json.dumps(None if chosen == list(ToolGroup) else chosen))
        _log(tx, "set the tools of", client.name)


def replace_token(tx: Tx, name: str) -> str:
    client = active(tx, name)
    _log(tx, "replaced the token of", client.name)
    return _issue_token(tx, client.name)


def revoke(tx: Tx, name: str) -> None:
    """Its waiting send requests and plans expire. Its drafts stay."""
    # Imported late, because every `mailflare mcp` and `mailflare tool` starts in this module.
    from mailflare_services.drafts import requests
    from mailflare_services.overviews import pages
    from mailflare_services.plans import proposals

    client = _named(tx, name)
    if not client.revoked:
        _update(tx, client.name, revoked=clock.now(), token_hash=None)
        requests.expire_for(tx, [client.caller.key])
        proposals.expire_for(tx, [client.caller.key])
        pages.stop_waiting_for(tx, client.caller.key)
        _log(tx, "revoked", client.name)


def active(tx: Tx, name: str) -> Client:
    client = _named(tx, name)
    if client.revoked:
        raise Conflict(f"The client {client.name} is revoked; add it again to bring it back.")
    return client


def for_use(db: Database, name: str) -> Client:
    """The client that a command runs as, even if revoked. `default` is made at its first use."""
    with db.read() as tx:
        if name.strip().lower() != DEFAULT_CLIENT or clients.get(tx, name):
            return _named(tx, name)
    with db.write(durable=True) as tx:
        return _named(tx, name)


def _named(tx: Tx, name: str) -> Client:
    if name.strip().lower() == DEFAULT_CLIENT and not clients.get(tx, name):
        _insert(tx, DEFAULT_CLIENT, list(Scope), None)
    if client := clients.get(tx, name):
        return client
    raise NotFound(f"There is no client {name[:60]!r}; `mailflare clients list` shows them.")


def _insert(tx: Tx, name: str, scopes: Collection[Scope], accounts: Iterable[str] | None) -> None:
    values = {
        **_grant(scopes, accounts),
        "created": clock.now(),
        "revoked": None,
        "attach_from": "[]",
        "tools": "null",
    }
    new = sql.upsert(tables.clients).values(name=name, **values)
    tx.run(new.on_conflict_do_update(index_elements=["name"], set_=values))


def _update(tx: Tx, name: str, **values: object) -> None:
    tx.run(tables.clients.update().filter_by(name=name).values(**values))


def _grant(scopes: Collection[Scope], accounts: Iterable[str] | None) -> dict[str, str]:
    if not scopes:
        raise InvalidArgument(f"Give the client at least one scope: {', '.join(Scope)}.")
    allowed = None if accounts is None else list(dict.fromkeys(accounts))
    if allowed == []:
        raise InvalidArgument("Give the client at least one account.")
    granted = [scope for scope in Scope if scope in scopes]
    return {"scopes": json.dumps(granted), "accounts": json.dumps(allowed)}


def _issue_token(tx: Tx, name: str) -> str:
    token = f"mf_{secrets.token_urlsafe(32)}"
    _update(tx, name, token_hash=clients.token_hash(token))
    return token


def _log(tx: Tx, verb: str, name: str) -> None:
    activity.record(tx, PERSON, f"{verb} the client {name}")
