"""Changing a user's data: once, with a receipt, and so that it can be undone."""

import hashlib
import json
import time
import zlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import groupby
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic_core import to_jsonable_python
from sqlalchemy import LargeBinary, Table, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from memory.store.batches import BATCH, among, batches
from memory.store.database import Record, Transaction
from memory.store.tables import metadata, receipts

from .context import Context
from .errors import ToolError
from .language import N_, _
from .messages import Outgoing
from .results import Outcome, ToolResult
from .stored_data import StoredData

Output = TypeVar("Output")
LARGE_BYTES = 50_000
CHANGED = N_("That has changed since, so I left it as it is.")
NO_ROOM = N_("My disk is too full to store that. Send it again once my owner has made room.")


class HasId(Protocol):
    @property
    def id(self) -> int: ...


class Change:
    """The writes of one call. Each is noted as (table, id, the row before, a digest of the row after)."""

    def __init__(self, ctx: Context, tx: Transaction) -> None:
        self.ctx, self.tx = ctx, tx
        self.steps: list[tuple[str, int, dict[str, Any] | None, str | None]] = []
        self.old_bytes = bytearray()
        self.basis: list[object] = []  # What it overwrites or deletes, as that was.
        self.can_undo = True
        self.receipt = ""
        self.result: ToolResult[object] = ToolResult(None)
        self.guarded = False  # Outside text must not bring this about. True of any overwrite or deletion.

    async def insert(self, table: Table, **values: Any) -> Record:
        await require_room(self.tx, values.values())
        row = await self.tx.insert(table, **self._mine(values))
        self._note(table, row.id, None, row)
        return row

    async def insert_many(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> Sequence[Record]:
        await require_room(self.tx, (value for row in rows for value in row.values()))
        stored = await self.tx.rows(insert(table).returning(table), list(map(self._mine, rows))) if rows else []
        self.tx.changed(table)  # With no row named, or an import would hold every one until its commit.
        for row in stored:
            self._note(table, row.id, None, row)
        return stored

    async def update(self, table: Table, stored: HasId, /, **values: Any) -> Record:
        (row,) = await self._read(table, [stored])
        await require_room(self.tx, [*row, *values.values()])
        after = (await self.tx.execute(update(table).where(table.c.id == row.id).values(values).returning(table))).one()
        self._note(table, row.id, row, after)
        self.tx.changed(table, row, after)
        return after

    async def delete(self, table: Table, *stored: HasId) -> None:
        rows = await self._read(table, stored)
        size = _size_of(value for row in rows for value in row)
        if size > LARGE_BYTES and not await self.tx.has_room_for(size):
            self.can_undo = False  # Deleting is how room is made, and the copy for Undo would take it again.
        await self.tx.execute(delete(table).where(among(table, (row.id for row in rows))))
        for row in rows:
            self._note(table, row.id, row, None)
            self.tx.changed(table, row, None)

    async def send(self, message: Outgoing) -> None:
        """Send something of the tool's own, such as a file, ahead of the answer."""
        await require_room(self.tx, [message.file and message.file.content])
        await self.ctx.services.outbox.put(self.tx, self.ctx.chat, self.ctx.user.id, message)

    def done(
        self, output: Output, receipt: str = "", *, outside: bool = False, outcome: Outcome = Outcome.PLAIN
    ) -> ToolResult[Output]:
        """Give the call's result, and the line that confirms it, built from the stored row."""
        result = ToolResult(output, outside, outcome)
        self.result = result
        self.receipt = receipt
        return result

    async def _read(self, table: Table, stored: Sequence[HasId]) -> Sequence[Record]:
        """The whole rows as they are now, which is what Undo brings back."""
        query = select(table).where(among(table, (each.id for each in stored))).order_by(table.c.id)
        rows = await self.tx.rows(query.with_for_update()) if stored else []
        if len(rows) < len(stored):
            raise ToolError(CHANGED)
        return rows

    def _mine(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {"scope": self.ctx.chat.id, "author": self.ctx.user.id, **values}

    def _set_aside(self, value: object) -> object:
        """Bytes stay out of the JSON, which gives only their place: encoding a large file would stall every chat."""
        if not isinstance(value, bytes):
            return value
        self.old_bytes += value
        return [len(self.old_bytes) - len(value), len(self.old_bytes)]

    def _note(self, table: Table, row_id: int, before: Record | None, after: Record | None) -> None:
        fields = {name: self._set_aside(value) for name, value in before._asdict().items()} if before else None
        self.steps.append((table.name, row_id, fields, _digest(table, after)))
        if before:
            self.guarded = True
            lasting = _lasting(table, before._asdict())
            lost = {name: value for name, value in lasting.items() if not after or value != getattr(after, name)}
            self.basis.append([table.name, row_id, digest_of(lost)])


async def require_room(tx: Transaction, values: Iterable[object]) -> None:
    """Raise a ToolError unless the disk has room for these."""
    if not await tx.has_room_for(_size_of(values)):
        raise ToolError(NO_ROOM)


def _size_of(values: Iterable[object]) -> int:
    return sum(len(value) for value in values if isinstance(value, str | bytes))


@asynccontextmanager
async def changing(ctx: Context, *, acts: bool = True) -> AsyncIterator[Change]:
    """One transaction, at most one to a call, that stores the call's key and result along with its writes.

    `acts` is false for a call that only shows something, which an edited message may then ask for again.
    """
    async with ctx.db.transaction(ctx.chat.id) as tx:
        change = Change(ctx, tx)
        yield change
        if not change.can_undo:
            change.receipt += "\n" + _("My disk is too full to keep a copy, so this has no Undo.")
        if change.guarded or (ctx.card and change.steps):
            ctx.guard(change.receipt, digest_of({"rows": change.basis}))  # Raising here rolls the writes back.
        if not change.can_undo:
            change.steps.clear()
            change.old_bytes.clear()
        await tx.execute(
            insert(receipts).values(
                scope=ctx.chat.id,
                author=ctx.user.id,
                at=time.time(),
                source=ctx.source,
                key=ctx.key,
                text=change.receipt,
                output=to_jsonable_python(change.result.output),
                acted=acts,
                outside=change.result.outside,
                outcome=change.result.outcome,
                undo=change.steps or None,
                undo_bytes=change.old_bytes or None,
            )
        )


class EarlierRun(NamedTuple):
    result: ToolResult[Any]
    receipt: str


async def earlier_run(ctx: Context) -> EarlierRun | None:
    """What this very call came to, if it was made before: earlier in its turn, or before a kill."""
    row = await ctx.db.row(select(*receipts.c["output", "text", "outside", "outcome"]).where(receipts.c.key == ctx.key))
    if not row:
        return None
    return EarlierRun(ToolResult(row.output, row.outside, Outcome(row.outcome or Outcome.PLAIN)), row.text)


async def undo(ctx: Context, receipt_id: int) -> None:
    """Take a change back."""
    async with changing(ctx) as change:
        receipt = await change.tx.row(select(receipts).where(receipts.c.id == receipt_id, ctx.sees(receipts)))
        if receipt and receipt.author != ctx.user.id:
            raise ToolError(N_("Only the person who asked for that can undo it."))
        if not receipt or not receipt.undo:
            raise ToolError(N_("There is nothing left to undo there."))
        await require_room(change.tx, [receipt.undo_bytes])
        try:
            for name, steps in groupby(reversed(receipt.undo), lambda step: step[0]):
                await _reverse(change.tx, metadata.tables[name], list(steps), receipt)
        except IntegrityError:  # Such as a deleted file whose name has been used again.
            raise ToolError(CHANGED) from None
        await change.tx.execute(update(receipts).where(receipts.c.id == receipt.id).values(undo=None, undo_bytes=None))
        changed_tables = {step[0] for step in receipt.undo}
        for data in ctx.services.registry.of(StoredData).values():
            if any(table.name in changed_tables for table in data.tables):
                await data.after_undo(change.tx, receipt.source)
        change.done(None, "↩️ " + _("Undone: {receipt}", receipt=receipt.text), outside=receipt.outside)


async def _reverse(tx: Transaction, table: Table, steps: list[Any], receipt: Record) -> None:
    for batch in batches(steps):
        found = await tx.rows(select(table).where(among(table, (step[1] for step in batch))))
        current: dict[int, Record | None] = {row.id: row for row in found}
        created = []
        for _table, row_id, before, digest in batch:
            row, restored = current.get(row_id), None
            if _digest(table, row) != digest:
                raise ToolError(CHANGED)
            if before is None:
                created.append(row_id)
            elif row is None:
                moved = {"scope": receipt.scope} if receipt.scope < 0 else {}  # The group may have a new id by now.
                restored = await tx.row(insert(table).values(_revived(table, before, receipt) | moved).returning(table))
            else:
                values = _lasting(table, _revived(table, before, receipt))
                if receipt.scope < 0 and "author" in before:  # In a group, the change may have taken the row over.
                    values["author"] = before["author"]
                restored = await tx.row(update(table).where(table.c.id == row_id).values(values).returning(table))
            current[row_id] = restored
            if len(steps) <= BATCH:
                tx.changed(table, row, restored)
        await tx.execute(delete(table).where(among(table, created)))
    if len(steps) > BATCH:  # A notice for each row of an import would stall the commit.
        tx.changed(table)


def _revived(table: Table, fields: dict[str, Any], receipt: Record) -> dict[str, Any]:
    binary = (name for name, place in fields.items() if place and isinstance(table.c[name].type, LargeBinary))
    return fields | {name: (receipt.undo_bytes or b"")[slice(*fields[name])] for name in binary}


def _lasting(table: Table, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that a user's change can touch. The scope is not one, since a group's id may move."""
    volatile = {"scope", "author", *(column.name for column in table.c if column.info.get("volatile"))}
    return {name: value for name, value in fields.items() if name not in volatile}


def _digest(table: Table, row: Record | None) -> str | None:
    return None if row is None else digest_of(_lasting(table, row._asdict()))


def digest_of(fields: Mapping[str, Any]) -> str:
    # SQLite hands a whole float back as an int from RETURNING, and as a float from SELECT.
    plain = {name: float(value) if isinstance(value, int) else value for name, value in fields.items()}
    return hashlib.blake2b(json.dumps(plain, sort_keys=True, default=zlib.crc32).encode(), digest_size=8).hexdigest()
