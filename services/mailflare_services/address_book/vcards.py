"""Reads vCards of versions 2.1, 3 and 4, with their groups."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mailflare_services.address_book.contact import Contact
from mailflare_services.config.vdir import Vdir, tidied
from mailflare_services.mime.read.decoding import to_text
from mailflare_services.model.mail import Address
from mailflare_services.model.text import counted, one_line

_CARD = re.compile(r"^BEGIN:VCARD\s*$", re.IGNORECASE | re.MULTILINE)
# Pictures are most of an export's bytes, and their encoding is what parsers most often refuse.
_BINARY = re.compile(
    r"^(?:\w+\.)?(?:PHOTO|LOGO|SOUND|KEY)[;:].*\n(?:[ \t].*\n|[A-Za-z0-9+/=]*\n)*",
    re.IGNORECASE | re.MULTILINE,
)
_SCHEME = re.compile(r"(?i)^(?:mailto:|urn:uuid:)")
# Google puts every contact that it exports in these.
_NOT_GROUPS = {"mycontacts", "* mycontacts", "starred", "* starred"}


@dataclass(frozen=True)
class Card:
    uid: str
    name: str
    other_names: str
    """Nicknames and the organisation, by which the card is found too."""
    addresses: tuple[str, ...]
    """The preferred one first."""
    categories: tuple[str, ...]
    members: tuple[str, ...]
    """Of a group: the ids of cards, or addresses."""


@dataclass(frozen=True)
class _File:
    cards: list[Card]
    damaged: int


def contacts(folder: Path | None) -> tuple[list[tuple[Contact, str]], list[str]]:
    """Each group and address with the text that finds it, and a sentence for what was skipped."""
    contents = _FOLDER.read(folder)
    cards = [card for file in contents.files.values() for card in file.cards]
    people = [
        (Contact((Address(card.name, address),)), f"{card.name} {card.other_names} {address}")
        for card in cards
        for address in card.addresses
    ]
    damaged = [
        one_line(f"{counted(file.damaged, 'damaged card')} in {path} could not be read.")
        for path, file in contents.files.items()
        if file.damaged
    ]
    return [(group, group.group) for group in _groups(cards)] + people, contents.problems + damaged


def _groups(cards: list[Card]) -> Iterator[Contact]:
    reachable = [(card, Address(card.name, card.addresses[0])) for card in cards if card.addresses]
    by_uid = {card.uid: person for card, person in reachable if card.uid}
    members: dict[str, list[Address]] = defaultdict(list)
    for card, person in reachable:
        for category in card.categories:
            members[category].append(person)
    for card in cards:
        for member in card.members:
            if member.lower() in by_uid:
                members[card.name].append(by_uid[member.lower()])
            elif "@" in member:
                members[card.name].append(Address("", member))
    for name, people in members.items():
        if name and name.lower() not in _NOT_GROUPS:
            yield Contact(tuple(dict.fromkeys(people)), name)


def _parse(data: bytes) -> _File:
    import vobject

    text = _BINARY.sub("", tidied(to_text(data, "utf-8")))
    cards, damaged = [], 0
    # Each card is parsed by itself, so that one bad card does not cost a whole export.
    for body in _CARD.split(text)[1:]:
        try:
            cards.append(_card(vobject.readOne(f"BEGIN:VCARD{body}", allowQP=True)))
        except Exception:  # The library raises many kinds.
            damaged += 1
    if text.strip() and not cards:
        raise ValueError("it holds no vCard that can be read")
    return _File(cards, damaged)


def _card(vcard: Any) -> Card:
    def values(*names: str) -> list[str]:
        found = [line.value for name in names for line in vcard.contents.get(name, [])]
        parts = [part for value in found for part in (value if type(value) is list else [value])]
        return [text for part in parts if (text := one_line(str(part)))]

    emails = sorted(vcard.contents.get("email", []), key=_preference)
    addresses = [_SCHEME.sub("", one_line(line.value)) for line in emails]
    return Card(
        uid=_SCHEME.sub("", "".join(values("uid")[:1])).lower(),
        name="".join(values("fn", "n", "org")[:1]),
        other_names=" ".join(values("nickname", "org")),
        addresses=tuple(address for address in addresses if "@" in address),
        categories=tuple(values("categories")),
        members=tuple(_SCHEME.sub("", m) for m in values("member", "x-addressbookserver-member")),
    )


def _preference(line: Any) -> int:
    """Version 4 ranks from 1 to 100; the older ones mark one address."""
    rank = "".join(line.params.get("PREF", [])[:1])
    if rank.isdecimal():
        return int(rank)
    types = [*line.params.get("TYPE", []), *line.singletonparams]
    return 1 if "PREF" in ",".join(types).upper() else 101


_FOLDER = Vdir((".vcf", ".vcard"), _parse)
