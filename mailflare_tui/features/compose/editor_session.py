"""The composer's side of an outside editor: opening it, and taking in what it saves."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from mailflare_services.drafts.editing import Editing
from mailflare_services.drafts.mail_file import Edited
from mailflare_services.model.errors import InvalidArgument, MailflareError
from mailflare_tui.features.compose.editor import EditorFile, Origin, editor_command
from mailflare_tui.features.compose.form import ComposeForm
from mailflare_tui.shell.host import Host

DETACHED_WITHIN_SECONDS = 5
"""An editor that is back this soon, with nothing saved, may have opened a window of its own."""


class EditorSession:
    def __init__(
        self,
        app: Host,
        editing: Editing,
        form: ComposeForm,
        take: Callable[[Edited], Awaitable[None]],
    ) -> None:
        """`take` shows the edited mail in the composer, and saves it."""
        self._app, self._editing, self._form, self._take = app, editing, form, take
        self._file: EditorFile | None = None
        """A file that an editor may still save into, or whose text could not be taken in."""

    async def run(self) -> bool:
        """Returns whether the person saved the file, and all of it was taken in."""
        file = self._file = self._file_to_edit()
        file.saved_again()
        began = time.monotonic()
        status = file.edit(self._app.ui)
        at_once = time.monotonic() - began < DETACHED_WITHIN_SECONDS
        saved = file.saved_again()
        # Some editors exit with a failure after a good save, and that text must not be dropped.
        edited = await self._take_in(file)
        if at_once and not (saved or edited or status):
            self._app.warn(
                f"`{editor_command()}` returned at once. If it is still open, what you save in"
                f" {file.path} is taken in. Most such editors have a flag like --wait."
            )
            return False
        file.delete()
        self._file = None
        if status and not edited:
            raise InvalidArgument(
                f"The editor `{editor_command()}` failed or was not found; check $EDITOR."
            )
        return not status and (not edited.problems if edited else saved)

    async def take_later_save(self) -> None:
        if self._file and self._file.saved_again() and await self._take_in(self._file):
            self._app.tell("Took in the text from your editor.")

    def close(self) -> None:
        """Decrypted text is not left for an editor that may still be open, unless it is unsaved."""
        if self._file and (
            self._file.origin.content.is_confidential or self._form.content.is_confidential
        ):
            with suppress(MailflareError):
                if self._file.new_text() is None:
                    self._file.delete()

    def _origin(self) -> Origin:
        editing = self._editing
        draft_id = editing.draft.id if editing.draft else None
        return Origin(editing.account, self._form.content, editing.about, draft_id)

    def _file_to_edit(self) -> EditorFile:
        """A kept file is opened again if it holds text that is nowhere else."""
        if (kept := self._file) and kept.path.exists():
            try:
                if kept.new_text() is not None or kept.origin.content == self._form.content:
                    return kept
            except InvalidArgument:
                return kept
        self.close()
        return EditorFile.create(self._app.workspace.home.data, self._origin())

    async def _take_in(self, file: EditorFile) -> Edited | None:
        """None if the file has no new text. Otherwise that text is in the stored draft by then."""
        if (text := file.new_text()) is None:
            return None
        workspace, current = self._app.workspace, self._origin()
        edited = await asyncio.to_thread(file.applied, workspace, text, current)
        await self._take(edited)
        draft_id = self._origin().draft_id
        file.remember(Origin(edited.account, edited.content, current.about, draft_id, text))
        if edited.problems:
            self._app.warn(" ".join(edited.problems))
        return edited
