"""The stages of the indexing job, in the order in which they run. Add a stage here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mailflare_services.config import extras
from mailflare_services.config.settings import Settings
from mailflare_services.documents.worker import DocumentWorker
from mailflare_services.home import Home
from mailflare_services.indexing.attachment_stage import Report, attachment_stage
from mailflare_services.indexing.stage import Stage
from mailflare_services.indexing.text_stage import TEXT
from mailflare_services.indexing.vector_stage import vector_stage
from mailflare_services.search.meaning import model_files


@contextmanager
def in_use(home: Home, settings: Settings, report: Report) -> Iterator[list[Stage[Any]]]:
    """The sync process asks every few seconds, so a stage loads nothing until it derives."""
    by_meaning = settings.search.meaning and extras.MEANING.is_installed()
    model = model_files.find(home.data, settings.search) if by_meaning else None
    with DocumentWorker() as worker:
        stages: list[Stage[Any]] = [TEXT, attachment_stage(worker, report)]
        yield [*stages, vector_stage(model)] if model else stages
