"""The SQL on large contents, which are stored in parts, since a database driver copies a value several times.

A bundle never changes. It lasts while a file or a version names it, or while Undo could bring back one that did.
"""

import asyncio
import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from memory.store.batches import among
from memory.store.database import Database, Reader, Transaction
from memory.store.tables import receipts
from memory.store.tables.subjects.files import file_bundles, file_parts, file_versions, files
from tools.kit.changes import Change, require_room
from tools.kit.spool import Content, Spool

PART_BYTES = 256 << 10


class Packed(NamedTuple):
    """What a row holds of a content: all of it, or else the id of its bundle."""

    inline: bytes
    bundle: int | None


async def pack(tx: Transaction, content: Content) -> Packed:
    if len(content) <= PART_BYTES:
        return Packed(bytes(content), None)
    await require_room(tx, [content])
    bundle = await tx.insert(file_bundles, size=len(content), digest=await _digest_of(content))
    for start in range(0, len(content), PART_BYTES):
        await tx.execute(
            insert(file_parts), {"bundle": bundle.id, "content": bytes(content[start : start + PART_BYTES])}
        )
    return Packed(b"", bundle.id)


async def unpack(db: Database, bundle: int) -> Content | None:
    """A bundle's content, which is on the disk and not in memory. None if it has just been dropped."""
    part_ids = await db.rows(select(file_parts.c.id).where(file_parts.c.bundle == bundle).order_by(file_parts.c.id))
    with Spool() as spool:
        for (part_id,) in part_ids:
            part = await db.value(select(file_parts.c.content).where(file_parts.c.id == part_id))
            if part is None:
                return None
            spool.write(part)
        return spool.content() or None


async def holds(reader: Reader, bundle: int, content: Content) -> bool:
    digest = await reader.value(select(file_bundles.c.digest).where(file_bundles.c.id == bundle))
    return bool(digest == await _digest_of(content))


def size_of(inline: ColumnElement[bytes], bundle: ColumnElement[int]) -> ColumnElement[int]:
    """The size of the content that these two columns stand for."""
    bundled = select(file_bundles.c.size).where(file_bundles.c.id == bundle).scalar_subquery()
    return func.coalesce(bundled, func.length(inline), 0)


async def keep_for_undo(change: Change, bundles: Iterable[int | None]) -> None:
    """Keep the bundles of a row that a change overwrites or deletes, for as long as that change can be undone."""
    ids = list(filter(None, bundles))
    if ids:
        await change.tx.execute(update(file_bundles).where(among(file_bundles, ids)).values(kept_for=change.ctx.key))


async def limit_undo_copies(change: Change, most_bytes: int) -> None:
    """Drop a user's oldest Undo records beyond `most_bytes`, since each keeps an earlier file."""
    tx = change.tx
    bundled = select(func.sum(file_bundles.c.size)).where(file_bundles.c.kept_for == receipts.c.key).scalar_subquery()
    size = func.coalesce(func.length(receipts.c.undo_bytes), 0) + func.coalesce(bundled, 0)
    with_copies = (receipts.c.author == change.ctx.user.id) & receipts.c.undo.is_not(None) & (size > 0)
    total = 0
    for receipt_id, kept in await tx.rows(
        select(receipts.c.id, size).where(with_copies).order_by(receipts.c.id.desc())
    ):
        total += kept
        if total > most_bytes:
            too_old = with_copies & (receipts.c.id <= receipt_id)
            await tx.execute(update(receipts).where(too_old).values(undo=None, undo_bytes=None))
            break
    await drop_unused(tx, spared_key=change.ctx.key if change.can_undo else "")


async def drop_unused(tx: Transaction, spared_key: str = "") -> None:
    """Delete the bundles that nothing needs. `spared_key` is that of a change whose receipt is not stored yet."""
    undoable = select(receipts.c.id).where(receipts.c.key == file_bundles.c.kept_for, receipts.c.undo.is_not(None))
    unused = select(file_bundles.c.id).where(~undoable.exists(), file_bundles.c.kept_for.is_distinct_from(spared_key))
    for table in (files, file_versions):
        for column in table.c["content_bundle", "image_bundle"]:
            unused = unused.where(file_bundles.c.id.not_in(select(column).where(column.is_not(None))))
    for (bundle,) in await tx.rows(unused):
        await tx.execute(delete(file_parts).where(file_parts.c.bundle == bundle))
        await tx.execute(delete(file_bundles).where(file_bundles.c.id == bundle))


async def _digest_of(content: Content) -> str:
    digest = await asyncio.to_thread(hashlib.sha256, content)
    return digest.hexdigest()
