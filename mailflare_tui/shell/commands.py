"""How a feature declares its commands, screens and hooks.

Keys, the command line, the help screen and the key reference all derive from these declarations.
They name their code as ".module:name", relative to the feature, so that it loads when it is first
used and not before the first paint. One test resolves every such name.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from mailflare_services.model.errors import InvalidArgument


@dataclass(frozen=True)
class Command:
    id: str
    """It is stable, since [keys] in config.toml names it."""
    keys: str
    """Textual's key names, separated by commas."""
    title: str
    group: str
    handler: str
    """A function that takes the `Host`. It may be a coroutine function."""
    hint: str = ""
    """A word for the row of key hints, if the command deserves a place there."""


@dataclass(frozen=True)
class TypedCommand:
    """A short word for the command line and for macros, which may take an argument."""

    name: str
    argument: str
    """What follows the name, as help shows it, such as FOLDER. Empty if nothing may."""
    title: str
    group: str
    handler: str
    """A function of the `Host` and, if there is an `argument`, the typed text, which may be ""."""
    complete: str = ""
    """A function of the `Host`, a transaction and the typed text. It returns pairs of a whole
    argument and a note."""


@dataclass(frozen=True)
class Feature:
    package: str
    commands: Sequence[Command] = ()
    typed_commands: Sequence[TypedCommand] = ()
    screens: Mapping[str, str] = field(default_factory=dict)
    """By heading, the classes whose `BINDINGS` are in the key reference and can be remapped."""
    on_start: Sequence[str] = ()
    """Functions that are called with the `Host` once mail is on screen. Work that lasts goes to
    `Host.background`, since the app has started only when they have all returned."""
    sidebar: Sequence[str] = ()
    """Functions of the `Host` and a transaction that return entries to show below the folders."""
    thread_notes: Sequence[str] = ()
    """Functions of a transaction and a thread's messages that return a note for its title."""
    on_click: Sequence[str] = ()
    """Functions of the `Host` and what was clicked in mail: a link or an attachment's place."""
    side_pane: Sequence[str] = ()
    """The widget class that fills the pane beside the mail."""

    def load(self, reference: str) -> Any:
        module, _, name = reference.partition(":")
        return getattr(import_module(module, self.package), name)


class Registry:
    """The features of the app. A method that returns their code imports it."""

    def __init__(self, features: Iterable[Feature]) -> None:
        self.features = list(features)
        self.commands = {c.id: c for feature in self.features for c in feature.commands}
        self._owners = {c.id: feature for feature in self.features for c in feature.commands}
        self.typed = {c.name: c for feature in self.features for c in feature.typed_commands}
        self._owners |= {c.name: f for f in self.features for c in f.typed_commands}

    def parse(self, line: str) -> tuple[Command | TypedCommand, str]:
        """The command that a typed line names, and its argument."""
        word, _, argument = line.strip().lstrip(":").strip().partition(" ")
        name, argument = word.lower(), argument.strip()
        command = self.commands.get(name) or self.typed.get(name)
        if command is None and "approve" in name.split("."):
            raise InvalidArgument("No command approves. Only the key in a review screen does.")
        if command is None:
            from difflib import get_close_matches

            near = get_close_matches(name, [*self.typed, *self.commands], cutoff=0.7)
            advice = f" Did you mean {near[0]}?" if near else ""
            raise InvalidArgument(f"There is no command {word[:60]!r}.{advice}")
        if argument and not (isinstance(command, TypedCommand) and command.argument):
            raise InvalidArgument(f"Nothing may follow {name}.")
        return command, argument

    def handler(self, name: str) -> Any:
        return self._owners[name].load((self.commands.get(name) or self.typed[name]).handler)

    def completer(self, name: str) -> Any:
        reference = self.typed[name].complete
        return self._owners[name].load(reference) if reference else None

    def hooks(self, kind: Callable[[Feature], Sequence[str]]) -> list[Any]:
        return [feature.load(name) for feature in self.features for name in kind(feature)]

    def screens(self) -> dict[str, type]:
        return {
            heading: feature.load(name)
            for feature in self.features
            for heading, name in feature.screens.items()
        }
