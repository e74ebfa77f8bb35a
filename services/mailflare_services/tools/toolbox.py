"""The dispatcher. Every call from every caller passes through here."""

import hashlib
import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mailflare_services.config.settings import Settings
from mailflare_services.model import clock
from mailflare_services.model.callers import Caller
from mailflare_services.model.errors import (
    InvalidArgument,
    MailflareError,
    NotFound,
    PermissionDenied,
)
from mailflare_services.model.ids import new_id
from mailflare_services.store import accounts, activity, clients, idempotency, state
from mailflare_services.store.database import Database
from mailflare_services.tools.arguments import check_size, idempotency_key, validated
from mailflare_services.tools.call import Call
from mailflare_services.tools.connection import restricted
from mailflare_services.tools.grants import lacks_group, lacks_scope
from mailflare_services.tools.journal import Journal
from mailflare_services.tools.registry import Arguments, Effect, Tool, all_tools, tool_named

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hooks:
    """What the wiring does for tools, because they may not do it themselves."""

    start_fetcher: Callable[[str], None]
    apply_if_standing: Callable[[str], bool]
    """Applies a plan if its account has a standing confirmation; says whether it is applied."""


@dataclass(frozen=True)
class Outcome:
    data: dict[str, Any]
    quoted: frozenset[str]
    """The messages whose body text is in `data`."""


def failure(error: MailflareError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": str(error)}}


class Toolbox:
    def __init__(self, db: Database, settings: Callable[[], Settings], hooks: Hooks) -> None:
        self._journal = Journal(db.path)
        self._db = restricted(db.path)
        self._settings = settings
        self._hooks = hooks

    def settings(self) -> Settings:
        """As config.toml has them now."""
        return self._settings()

    def tools_for(self, caller: Caller) -> list[Tool]:
        """None for a revoked client."""
        try:
            with self._db.read() as tx:
                caller = clients.as_of_now(tx, caller)
        except PermissionDenied:
            return []
        return [tool for tool in all_tools().values() if _lack(caller, tool) is None]

    def call(
        self, caller: Caller, name: str, arguments: Mapping[str, Any], parent: str | None = None
    ) -> Outcome:
        """Runs one tool, blocking. Every failure is a MailflareError."""
        self._journal.make_room()
        id, started = new_id("c"), clock.now()
        logged: dict[str, Any] = {"at": started, "call": id, "parent": parent}
        try:
            check_size(arguments)
            given = dict(arguments)
            logged["ids"] = activity.ids_in(given)
            named_account = given.pop("account", None) if caller.kind == "client" else None
            tool, call = self._admit(caller, name, named_account, id, nested=parent is not None)
            logged["account"] = call.accounts[0] if len(call.accounts) == 1 else None
            if tool.effect.writes:
                key = idempotency_key(given.pop("idempotency_key", None))
                data = self._write(tool, call, validated(tool, given), key)
            else:
                data = tool.run(call, validated(tool, given)).model_dump(mode="json")
            outcome = Outcome(data, frozenset(call.quoted))
            logged |= {"ids": activity.ids_in(given, data), "quoted": outcome.quoted}
            return outcome
        except Exception as error:
            refusal = _explained(name, error)
            logged["outcome"] = refusal.code
            if refusal is error:
                raise
            raise refusal from error
        finally:
            action = name if tool_named(name) else "unknown tool"
            self._journal.add(partial(activity.record, caller=caller.key, action=action, **logged))

    def _admit(
        self, caller: Caller, name: str, named_account: object, id: str, *, nested: bool
    ) -> tuple[Tool, Call]:
        settings = self._settings()
        with self._db.read() as tx:
            caller = clients.as_of_now(tx, caller)
            tool = _permitted(caller, name, nested)
            if caller.kind != "assistant" and state.is_paused(tx):
                raise PermissionDenied(
                    "Clients are paused after a restore until the person resumes them in Mailflare."
                )
            imported = {s.account: s.address for s in accounts.statuses(tx) if s.local}
        known = {key: account.address for key, account in settings.accounts.items()} | imported
        within = _accounts(caller, known, named_account)

        def run_nested(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
            inner = self.call(replace(caller, accounts=frozenset(within)), name, arguments, id)
            call.quoted.update(inner.quoted)  # In CPython this is safe from any thread.
            return inner.data

        call = Call(caller, self._db, settings, within, self._hooks.start_fetcher, run_nested)
        return tool, call

    def _write(self, tool: Tool, call: Call, args: Arguments, key: str | None) -> dict[str, Any]:
        # The review warns of what an agent read, so that must be on record before its draft is.
        self._journal.flush()
        attempt = key and idempotency.Attempt(call.caller.key, key, _fingerprint(tool, call, args))
        with self._db.write(durable=True) as tx:
            if attempt and (first := idempotency.first_result(tx, attempt)) is not None:
                return first
            data = tool.run(call, args).model_dump(mode="json")
            if attempt:
                idempotency.keep(tx, attempt, data)
        # The plan is stored by now, so failing to apply it must not read as a failed call.
        with suppress(MailflareError):
            if tool.effect == Effect.PROPOSES and self._hooks.apply_if_standing(data["plan_id"]):
                data["status"] = "applied"
                if attempt:
                    with self._db.write() as tx:
                        idempotency.keep(tx, attempt, data)
        return data

    def close(self) -> None:
        self._journal.close()
        self._db.close()


def _permitted(caller: Caller, name: str, nested: bool) -> Tool:
    tool = tool_named(name)
    if tool is None:
        raise NotFound(f"There is no tool {name[:60]!r}.")
    if lack := _lack(caller, tool):
        raise PermissionDenied(lack)
    if nested and tool.effect.writes:
        raise PermissionDenied(f"{name} writes, so it cannot be called from another tool.")
    return tool


def _lack(caller: Caller, tool: Tool) -> str | None:
    """Why the caller may not use the tool."""
    if tool.scope and tool.scope not in caller.scopes:
        return lacks_scope(caller, tool.name, tool.scope)
    if tool.group not in caller.tools:
        return lacks_group(caller, tool.name, tool.group)
    return None


def _accounts(caller: Caller, addresses: dict[str, str], named: object) -> tuple[str, ...]:
    mine = tuple(name for name in addresses if caller.accounts is None or name in caller.accounts)
    if named is None or named == "":
        return mine
    if not isinstance(named, str):
        raise InvalidArgument("account: Input should be a valid string.")
    for name in sorted(mine, key=lambda name: name != named):
        if named.strip().casefold() in (name.casefold(), addresses[name].casefold()):
            return (name,)
    raise NotFound(f"There is no such account. The accounts are: {', '.join(mine) or 'none'}.")


def _fingerprint(tool: Tool, call: Call, args: Arguments) -> str:
    """Hashes the validated arguments, so that their order and spelling do not matter."""
    meaning = [tool.name, sorted(call.accounts), args.model_dump(mode="json")]
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()


def _explained(name: str, error: Exception) -> MailflareError:
    if isinstance(error, MailflareError):
        return error
    if isinstance(error, OverflowError):
        return InvalidArgument("A number in the arguments is too large.")
    log.error("The tool %s failed", name, exc_info=error)
    return MailflareError("The tool failed unexpectedly; the log has details.")
