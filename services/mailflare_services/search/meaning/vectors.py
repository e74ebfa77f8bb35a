"""The table of vectors, and the passages of a message that get one."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from mailflare_services.search import passages
from mailflare_services.search.footers import own_words
from mailflare_services.search.meaning.model_files import Model
from mailflare_services.store import attachment_index, index_queue, word_index
from mailflare_services.store.database import IN, Database, Tx, among

STAGE = index_queue.VECTOR_STAGE
VERSION = 1
"""Raise it when the passages change."""

PASSAGE_CHARACTERS = 900
BODY_PASSAGES = 4
FILES = 3
FILE_PASSAGES = 2


class Vector(NamedTuple):
    attachment: int | None
    """Which of the message's attachment texts holds the passage, from 0; None for the body."""
    start: int
    vector: bytes


def version(model: Model) -> str:
    return f"{VERSION}-{model.id}"


def derive(model: Model, db: Database, keys: Sequence[int]) -> dict[int, list[Vector]]:
    from mailflare_services.search.meaning import embedder

    derived = {}
    for key in keys:
        with db.read() as tx:
            found = _passages(tx, key)
        made = embedder.of(model).passages(list(found.values()))
        derived[key] = [Vector(*place, vector) for place, vector in zip(found, made, strict=True)]
    return derived


def save(model: Model, tx: Tx, derived: Mapping[int, Sequence[Vector]]) -> None:
    tx.run(f"DELETE FROM vectors WHERE message {IN}", [among(derived)])
    tx.many(
        "INSERT INTO vectors (message, model, attachment, start, vector) VALUES (?, ?, ?, ?, ?)",
        [(key, model.id, *vector) for key, made in derived.items() for vector in made],
    )


def _passages(tx: Tx, key: int) -> dict[tuple[int | None, int], str]:
    """Each begins with the subject or the file's name, which often says what the rest is about."""
    if not (entry := word_index.entries(tx, [key]).get(key)):
        return {}
    subject = tx.value("SELECT subject FROM messages WHERE key = ?", [key])
    found: dict[tuple[int | None, int], str] = {}
    body = passages.blocks(own_words(entry).rstrip() or " ", PASSAGE_CHARACTERS)
    for start, text in islice(body, BODY_PASSAGES):
        found[None, start] = f"{subject[:200]}\n{text}"
    for number, file in enumerate(attachment_index.of_messages(tx, [key])[:FILES]):
        for start, text in islice(passages.blocks(file.text, PASSAGE_CHARACTERS), FILE_PASSAGES):
            found[number, start] = f"{file.filename}\n{text}"
    return {place: text.strip() for place, text in found.items() if text.strip()}
