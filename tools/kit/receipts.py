"""The stored record of each change: the line that confirms it, and what Undo needs."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, Text, bindparam, cast, delete, func, select, update

from memory.json_types import JsonObject
from memory.store.batches import sift
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.scope import Viewer, visible
from memory.store.tables import receipts
from memory.sweep import Removal, Sweep
from memory.transcripts import strings

from .messages import Button
from .registry import Registry
from .stored_data import BookkeepingData, StoredData, owner_of

ELSEWHERE = 0  # The row id of a step that was taken on another server.
READABLE = [column for column in receipts.c if column is not receipts.c.undo_bytes]
MARK_SHOWN = (
    update(receipts)
    .where(receipts.c.source == bindparam("entry"), ~receipts.c.shown, receipts.c.text != "")
    .values(shown=True)
    # By its length, since some versions of SQLite get IS NULL wrong in RETURNING.
    .returning(
        *receipts.c["id", "text", "outside", "output", "buttons"],
        func.length(cast(receipts.c.undo, Text)).label("can_undo"),
    )
)


class UndoStep(NamedTuple):
    """One write of a change. It is stored as a JSON array."""

    table: str
    row_id: int
    before: JsonObject | None  # The row by column, or None if it is new. Bytes are [start, end] in `old_bytes`.
    digest_after: str | None  # None if the row was deleted.


@dataclass(frozen=True)
class Receipt:
    id: int
    space: int  # Where it wrote.
    author: int
    source: int  # The inbox id of the message that made the change.
    text: str
    outside: bool  # Its text may quote a stranger.
    steps: list[UndoStep]  # Empty if it cannot be undone, or has been.
    old_bytes: bytes
    told: str  # The line by which a group heard of it, if one did.


class ShownReceipt(NamedTuple):
    id: int
    text: str
    outside: bool
    can_undo: bool
    row_id: str  # By which a tool finds what was changed, if its result says.
    buttons: list[list[Button]]


async def find_receipt(reader: Reader, viewer: Viewer, receipt_id: int) -> Receipt | None:
    row = await reader.row(select(receipts).where(receipts.c.id == receipt_id, visible(receipts, viewer)))
    if not row:
        return None
    old_bytes = row.undo_bytes or b""
    return Receipt(
        row.id,
        row.space or row.scope,
        row.author,
        row.source,
        row.text,
        row.outside,
        _steps(row),
        old_bytes,
        row.told or "",
    )


async def rows_added(db: Database, sources: Select[tuple[int]]) -> dict[str, list[int]] | None:
    """The ids of the rows that these messages added, by table. None if they changed nothing."""
    rows = await db.rows(select(receipts.c.undo).where(receipts.c.source.in_(sources), receipts.c.acted))
    added: dict[str, list[int]] = {}
    for step in (step for row in rows for step in _steps(row) if step.before is None):
        added.setdefault(step.table, []).append(step.row_id)
    return added if rows else None


async def rows_written(reader: Reader, viewer: Viewer, key: str, table: str) -> set[int]:
    """The ids of the rows of a table that the call with this key wrote. None are known once it has been undone."""
    row = await reader.row(select(receipts.c.undo).where(receipts.c.key == key, visible(receipts, viewer)))
    return {step.row_id for step in _steps(row) if step.table == table} if row else set()


async def mark_undone(tx: Transaction, receipt: Receipt) -> None:
    await tx.execute(update(receipts).where(receipts.c.id == receipt.id).values(undo=None, undo_bytes=None))


async def mark_shown(tx: Transaction, source: int) -> list[ShownReceipt]:
    """Take a message's receipts that have not been shown yet, oldest first."""
    rows = await tx.rows(MARK_SHOWN, {"entry": source})
    return sorted(
        ShownReceipt(row.id, row.text, row.outside, bool(row.can_undo), _id_in(row.output), _buttons(row))
        for row in rows
    )


def _id_in(output: object) -> str:
    return str(output.get("id", "")) if isinstance(output, dict) else ""


def _buttons(row: Record) -> list[list[Button]]:
    return [[Button(**fields) for fields in buttons] for buttons in row.buttons or ()]


def _wrote_in(spaces: Collection[int]) -> ColumnElement[bool]:
    """The condition for the receipts of these chats, and of changes that were made to them from a private one."""
    return receipts.c.scope.in_(spaces) | receipts.c.space.in_(spaces)


def _steps(row: Record) -> list[UndoStep]:
    return [UndoStep(*step) for step in row.undo or []]


class ReceiptData(BookkeepingData):
    """An Undo record holds rows of any table, so this asks each table's owner what is in them."""

    name = "receipts"
    tables = (receipts,)

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        def gives_away(row: Record) -> bool:
            words = [owner.words_in(before) for owner, before in self._earlier_rows(row)]
            return sweep.is_stated(strings([row.text, row.output, words]), row.source)

        rows = await sift(db, select(*READABLE).where(_wrote_in(sweep.scopes)), gives_away)
        return [Removal(delete(receipts), [row.id for row in rows])]

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        """Cut other members' receipts down to their Undo, and delete those that could bring the user's words back.

        A receipt's result and further lines can quote the user's rows.
        """
        shown_to_others = select(*receipts.c["id", "text", "undo"]).where(
            _wrote_in([user, *groups]), receipts.c.shown, receipts.c.author != user
        )
        async with db.transaction() as tx:
            for row in await tx.rows(shown_to_others):
                this_one = receipts.c.id == row.id
                holds_users_words = any(user in owner.writers_of(before) for owner, before in self._earlier_rows(row))
                if holds_users_words or not row.undo:
                    await tx.execute(delete(receipts).where(this_one))
                else:
                    first_line = row.text.partition("\n")[0]
                    await tx.execute(update(receipts).where(this_one).values(text=first_line, output=None))

    def _earlier_rows(self, row: Record) -> list[tuple[StoredData, JsonObject]]:
        """The rows that a receipt's Undo would bring back, each with the owner of its table."""
        steps = _steps(row)
        owners = {table: owner_of(self._registry, table) for table in {step.table for step in steps}}
        return [(owners[step.table], step.before) for step in steps if step.before]
