"""Changing a user's data: once, with a receipt, and so that it can be undone."""

import hashlib
import json
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import groupby
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python
from sqlalchemy import Table, delete, insert, select, update

from memory.store.database import Record, Transaction
from memory.store.snapshots import revive, snapshot
from memory.store.tables import metadata, receipts

from .context import Context
from .errors import ToolError
from .language import N_, _
from .messages import Outgoing

Output = TypeVar("Output")
BATCH = 500


class Change:
    """The writes of one call. Each is noted as (table, id, the row before, a digest of the row after)."""

    def __init__(self, ctx: Context, tx: Transaction) -> None:
        self.ctx, self.tx = ctx, tx
        self.steps: list[tuple[str, int, dict[str, Any] | None, str | None]] = []
        self.receipt = ""
        self.output: object = None
        self.guarded = False  # Outside text must not bring this about. True of any overwrite or deletion.

    async def insert(self, table: Table, **values: Any) -> Record:
        return (await self.insert_many(table, [values]))[0]

    async def insert_many(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> Sequence[Record]:
        mine = [{"scope": self.ctx.chat.id, "author": self.ctx.user.id, **row} for row in rows]
        stored = await self.tx.rows(insert(table).returning(table), mine) if mine else []
        for row in stored:
            self._note(table, row.id, None, row)
        return stored

    async def update(self, table: Table, row: Record, /, **values: Any) -> Record:
        after = (await self.tx.execute(update(table).where(table.c.id == row.id).values(values).returning(table))).one()
        self._note(table, row.id, row, after)
        return after

    async def delete(self, table: Table, *rows: Record) -> None:
        for start in range(0, len(rows), BATCH):
            await self.tx.execute(delete(table).where(table.c.id.in_([row.id for row in rows[start : start + BATCH]])))
        for row in rows:
            self._note(table, row.id, row, None)

    async def send(self, message: Outgoing) -> None:
        """Send something of the tool's own, such as a file, ahead of the answer."""
        await self.ctx.services.outbox.put(self.tx, self.ctx.chat, self.ctx.user.id, message)

    def done(self, output: Output, receipt: str = "") -> Output:
        """Give the call's result, and the line that confirms it, built from the stored row."""
        self.output, self.receipt = output, receipt
        return output

    def _note(self, table: Table, row_id: int, before: Record | None, after: Record | None) -> None:
        self.steps.append((table.name, row_id, snapshot(before) if before else None, _digest(table, after)))
        self.guarded |= before is not None
        self.tx.changed(table, before, after)


@asynccontextmanager
async def changing(ctx: Context) -> AsyncIterator[Change]:
    """One transaction, at most one to a call, that stores the call's key and result along with its writes."""
    async with ctx.db.transaction() as tx:
        change = Change(ctx, tx)
        yield change
        if change.guarded:
            ctx.guard(change.receipt)  # Raising here rolls the writes back.
        await tx.insert(
            receipts,
            scope=ctx.chat.id,
            author=ctx.user.id,
            at=time.time(),
            source=ctx.source,
            key=ctx.key,
            text=change.receipt,
            output=to_jsonable_python(change.output),
            undo=change.steps or None,
        )


async def earlier_run(ctx: Context) -> Record | None:
    """The receipt of this very call, if it was made before a kill."""
    return await ctx.db.row(select(receipts.c.output, receipts.c.text).where(receipts.c.key == ctx.key))


async def undo(ctx: Context, receipt_id: int) -> str:
    """Take a change back, and return the line that had confirmed it."""
    async with changing(ctx) as change:
        receipt = await change.tx.row(select(receipts).where(receipts.c.id == receipt_id, ctx.sees(receipts)))
        if receipt and receipt.author != ctx.user.id:
            raise ToolError(N_("Only the person who asked for that can undo it."))
        if not receipt or not receipt.undo:
            raise ToolError(N_("There is nothing left to undo there."))
        for name, steps in groupby(reversed(receipt.undo), lambda step: step[0]):
            await _reverse(change.tx, metadata.tables[name], list(steps), ctx.chat.id)
        await change.tx.execute(update(receipts).where(receipts.c.id == receipt.id).values(undo=None))
        return change.done(str(receipt.text), "↩️ " + _("Undone: {receipt}", receipt=receipt.text))


async def _reverse(tx: Transaction, table: Table, steps: list[Any], scope: int) -> None:
    for start in range(0, len(steps), BATCH):
        batch = steps[start : start + BATCH]
        found = await tx.rows(select(table).where(table.c.id.in_([step[1] for step in batch])))
        current: dict[int, Record | None] = {row.id: row for row in found}
        created = []
        for _table, row_id, before, digest in batch:
            row, restored = current.get(row_id), None
            if _digest(table, row) != digest:
                raise ToolError(N_("That has changed since, so I left it as it is."))
            if before is None:
                created.append(row_id)
            elif row is None:
                moved = {"scope": scope} if scope < 0 else {}  # The group may have a new id by now.
                restored = await tx.row(insert(table).values(revive(table, before) | moved).returning(table))
            else:
                values = _lasting(table, revive(table, before))
                restored = await tx.row(update(table).where(table.c.id == row_id).values(values).returning(table))
            current[row_id] = restored
            tx.changed(table, row, restored)
        await tx.execute(delete(table).where(table.c.id.in_(created)))


def _lasting(table: Table, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that a user's change can touch. The scope is not one, since a group's id may move."""
    volatile = {"scope", "author", *(column.name for column in table.c if column.info.get("volatile"))}
    return {name: value for name, value in fields.items() if name not in volatile}


def _digest(table: Table, row: Record | None) -> str | None:
    if row is None:
        return None
    # SQLite hands a whole float back as an int from RETURNING, and as a float from SELECT.
    fields = {name: float(v) if isinstance(v, int) else v for name, v in _lasting(table, snapshot(row)).items()}
    return hashlib.blake2b(json.dumps(fields, sort_keys=True).encode(), digest_size=8).hexdigest()
