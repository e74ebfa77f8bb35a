"""The folders beside the store whose files go to other programs: editors and viewers."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from mailflare_services.model.text import harmless

EDITING = "editing"
EDITING_RECORD = "draft.json"
OPENED = "opened"
OPENED_CHECKSUM = ".sha256"
CHANGED_ATTACHMENTS = "changed-attachments"


def beside(store: Path) -> list[Path]:
    """Those that hold a file. A hidden file is only a checksum or a viewer's lock."""
    patterns = (CHANGED_ATTACHMENTS, f"{EDITING}-*-*", f"{OPENED}-*-*")
    files = (file for pattern in patterns for file in store.parent.glob(f"{pattern}/[!.]*"))
    return sorted({file.parent for file in files if file.name != EDITING_RECORD})


def edited_text(file: Path) -> str:
    return harmless(file.read_text(encoding="utf-8-sig")).removesuffix("\n")


def delete_unchanged(store: Path, email_ids: Collection[str]) -> None:
    """Deletes the viewers' copies, and the editors' files that answer or forward these messages.

    A file with changes that are nowhere else stays, and so does one that cannot be read; `beside`
    finds both. The folders stay too, since a program that is still open may save into them.
    """
    for file in store.parent.glob(f"{OPENED}-*-*/[!.]*"):
        with suppress(OSError):
            original = file.with_name(OPENED_CHECKSUM).read_text()
            if hashlib.sha256(file.read_bytes()).hexdigest() == original:
                file.unlink()
    for record in store.parent.glob(f"{EDITING}-*-*/{EDITING_RECORD}"):
        with suppress(OSError, ValueError, KeyError):
            _empty_editors_folder(record, email_ids)


def _empty_editors_folder(record: Path, email_ids: Collection[str]) -> None:
    origin, file = json.loads(record.read_bytes()), record.with_name("mail.eml")
    if origin["about"] not in email_ids or edited_text(file) != origin["text"]:
        return
    content = {"sender": origin["content"]["sender"]}
    blank = origin | {"content": content, "about": None, "draft_id": None, "text": ""}
    record.write_text(json.dumps(blank))
    file.unlink()
