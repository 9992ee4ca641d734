"""Changing a user's data: once, with a receipt, and so that it can be undone."""

import hashlib
import json
import time
import zlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic_core import to_jsonable_python
from sqlalchemy import Table, delete, insert, select, update

from memory.store.batches import among
from memory.store.database import Record, Transaction
from memory.store.tables import receipts

from .context import Context
from .errors import ToolError
from .language import N_, _
from .messages import Outgoing
from .receipts import UndoStep
from .results import Outcome, ToolResult

Output = TypeVar("Output")
LARGE_BYTES = 50_000
CHANGED = N_("That has changed since, so I left it as it is.")
NO_ROOM = N_("My disk is too full to store that. Send it again once my owner has made room.")


class HasId(Protocol):
    @property
    def id(self) -> int: ...


class Change:
    """The writes of one call, each noted so that it can be undone."""

    def __init__(self, ctx: Context, tx: Transaction) -> None:
        self.ctx = ctx
        self.tx = tx
        self.steps: list[UndoStep] = []
        self.old_bytes = bytearray()  # The binary fields of the rows in `steps`, end to end.
        self.basis: list[object] = []  # What it overwrites or deletes, as that was.
        self.can_undo = True
        self.receipt = ""
        self.result: ToolResult[object] = ToolResult(None)
        self.guarded = False  # Outside text must not bring this about. True of any overwrite or deletion.

    async def insert(self, table: Table, **values: Any) -> Record:
        await require_room(self.tx, values.values())
        row = await self.tx.insert(table, **self._with_owner(values))
        self._note_insert(table, row)
        return row

    async def insert_many(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> Sequence[Record]:
        await require_room(self.tx, (value for row in rows for value in row.values()))
        stored: Sequence[Record] = []
        if rows:
            stored = await self.tx.rows(insert(table).returning(table), [self._with_owner(row) for row in rows])
        self.tx.changed(table)  # With no row named, or an import would hold every one until its commit.
        for row in stored:
            self._note_insert(table, row)
        return stored

    async def update(self, table: Table, stored: HasId, /, **values: Any) -> Record:
        (row,) = await self._read(table, [stored])
        await require_room(self.tx, [*row, *values.values()])
        statement = update(table).where(table.c.id == row.id).values(values).returning(table)
        (after,) = await self.tx.rows(statement)
        self._note_overwrite(table, row, after)
        self.tx.changed(table, row, after)
        return after

    async def delete(self, table: Table, *stored: HasId) -> None:
        rows = await self._read(table, stored)
        size = _size_of(value for row in rows for value in row)
        if size > LARGE_BYTES and not await self.tx.has_room_for(size):
            self.can_undo = False  # Deleting is how room is made, and the copy for Undo would take it again.
        await self.tx.execute(delete(table).where(among(table, (row.id for row in rows))))
        for row in rows:
            self._note_overwrite(table, row, None)
            self.tx.changed(table, row, None)

    async def send(self, message: Outgoing) -> None:
        """Send something of the tool's own, such as a file, ahead of the answer."""
        if message.file:
            await require_room(self.tx, [message.file.content])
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
        if not stored:
            return []
        query = select(table).where(among(table, (each.id for each in stored))).order_by(table.c.id)
        rows = await self.tx.rows(query.with_for_update())
        if len(rows) < len(stored):
            raise ToolError(CHANGED)
        return rows

    def _with_owner(self, values: Mapping[str, object]) -> dict[str, object]:
        return {"scope": self.ctx.chat.id, "author": self.ctx.user.id, **values}

    def _set_bytes_aside(self, value: object) -> object:
        """Replace bytes by their place in `old_bytes`, since encoding a large file as JSON would stall every chat."""
        if not isinstance(value, bytes):
            return value
        start = len(self.old_bytes)
        self.old_bytes += value
        return [start, len(self.old_bytes)]

    def _note_insert(self, table: Table, row: Record) -> None:
        self.steps.append(UndoStep(table.name, row.id, None, row_digest(table, row)))

    def _note_overwrite(self, table: Table, before: Record, after: Record | None) -> None:
        """Note an update, or with no `after` a deletion."""
        fields = before._asdict()
        kept = {name: self._set_bytes_aside(value) for name, value in fields.items()}
        self.steps.append(UndoStep(table.name, before.id, kept, row_digest(table, after)))
        lost = _digested_fields(table, fields)
        if after:
            lost = {name: value for name, value in lost.items() if value != getattr(after, name)}
        self.basis.append([table.name, before.id, digest_of(lost)])
        self.guarded = True


async def require_room(tx: Transaction, values: Iterable[object]) -> None:
    """Raise a ToolError unless the disk has room for these."""
    if not await tx.has_room_for(_size_of(values)):
        raise ToolError(NO_ROOM)


def _size_of(values: Iterable[object]) -> int:
    return sum(len(value) for value in values if isinstance(value, str | bytes))


@asynccontextmanager
async def changing(ctx: Context, *, acts: bool = True) -> AsyncIterator[Change]:
    """Open a transaction, at most one to a call, that stores the call's key and result along with its writes.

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
        await _store_receipt(change, acted=acts)


async def _store_receipt(change: Change, *, acted: bool) -> None:
    ctx = change.ctx
    await change.tx.execute(
        insert(receipts).values(
            scope=ctx.chat.id,
            author=ctx.user.id,
            at=time.time(),
            source=ctx.source,
            key=ctx.key,
            text=change.receipt,
            output=to_jsonable_python(change.result.output),
            acted=acted,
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
    outcome = Outcome(row.outcome or Outcome.PLAIN)
    return EarlierRun(ToolResult(row.output, row.outside, outcome), row.text)


def lasting_fields(table: Table, fields: Mapping[str, object]) -> dict[str, object]:
    """The fields that a user's change can touch. The scope is not one, since a group's id may move."""
    volatile = {column.name for column in table.c if column.info.get("volatile")}
    volatile |= {"scope", "author"}
    return {name: value for name, value in fields.items() if name not in volatile}


def row_digest(table: Table, row: Record | None) -> str | None:
    """The digest by which Undo tells whether a row has changed."""
    if row is None:
        return None
    return digest_of(_digested_fields(table, row._asdict()))


def _digested_fields(table: Table, fields: Mapping[str, object]) -> dict[str, object]:
    lasting = lasting_fields(table, fields)
    return {name: value for name, value in lasting.items() if value or not table.c[name].info.get("added_later")}


def digest_of(fields: Mapping[str, object]) -> str:
    """A short digest of some values, which is the same however the database hands them back."""
    # SQLite hands a whole float back as an int from RETURNING, and as a float from SELECT.
    plain = {name: float(value) if isinstance(value, int) else value for name, value in fields.items()}
    encoded = json.dumps(plain, sort_keys=True, default=zlib.crc32).encode()
    return hashlib.blake2b(encoded, digest_size=8).hexdigest()
