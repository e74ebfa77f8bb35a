"""The bytes of attachments. They are copied in when attached, so a later change cannot slip by."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from mailflare_services.crypto import sealing
from mailflare_services.model import clock
from mailflare_services.model.drafts import DraftAttachment
from mailflare_services.model.errors import NotFound
from mailflare_services.model.text import one_line
from mailflare_services.store import sql, tables
from mailflare_services.store.database import Tx


def keep(
    tx: Tx, filename: str, content_type: str, data: bytes, *, secret: bool = False
) -> DraftAttachment:
    """`secret` bytes are stored under a key of their own, which only the result holds."""
    size, key = len(data), sealing.new_key() if secret else b""
    if secret:
        data = sealing.lock(data, key)
    digest = hashlib.sha256(data).hexdigest()
    new = sql.upsert(tables.blobs).values(digest=digest, created=clock.now(), data=data)
    tx.run(new.on_conflict_do_update(set_={"created": new.excluded.created}))
    name = one_line(filename)[-255:].strip() or "attachment"
    return DraftAttachment(name, content_type, size, digest, key=key.hex())


def secret_copy(tx: Tx, attachment: DraftAttachment) -> DraftAttachment:
    [data] = load(tx, [attachment]).values()
    kept = keep(tx, attachment.filename, attachment.content_type, data, secret=True)
    return replace(attachment, digest=kept.digest, key=kept.key)


def load(tx: Tx, attachments: Iterable[DraftAttachment]) -> dict[str, bytes]:
    """The bytes, by digest."""
    files = {}
    for attachment in attachments:
        data = tx.value(sql.select(tables.blobs.c.data).filter_by(digest=attachment.digest))
        if data is None or hashlib.sha256(data).hexdigest() != attachment.digest:
            raise NotFound(
                f"The attachment {attachment.filename} is no longer stored; attach it again."
            )
        if attachment.key:
            data = sealing.unlock(data, bytes.fromhex(attachment.key))
        files[attachment.digest] = data
    return files


def delete_unused(tx: Tx, before: float) -> None:
    """Deletes the blobs from before that time that no revision of any draft names."""
    _delete_unused(tx, tables.blobs.c.created <= before)


def release(tx: Tx, digests: Iterable[str]) -> None:
    """Deletes those of these blobs that no revision of any draft names."""
    _delete_unused(tx, tables.blobs.c.digest.in_(sql.each(digests)))


def _delete_unused(tx: Tx, wanted: "sql.ColumnElement[bool]") -> None:
    values = sql.func.json_tree(tables.revisions.c.content).table_valued("key", "atom")
    used = sql.select(values.c.atom).select_from(tables.revisions, values)
    used = used.where(values.c["key"] == "digest")
    tx.run(tables.blobs.delete().where(wanted, tables.blobs.c.digest.not_in(used)))
