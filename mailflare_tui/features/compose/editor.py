"""Hands a mail to the person's own editor, and loses none of what they save there.

The file lies in Mailflare's own folder, beside a record of the mail that it belongs to. It is
deleted only once its text is in a draft, so after a kill the next start can take the text in.
The file of an encrypted draft lies outside that folder, in memory where the system offers that.
"""

import asyncio
import os
import shlex
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from textual.app import App, SuspendNotSupported

from mailflare_services.drafts import files, mail_file, revisions
from mailflare_services.drafts.compose import end_of_own_words
from mailflare_services.drafts.editing import Editing
from mailflare_services.drafts.mail_file import Edited
from mailflare_services.model import clock
from mailflare_services.model.drafts import Draft, DraftContent, DraftState
from mailflare_services.model.errors import InvalidArgument, MailflareError, StoreError
from mailflare_services.model.ids import derived_id
from mailflare_services.model.text import harmless, one_line
from mailflare_services.store.database import Database, Tx
from mailflare_services.store.handed_out import EDITING, EDITING_RECORD, edited_text
from mailflare_tui.runtime import decrypted_files, leftovers
from mailflare_tui.runtime.workspace import Workspace
from mailflare_tui.shell.host import Host

KEEP_SECONDS = 7 * clock.DAY
"""How long a file that was taken in stays after its last save, as its editor may still be open."""
_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "kak", "micro", "joe")


@dataclass(frozen=True)
class Origin:
    """The mail as it was when the file last agreed with it."""

    account: str
    content: DraftContent
    about: str | None
    draft_id: str | None
    text: str | None = None
    """What the file held then. The first release kept none, as its file had only the body."""


def editor_command() -> str:
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"


class EditorFile:
    def __init__(self, folder: Path, origin: Origin) -> None:
        self._folder, self.origin = folder, origin
        body_only = "mail.md" if origin.content.format == "markdown" else "mail.txt"
        self.path = folder / (body_only if (folder / body_only).exists() else "mail.eml")
        self._saved_at: int | None = None

    @classmethod
    def create(cls, parent: Path, origin: Origin) -> "EditorFile":
        text = mail_file.write(origin.content)
        origin = replace(origin, text=text)
        parent, kind = (
            _secret_place(parent) if origin.content.is_confidential else (parent, EDITING)
        )
        try:
            file = cls(leftovers.new_folder(parent, kind), origin)
            file.path.write_text(text + "\n", encoding="utf-8")
            file.remember(origin)
        except OSError as error:
            raise StoreError(f"The editor's file in {parent} failed: {error.strerror}.") from error
        return file

    @classmethod
    def found_in(cls, folder: Path) -> "EditorFile":
        return cls(
            folder, TypeAdapter(Origin).validate_json((folder / EDITING_RECORD).read_bytes())
        )

    def remember(self, origin: Origin) -> None:
        self.origin = origin
        (unfinished := self._folder / f"{EDITING_RECORD}.new").write_bytes(
            TypeAdapter(Origin).dump_json(origin)
        )
        unfinished.replace(self._folder / EDITING_RECORD)

    def saved_again(self) -> bool:
        """Whether the file has been written since this was last asked."""
        before = self._saved_at
        with suppress(OSError):
            self._saved_at = self.path.stat().st_mtime_ns
        return self._saved_at != before

    def new_text(self) -> str | None:
        """What the person has saved since the file last agreed with the mail, if anything."""
        try:
            text = edited_text(self.path)
        except FileNotFoundError:
            return None
        except UnicodeDecodeError as error:
            raise InvalidArgument(
                f"Your text is not UTF-8, so it was not taken in. It is kept in {self.path};"
                " save it as UTF-8."
            ) from error
        except OSError as error:
            raise StoreError(f"{self.path} cannot be read: {error.strerror}.") from error
        return None if text == self._agreed else text

    def applied(self, workspace: Workspace, text: str, current: Origin) -> Edited:
        """The current mail with the changes in the file's text. This reads files to attach."""
        # An empty first line says that there are no headers.
        start = "" if self.path.suffix == ".eml" else "\n"
        accounts = workspace.settings.accounts
        edited = mail_file.read(
            start + text, start + self._agreed, current.content, current.account, accounts
        )
        attached = edited.content.attachments
        try:
            attached += files.attach(
                workspace.db, edited.paths, attached, secret=edited.content.is_confidential
            )
        except InvalidArgument as error:
            edited.problems.append(f"Nothing was attached: {error}")
        edited.content = replace(edited.content, attachments=attached)
        return edited

    @property
    def _agreed(self) -> str:
        text = self.origin.text
        return harmless(self.origin.content.text) if text is None else text

    def _place(self) -> str:
        """The argument that puts the cursor where the person will type, if the editor has one."""
        content = self.origin.content
        if Path(editor_command().split()[0]).name not in _TAKE_A_LINE:
            return ""
        above = self._agreed.partition("\n\n")[0].count("\n") + 2
        return f"+{above + end_of_own_words(content)[0] + 1 if content.to else 2} "

    def edit(self, app: App[Any]) -> int:
        """Gives the terminal to the editor, and returns its exit status."""
        command = f"{editor_command()} {self._place()}{shlex.quote(str(self.path))}"
        try:
            with app.suspend():
                # Textual does not resume the app if this block raises.
                try:
                    return subprocess.call(command, shell=True)
                except (OSError, KeyboardInterrupt):
                    return 1
        except SuspendNotSupported as error:
            self.delete()
            raise InvalidArgument("This terminal cannot be handed to an editor.") from error

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _secret_place(home: Path) -> tuple[Path, str]:
    """All homes share the place, so the kind of folder names the home that it belongs to."""
    return decrypted_files.place(), derived_id(f"mailflare_{EDITING}_", str(home))


