"""A folder of vCard or iCalendar files, as vdirsyncer, khard and khal keep them."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Generic, TypeVar

from mailflare_services.model.text import one_line, readable_size

T = TypeVar("T")

MAX_FILE_BYTES = 100_000_000
MAX_FILES = 100_000


@dataclass
class Contents(Generic[T]):
    files: dict[Path, T] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """A sentence for each file that was skipped."""


class Vdir(Generic[T]):
    """Parses a file again only once it has changed. `parse` raises ValueError with the reason."""

    def __init__(self, suffixes: tuple[str, ...], parse: Callable[[bytes], T]) -> None:
        self._suffixes, self._parse = suffixes, parse
        self._guard = threading.Lock()
        self._parsed: dict[Path, tuple[tuple[int, ...], T | ValueError]] = {}

    def read(self, root: Path | None) -> Contents[T]:
        contents = Contents[T]()
        if root is None:
            return contents
        with self._guard:
            for number, path in enumerate(self.paths(root, contents.problems)):
                if number == MAX_FILES:
                    contents.problems.append(f"Only {MAX_FILES:,} files of {root} were read.")
                    break
                try:
                    contents.files[path] = self._read_file(path)
                except (OSError, ValueError) as error:
                    contents.problems.append(_skipped(path, error))
        return contents

    def paths(self, root: Path, problems: list[str]) -> Iterator[Path]:
        if root.is_file():
            yield root
            return
        walk = os.walk(root, onerror=lambda error: problems.append(_skipped(error.filename, error)))
        for folder, subfolders, names in walk:
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for name in sorted(names):
                if name.lower().endswith(self._suffixes) and not name.startswith("."):
                    yield Path(folder, name)

    def _read_file(self, path: Path) -> T:
        status = path.stat()
        if status.st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {readable_size(MAX_FILE_BYTES)}")
        stamp = (status.st_mtime_ns, status.st_size, status.st_ino)
        if path not in self._parsed or self._parsed[path][0] != stamp:
            try:
                self._parsed[path] = stamp, self._parse(path.read_bytes())
            except ValueError as error:
                self._parsed[path] = stamp, error
        if isinstance(parsed := self._parsed[path][1], ValueError):
            raise ValueError(str(parsed))
        return parsed


def tidied(text: str) -> str:
    """With one kind of line end, and without the stray spaces that editing by hand leaves."""
    lines = [line for line in re.split(r"\r+\n?|\n", text) if line.strip(" \t") or not line]
    # A line that the next one continues may have been folded right after a space.
    return "\n".join(
        line if following.startswith((" ", "\t")) else line.rstrip(" \t")
        for line, following in pairwise([*lines, ""])
    )


def _skipped(path: object, error: Exception) -> str:
    reason = error.strerror if isinstance(error, OSError) else error
    return one_line(f"{path} was skipped: {reason}.")
