"""Taking a change back, by the steps that its receipt holds."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from sqlalchemy import LargeBinary, Table, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from memory.json_types import JsonObject
from memory.store.batches import BATCH, among, batches
from memory.store.database import Reader, Record, Transaction
from memory.store.tables import metadata

from .buttons import ButtonData
from .changes import CHANGED, Change, changing, lasting_fields, require_room, row_digest
from .context import Context
from .errors import ToolError
from .language import N_, _
from .messages import Chat, Outgoing
from .receipts import ELSEWHERE, Receipt, UndoStep, find_receipt, mark_undone
from .registry import Registered
from .stored_data import StoredData

UNDONE = N_("↩️ Undone: {item}")


@dataclass(frozen=True)
class Undo(ButtonData):
    action = "undo"
    receipt: int


@dataclass(frozen=True)
class UndoElsewhere(Registered):
    """Takes back what `Change.note_elsewhere` noted. It may run twice, and raises a ToolError if it cannot."""

    name: str  # Of the table that holds the copy.
    run: Callable[[Context, JsonObject], Awaitable[None]]


@dataclass(frozen=True)
class RedrawAfterUndo(Registered):
    """Gives the edits for the messages that show a table's rows, once a change to those has been taken back."""

    name: str  # Of the table.
    run: Callable[[Context, Collection[int]], Awaitable[list[tuple[Chat, Outgoing]]]]  # Takes the rows' ids.


async def undo(ctx: Context, receipt_id: int) -> Mapping[str, Collection[int]]:
    """Take a change back, unless one of its rows has changed since. Returns the rows' ids, by table."""
    is_elsewhere = await _undo_elsewhere(ctx, receipt_id)
    async with changing(ctx) as change:
        tx = change.tx
        receipt = await _find_undoable(ctx, tx, receipt_id)
        if is_elsewhere:
            receipt = replace(receipt, steps=[])
            change.other_space = receipt.space if receipt.space != ctx.chat.id else None
        await require_room(tx, [receipt.old_bytes])
        try:
            for table_name, steps in groupby(reversed(receipt.steps), lambda step: step.table):
                await _reverse(change, metadata.tables[table_name], list(steps), receipt)
        except IntegrityError:  # Such as a deleted file whose name has been used again.
            raise ToolError(CHANGED) from None
        await mark_undone(tx, receipt)
        row_ids = defaultdict(set)
        for step in receipt.steps:
            row_ids[step.table].add(step.row_id)
        for data in ctx.services.registry.of(StoredData).values():
            if any(table.name in row_ids for table in data.tables):
                await data.after_undo(tx, receipt.source, row_ids)
        if receipt.told and receipt.space > 0:  # It was another user's row, and no group's.
            await change.tell_user(receipt.space, UNDONE, receipt.told)
        elif receipt.told:
            await change.tell_group(UNDONE, receipt.told)
        change.done(None, "↩️ " + _("Undone: {receipt}", receipt=receipt.text), outside=receipt.outside)
    return row_ids


async def _find_undoable(ctx: Context, reader: Reader, receipt_id: int) -> Receipt:
    receipt = await find_receipt(reader, ctx.viewer, receipt_id)
    if receipt and receipt.author != ctx.user.id:
        raise ToolError(N_("Only the person who asked for that can undo it."))
    if not receipt or not receipt.steps:
        raise ToolError(N_("There is nothing left to undo there."))
    return receipt


async def _undo_elsewhere(ctx: Context, receipt_id: int) -> bool:
    """Take back what was done on another server, for which no transaction may wait. False if nothing was."""
    receipt = await _find_undoable(ctx, ctx.db, receipt_id)
    steps = [step for step in receipt.steps if step.row_id == ELSEWHERE]
    for step in steps:
        await ctx.services.registry.of(UndoElsewhere)[step.table].run(ctx.within(receipt.space), step.before or {})
    return bool(steps)


async def _reverse(change: Change, table: Table, steps: list[UndoStep], receipt: Receipt) -> None:
    """Reverse these steps on one table, in their order."""
    tx = change.tx
    notify_by_row = len(steps) <= BATCH  # A notice for each row of an import would stall the commit.
    for batch in batches(steps):
        found = await tx.rows(select(table).where(among(table, (step.row_id for step in batch))))
        current: dict[int, Record | None] = {row.id: row for row in found}
        created = []
        for step in batch:
            row = current.get(step.row_id)
            if row_digest(table, row) != step.digest_after:
                raise ToolError(CHANGED)
            restored = None
            if step.before is None:
                created.append(step.row_id)
            elif row is None:
                restored = await _insert_again(tx, table, step.before, receipt)
            else:
                restored = await _write_back(tx, table, step.row_id, step.before, receipt)
            current[step.row_id] = restored
            for version in filter(None, (row, restored)):
                change.note_space(table, version)
            if notify_by_row:
                tx.changed(table, row, restored)
        await tx.execute(delete(table).where(among(table, created)))
    if not notify_by_row:
        tx.changed(table)


async def _insert_again(tx: Transaction, table: Table, before: JsonObject, receipt: Receipt) -> Record | None:
    values = _with_bytes(table, before, receipt)
    if "scope" in before:  # The space may have a new id by now.
        values["scope"] = receipt.space
    return await tx.row(insert(table).values(values).returning(table))


async def _write_back(
    tx: Transaction, table: Table, row_id: int, before: JsonObject, receipt: Receipt
) -> Record | None:
    values = lasting_fields(table, _with_bytes(table, before, receipt))
    if before.get("scope", 0) < 0:  # In a group, the change may have taken the row over.
        values["author"] = before["author"]
    return await tx.row(update(table).where(table.c.id == row_id).values(values).returning(table))


def _with_bytes(table: Table, before: JsonObject, receipt: Receipt) -> dict[str, object]:
    """The row with the bytes of its binary columns, of which a step holds only the place."""
    values: dict[str, object] = dict(before)
    for name, place in before.items():
        if place and isinstance(table.c[name].type, LargeBinary):
            start, end = place
            values[name] = receipt.old_bytes[start:end]
    return values
