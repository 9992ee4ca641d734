"""Changing a user's data: once, with a receipt, and so that it can be undone."""

import hashlib
import json
import time
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic_core import to_jsonable_python
from sqlalchemy import Table, delete, insert, select, update

from memory.json_types import JsonObject
from memory.store.batches import among
from memory.store.database import Reader, Record, Transaction
from memory.store.scope import is_visible
from memory.store.tables import receipts

from .context import Card, Context
from .errors import ToolError
from .exposure import Stakes
from .guarding import guard
from .language import N_, _
from .messages import Button, Chat, Outgoing
from .receipts import ELSEWHERE, UndoStep
from .results import Outcome, ToolResult
from .spaces import tag

Output = TypeVar("Output")
LARGE_BYTES = 50_000
CHANGED = N_("That has changed since, so I left it as it is.")
NO_ROOM = N_("My disk is too full to store that. Send it again once my owner has made room.")
LEFT_GROUP = N_("You are no longer in that group, so nothing was done.")
LONGEST_TOLD = 300
# What a group is told of a change that was made from a private chat.
ADDED_BY = N_("{name} added: {item}")
CHANGED_BY = N_("{name} changed: {item}")
REMOVED_BY = N_("{name} removed: {item}")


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
        self.is_muted = False  # It is part of a silent run, and shows nothing.
        self.receipt = ""
        self.buttons: list[list[Button]] = []  # Shown with the receipt, above its Undo.
        self.result: ToolResult[object] = ToolResult(None)
        self.stakes = Stakes()
        self._overwritten: Counter[str] = Counter()  # by table
        self.other_space: int | None = None  # Where it wrote, if not in the chat's own space.
        self.told = ""  # The line by which that group has heard of it.

    async def insert(self, table: Table, **values: Any) -> Record:
        await require_room(self.tx, values.values())
        row = await self.tx.insert(table, **self._with_owner(values))
        self._note_insert(table, row)
        return row

    async def insert_many(
        self, table: Table, rows: Sequence[Mapping[str, Any]], *, notify_by_row: bool = False
    ) -> Sequence[Record]:
        """Insert rows. Listeners are not told which, unless asked, or an import would hold all until its commit."""
        await require_room(self.tx, (value for row in rows for value in row.values()))
        stored: Sequence[Record] = []
        if rows:
            stored = await self.tx.rows(insert(table).returning(table), [self._with_owner(row) for row in rows])
        if not notify_by_row:
            self.tx.changed(table)
        for row in stored:
            self._note_insert(table, row)
            if notify_by_row:
                self.tx.changed(table, None, row)
        return stored

    async def update(self, table: Table, stored: HasId, /, **values: Any) -> Record:
        (row,) = await self._read(table, [stored])
        await require_room(self.tx, [*row, *values.values()])
        statement = update(table).where(table.c.id == row.id).values(values).returning(table)
        (after,) = await self.tx.rows(statement)
        self._note_overwrite(table, row, after)
        self.tx.changed(table, row, after)
        return after

    async def tick(self, table: Table, stored: HasId, /, **values: bool) -> None:
        """Set a flag, which loses nothing, and so never waits for a tap."""
        stakes = replace(self.stakes)
        await self.update(table, stored, **values)
        self._overwritten[table.name] -= 1
        self.stakes = stakes

    async def delete(self, table: Table, *stored: HasId) -> None:
        rows = await self._read(table, stored)
        size = _size_of(value for row in rows for value in row)
        if size > LARGE_BYTES and not await self.tx.has_room_for(size):
            self.can_undo = False  # Deleting is how room is made, and the copy for Undo would take it again.
        await self.tx.execute(delete(table).where(among(table, (row.id for row in rows))))
        for row in rows:
            self._note_overwrite(table, row, None)
            self.tx.changed(table, row, None)

    def note_elsewhere(self, table: Table, record: JsonObject) -> None:
        """Note a write to another server. Undo hands the record to this table's `UndoElsewhere`."""
        self.steps.append(UndoStep(table.name, ELSEWHERE, record, None))

    async def send(self, message: Outgoing) -> None:
        """Send something of the tool's own, such as a file, ahead of the answer."""
        if self.is_muted:
            return
        if message.file:
            await require_room(self.tx, [message.file.content])
        await self.ctx.services.outbox.put(self.tx, self.ctx.chat, self.ctx.user.id, message)

    async def tell_group(self, sentence: str, item: str, topic: int = 0) -> None:
        """If this has changed a group's rows from a private chat, say so there in one silent line.

        `sentence` is marked with `N_`, and has a {name} and an {item}.
        """
        ctx = self.ctx
        if self.other_space not in ctx.household.groups:
            return
        assert self.other_space
        self.told = _(sentence, name=ctx.user.name, item=" ".join(item.split())[:LONGEST_TOLD])
        chat = Chat(self.other_space, max(topic, 0))
        await ctx.services.outbox.put(self.tx, chat, ctx.user.id, Outgoing(self.told, silent=True), bulk=True)

    def note_space(self, table: Table, row: Record) -> None:
        """Note where a row that is written lives. Raises a ToolError if the user has just left that group."""
        if "scope" not in table.c or row.scope in (self.ctx.chat.id, self.ctx.user.id):
            return
        if not is_visible(table, self.ctx.viewer, row._asdict()):
            raise ToolError(LEFT_GROUP)
        self.other_space = row.scope
        self.stakes.crosses = True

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
        return {"scope": self.ctx.space, "author": self.ctx.user.id, **values}

    def _set_bytes_aside(self, value: object) -> object:
        """Replace bytes by their place in `old_bytes`, since encoding a large file as JSON would stall every chat."""
        if not isinstance(value, bytes):
            return value
        start = len(self.old_bytes)
        self.old_bytes += value
        return [start, len(self.old_bytes)]

    def _note_insert(self, table: Table, row: Record) -> None:
        self.note_space(table, row)
        self.steps.append(UndoStep(table.name, row.id, None, row_digest(table, row)))

    def _note_overwrite(self, table: Table, before: Record, after: Record | None) -> None:
        """Note an update, or with no `after` a deletion."""
        self.note_space(table, before)
        fields = before._asdict()
        kept = {name: self._set_bytes_aside(value) for name, value in fields.items()}
        self.steps.append(UndoStep(table.name, before.id, kept, row_digest(table, after)))
        lost = _digested_fields(table, fields)
        if after:
            lost = {name: value for name, value in lost.items() if value != getattr(after, name)}
        self.basis.append([table.name, before.id, digest_of(lost)])
        self._overwritten[table.name] += 1
        self.stakes.overwritten = max(self._overwritten.values())  # A list's name is no further row beside its items.


