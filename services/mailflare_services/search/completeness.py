"""Sentences for when a search ran on an index that is not up to date. Each is empty if it is."""

from collections.abc import Collection

from mailflare_services.store import index_queue
from mailflare_services.store.database import Tx
from mailflare_services.store.index_queue import VECTOR_STAGE

_WHAT = {"text": "the text", "attachments": "the attachments", VECTOR_STAGE: "the meaning"}


def of_exact_search(tx: Tx, accounts: Collection[str]) -> str:
    return _sentence(index_queue.waiting(tx, accounts, ["text"]))


def of_ranked_search(tx: Tx, accounts: Collection[str], vector_version: str | None) -> str:
    """Give the version of the vectors if the search was by meaning too."""
    stages = [stage for stage in _WHAT if vector_version or stage != VECTOR_STAGE]
    waiting = index_queue.waiting(tx, accounts, stages)
    if vector_version and index_queue.version_of(tx, VECTOR_STAGE) != vector_version:
        waiting.add(VECTOR_STAGE)
    return _sentence(waiting)


def messages_waiting(tx: Tx, *, meaning: bool) -> int:
    stages = (stage for stage in _WHAT if meaning or stage != VECTOR_STAGE)
    return max(index_queue.count(tx, stage) for stage in stages)


def _sentence(stages: Collection[str]) -> str:
    if not stages:
        return ""
    missing = " and ".join(what for stage, what in _WHAT.items() if stage in stages)
    return (
        f"The index is incomplete: it has yet to read {missing} of some mail."
        " `mailflare index` finishes it."
    )
