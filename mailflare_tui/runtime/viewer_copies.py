"""The copies of attachments that outside viewers get. One that the person has changed is kept."""

import hashlib
from contextlib import suppress
from pathlib import Path

from mailflare_services.home import Home
from mailflare_services.model import clock
from mailflare_services.model.errors import MailflareError
from mailflare_services.model.text import one_line
from mailflare_services.store.handed_out import CHANGED_ATTACHMENTS, OPENED, OPENED_CHECKSUM
from mailflare_services.transfer.saving import save_new
from mailflare_tui.runtime import leftovers

_LOCK_FILES = (".", "~$")


def write(home: Home, name: str, data: bytes) -> Path:
    folder = leftovers.new_folder(home.data, OPENED)
    (folder / OPENED_CHECKSUM).write_text(hashlib.sha256(data).hexdigest())
    return save_new(folder, name, data)


def sweep(home: Home, *, own: bool = False) -> list[str]:
    """Deletes the unchanged copies, moves the others to a lasting place, and says where."""
    said = []
    for folder in leftovers.abandoned(home.data, OPENED, own=own):
        try:
            said += _sweep(folder, home.data / CHANGED_ATTACHMENTS)
        except (OSError, MailflareError):
            said.append(f"An opened attachment, which you may have changed, stays in {folder}.")
    return said


def _sweep(folder: Path, kept_in: Path) -> list[str]:
    checksum = folder / OPENED_CHECKSUM
    original = checksum.read_text() if checksum.exists() else ""
    said = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(_LOCK_FILES) or not path.is_file():
            continue
        data = path.read_bytes()
        if hashlib.sha256(data).hexdigest() != original:
            kept = save_new(kept_in, path.name, data)
            said.append(one_line(f"You changed {path.name}; your copy is kept as {kept}"))
        path.unlink()
    # The empty folder stays for a week, because a viewer that is still open may save into it.
    if leftovers.idle_seconds(folder) > 7 * clock.DAY:
        checksum.unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()
    return said