async def recover(app: Host) -> None:
    """Puts into Drafts the text that an editor saved when no composer was there to take it."""
    home = app.workspace.home.data
    folders = await asyncio.to_thread(leftovers.abandoned, home, EDITING)
    for folder in folders + await asyncio.to_thread(leftovers.abandoned, *_secret_place(home)):
        try:
            await _recover(app, folder)
        except MailflareError as error:
            app.warn(str(error))
        except (OSError, ValidationError):
            app.warn(f"Your editor left text in {folder}, which could not be taken in.")


async def _recover(app: Host, folder: Path) -> None:
    file = await asyncio.to_thread(EditorFile.found_in, folder)
    if (text := await asyncio.to_thread(file.new_text)) is not None:
        draft = await app.store.read(lambda tx: _unchanged_draft(tx, file.origin))
        current = replace(file.origin, content=draft.content) if draft else file.origin
        edited = await asyncio.to_thread(file.applied, app.workspace, text, current)
        origin = await asyncio.to_thread(_save, app.workspace.db, draft, current, edited)
        await asyncio.to_thread(file.remember, replace(origin, text=text))
        subject = one_line(origin.content.subject)[:40] or "(no subject)"
        key = app.keymap.label("drafts.open")
        said = f"The text from your editor for “{subject}” is in Drafts ({key})."
        app.warn(" ".join([said, *edited.problems]))
    is_stale = text is None and leftovers.idle_seconds(folder) > KEEP_SECONDS
    if is_stale or file.origin.content.is_confidential:
        await asyncio.to_thread(file.delete)


def _unchanged_draft(tx: Tx, origin: Origin) -> Draft | None:
    """A draft that has moved on since, or has gone, is left alone: the text becomes a new one."""
    stored = revisions.get(tx, origin.draft_id) if origin.draft_id else None
    if stored and stored.state == DraftState.OPEN and stored.content.text == origin.content.text:
        return stored
    return None


def _save(db: Database, draft: Draft | None, current: Origin, edited: Edited) -> Origin:
    editing = Editing(db, edited.account, current.content, current.about)
    editing.draft = draft
    editing.save(edited.content)
    assert editing.draft
    return Origin(edited.account, edited.content, current.about, editing.draft.id)
