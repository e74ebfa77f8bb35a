"""The keys that lead to each picture."""

import asyncio
import json
import subprocess
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mailflare_tui.runtime.invocation import program
from tests.support.app import Person

Play = Callable[[Person], Awaitable[None]]


@dataclass(frozen=True)
class Scene:
    name: str
    size: tuple[int, int]
    play: Play


SCENES: dict[str, Scene] = {}


def scene(columns: int, lines: int) -> Callable[[Play], Play]:
    def add(play: Play) -> Play:
        SCENES[play.__name__] = Scene(play.__name__, (columns, lines), play)
        return play

    return add


async def call_tool(name: str, **arguments: object) -> Any:
    command = [*program(), "tool", name, json.dumps(arguments)]
    return json.loads(await asyncio.to_thread(subprocess.check_output, command))


async def open_row(person: Person, row: str) -> None:
    """Goes down the inbox to the row that shows this text, and opens it."""
    await person.see(row)
    rows = person.text().splitlines()[1:]
    await person.type("j" * next(place for place, text in enumerate(rows) if row in text) + "\n")


@scene(150, 38)
async def mail(person: Person) -> None:
    await person.see("The cover looks wonderful")
    await person.see("No model yet")


@scene(120, 20)
async def search(person: Person) -> None:
    await person.type("/prices for folding maps")
    await person.see("Close matches")
    await person.see("Receipt for order")


@scene(120, 22)
async def briefing(person: Person) -> None:
    await person.type("0")
    await person.see("Waiting")
    await person.type("jj")


@scene(120, 28)
async def overview(person: Person) -> None:
    await person.type("I")
    await person.see("The Contour Line")
    await person.see("Who sends the most")


@scene(100, 16)
async def commands(person: Person) -> None:
    await person.type(":move")
    await person.see("Move to a folder")


@scene(100, 24)
async def account(person: Person) -> None:
    await person.type(",")
    await person.see("Accounts")
    # A built-in provider is known without asking the network.
    await person.type("ayour.name@fastmail.com\n")
    await person.see("imap.fastmail.com")


@scene(120, 26)
async def thread(person: Person) -> None:
    await open_row(person, "Coast path map")
    await person.see("The cover looks wonderful")


@scene(120, 29)
async def reader(person: Person) -> None:
    await open_row(person, "five colours")
    await person.see("▀")


@scene(100, 19)
async def invitation(person: Person) -> None:
    await open_row(person, "Proof review")
    await person.see("Clashes")


@scene(100, 17)
async def encrypted(person: Person) -> None:
    await open_row(person, "This message is encrypted")
    await person.see("The dock opens")


@scene(110, 18)
async def plan(person: Person) -> None:
    await call_tool(
        "propose_changes",
        query="in:inbox kind:newsletters",
        destination="archive",
        reason="Newsletters and offers that are still in the inbox",
    )
    await person.see("to review")
    await person.type("v")
    await person.see("Review changes")
    await person.see("ctrl+y")


@scene(110, 22)
async def review(person: Person) -> None:
    draft = await call_tool(
        "draft_email",
        to=["oskar@lindprint.example"],
        cc=["priya@fieldnotes.example", "orders@lindprint.example"],
        subject="Coast path map: 2,500 copies",
        body="Hi Oskar,\n\nPriya and I have settled on 2,500 copies. You will have the files by"
        " Friday noon.\n\nCould you confirm the price for the larger run?",
    )
    await call_tool("request_send", draft_id=draft["draft_id"], expected_revision=draft["revision"])
    await person.see("to review")
    await person.type("v")
    await person.see("never written to")
    await person.until(lambda: person.app.screen.armed)


@scene(100, 22)
async def composer(person: Person) -> None:
    await open_row(person, "Lunch on Thursday?")
    await person.type("r")
    await person.see("Amara Diallo wrote:")
    await person.type("Yes, gladly. See you at 12:30.")
    await person.see("saved")
