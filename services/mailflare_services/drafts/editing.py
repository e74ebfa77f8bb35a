"""The person's work on one draft, saved so that none of it is lost to a clash."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mailflare_services.drafts import blobs, revisions
from mailflare_services.model.callers import PERSON
from mailflare_services.model.drafts import Draft, DraftAttachment, DraftContent, DraftState
from mailflare_services.store import erasing
from mailflare_services.store.database import Database, Tx


class Editing:
    """A mail becomes a stored draft at its first change, so an untouched one leaves nothing."""

    def __init__(
        self, db: Database, account: str, content: DraftContent, about: str | None = None
    ) -> None:
        self._db = db
        self.account = account
        """When it changes, the next save moves the draft there."""
        self.about = about
        self.content = content
        """As last saved, or as it began."""
        self.draft: Draft | None = None
        self._unsealed_ids: set[str] = set()
        """The drafts in which this mail is readable. A move to another account leaves one."""
        self._secret_copies: dict[DraftAttachment, DraftAttachment] = {}
        """What is stored for each file that was attached before encryption was turned on."""

    @classmethod
    def of(cls, db: Database, draft: Draft) -> "Editing":
        editing = cls(db, draft.account, draft.content, draft.about)
        editing.draft = draft
        return editing

    def save(self, content: DraftContent, *, typing: bool = False) -> bool:
        """Returns whether the draft had changed elsewhere, so that this went into a copy."""
        with self._db.write(durable=True) as tx:
            stored = self.draft and revisions.get(tx, self.draft.id)
            if stored and self._may_overwrite(stored) and not stored.content.sealed:
                self._unsealed_ids.add(stored.id)
            if moves := stored is not None and stored.account != self.account:
                self.discard()
                stored = None
            if stored and content == self.content:
                # Looking at an agent's draft does not take it away from the agent.
                revisions.stop_typing(tx, stored.id)
                return False
            copies = self._secret_copies | self._new_secret_copies(tx, content)
            kept = _with_copies(content, copies)
            if stored and self._may_overwrite(stored):
                draft = revisions.revise(
                    tx, stored.id, stored.revision, PERSON, kept, typing=typing
                )
            else:
                draft = revisions.create(tx, self.account, PERSON, kept, self.about, typing=typing)
            is_erased = content.is_confidential and self._erase_unsealed(tx, copies)
        self._secret_copies = copies
        copied = not moves and self.draft is not None and self.draft.id != draft.id
        self.draft, self.content = draft, content
        if is_erased:
            self._unsealed_ids.clear()
            erasing.empty_log(self._db)
        return copied

    def discard(self) -> None:
        with self._db.write(durable=True) as tx:
            stored = self.draft and revisions.get(tx, self.draft.id)
            if stored and self._may_overwrite(stored):
                revisions.discard(tx, stored.id, stored.revision, PERSON)

    def _new_secret_copies(
        self, tx: Tx, content: DraftContent
    ) -> dict[DraftAttachment, DraftAttachment]:
        if not content.is_confidential:
            return {}
        readable = {file for file in content.blobs if not file.key} - self._secret_copies.keys()
        return {file: blobs.secret_copy(tx, file) for file in readable}

    def _erase_unsealed(self, tx: Tx, copied: Iterable[DraftAttachment]) -> bool:
        """Erases what was saved before encryption was turned on. False if there is nothing."""
        digests = {file.digest for file in copied if file not in self._secret_copies}
        if not (digests or self._unsealed_ids):
            return False
        with erasing.overwriting(tx):
            for draft in filter(None, (revisions.get(tx, id) for id in self._unsealed_ids)):
                # Another window may have gone on with the draft, or have sent it.
                is_sealed = draft.state == DraftState.OPEN and draft.content.sealed
                if is_sealed or draft.state == DraftState.DISCARDED:
                    digests |= revisions.blank_unsealed(tx, draft.id)
            blobs.release(tx, digests)
        return True

    def _may_overwrite(self, stored: Draft) -> bool:
        """This save overwrites an agent's newer revision, but not one from another window."""
        seen = self.draft.revision if self.draft else 0
        return stored.state == DraftState.OPEN and (
            stored.revision == seen or stored.author != PERSON
        )


def _with_copies(
    content: DraftContent, copies: Mapping[DraftAttachment, DraftAttachment]
) -> DraftContent:
    attachments = tuple(copies.get(file, file) for file in content.attachments)
    html = content.html and copies.get(content.html, content.html)
    return replace(content, attachments=attachments, html=html)
