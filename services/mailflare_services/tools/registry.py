"""A tool is declared once, here. Every listing, schema and reference derives from it."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict

from mailflare_services.model.callers import Scope, ToolGroup


class Effect(StrEnum):
    """What a tool may touch."""

    READS = "reads"
    """Nothing. It opens its own short transactions."""
    FETCHES = "fetches"
    """It asks the syncer for mail and waits briefly, outside any transaction."""
    CREATES = "creates"
    """It adds something local. Like the two below, it runs in one durable transaction."""
    EDITS = "edits"
    """It overwrites or removes something local."""
    PROPOSES = "proposes"
    """It adds to a plan. Its result has `plan_id` and `status`."""

    @property
    def writes(self) -> bool:
        return self not in (Effect.READS, Effect.FETCHES)


class Arguments(BaseModel):
    """The base of every tool's arguments. Keep them flat: small models cannot nest."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Result(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True, defer_build=True)


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    family: str
    """The name of its module or package in `families`."""
    scope: Scope | None
    """None: any scope will do."""
    effect: Effect
    arguments: type[Arguments]
    result: type[Result]
    run: Callable[[Any, Any], Result]

    @property
    def group(self) -> ToolGroup:
        return ToolGroup(self.family) if self.family in list(ToolGroup) else ToolGroup.MAIL

    @property
    def scope_name(self) -> str:
        return self.scope or "any"


_Function = TypeVar("_Function", bound=Callable[[Any, Any], Result])
_declared: dict[str, Tool] = {}
_EVERYDAY = ("mail", "organize")
"""The families that come first in their scope."""


def tool(*, title: str, scope: Scope | None, effect: Effect) -> Callable[[_Function], _Function]:
    """Declares `def name(call: Call, args: SomeArguments) -> SomeResult`, with its docstring."""

    def declare(function: _Function) -> _Function:
        hints = get_type_hints(function)
        _declared[function.__name__] = Tool(
            name=function.__name__,
            title=title,
            description=" ".join((inspect.getdoc(function) or "").split()),
            family=function.__module__.partition(".families.")[2].partition(".")[0],
            scope=scope,
            effect=effect,
            arguments=hints["args"],
            result=hints["return"],
            run=function,
        )
        return function

    return declare


@cache
def _family_modules() -> list[str]:
    """Those that read mail come first."""
    from mailflare_services.tools import families

    found = pkgutil.walk_packages(families.__path__, f"{families.__name__}.")
    return sorted((module.name for module in found), key=lambda name: ".mail." not in name)


def tool_named(name: str) -> Tool | None:
    """Imports families only until it has the tool, so that a first call need not wait for all."""
    for module in _family_modules():
        if name in _declared:
            break
        import_module(module)
    if found := _declared.get(name):
        import_module(found.run.__module__)  # Another thread may be halfway through that import.
    return found


@cache
def all_tools() -> dict[str, Tool]:
    """Every tool of every module in `families`, by name, in a stable order."""
    for module in _family_modules():
        import_module(module)
    scopes = [*Scope, None]
    ordered = sorted(
        _declared.values(),
        key=lambda declared: (
            scopes.index(declared.scope),
            declared.family not in _EVERYDAY,
            declared.family,
            declared.run.__module__,
        ),
    )
    return {declared.name: declared for declared in ordered}