async def require_room(tx: Transaction, values: Iterable[object]) -> None:
    """Raise a ToolError unless the disk has room for these."""
    if not await tx.has_room_for(_size_of(values)):
        raise ToolError(NO_ROOM)


def _size_of(values: Iterable[object]) -> int:
    return sum(len(value) for value in values if isinstance(value, str | bytes | memoryview))


@asynccontextmanager
async def changing(ctx: Context, *, acts: bool = True) -> AsyncIterator[Change]:
    """Open a transaction, at most one to a call, that stores the call's key and result along with its writes.

    `acts` is false for a call that only shows something, which an edited message may then ask for again.
    """
    async with ctx.db.transaction(ctx.space) as tx:
        change = Change(ctx, tx)
        if acts:
            await refuse_if_muted(ctx, tx)
        else:
            change.is_muted = await _is_muted(ctx, tx)
        yield change
        if change.is_muted:
            change.receipt = ""
        if change.receipt:
            change.receipt = _tagged(change.receipt, ctx.title_of(change.other_space or ctx.space))
        if not change.can_undo:
            change.receipt += "\n" + _("My disk is too full to keep a copy, so this has no Undo.")
        if change.stakes or ctx.card:
            card = Card(change.receipt, digest_of({"rows": change.basis}))
            await guard(ctx, tx, change.stakes, card)  # Raising here rolls the writes back.
        if not change.can_undo:
            change.steps.clear()
            change.old_bytes.clear()
        await _store_receipt(change, acted=acts)


async def refuse_if_muted(ctx: Context, reader: Reader) -> None:
    if await _is_muted(ctx, reader):
        raise ToolError("A silent check changes nothing unseen. If its condition holds, call notify first.")


async def _is_muted(ctx: Context, reader: Reader) -> bool:
    """Whether this is a silent run that has not notified."""
    if not ctx.quiet_task:
        return False
    return not await reader.row(select(receipts.c.id).filter_by(source=ctx.source, outcome=Outcome.NOTIFIED))


def _tagged(receipt: str, title: str) -> str:
    """The receipt with the group's title on its first line. That of an Undo has it already."""
    first_line, line_break, rest = receipt.partition("\n")
    return first_line.removesuffix(tag(title)) + tag(title) + line_break + rest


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
            space=change.other_space,
            told=change.told or None,
            buttons=to_jsonable_python(change.buttons) or None,
            overwritten=change.stakes.overwritten,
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
