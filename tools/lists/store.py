"""The SQL on lists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Table, func, select, update

from memory.store.batches import among
from memory.store.database import Database, Reader, Record
from memory.store.scope import Viewer, visible
from memory.store.tables.subjects.lists import list_items, lists
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.names import NameSource
from tools.kit.stored_data import StoredData

from .names import kept_name


@dataclass(frozen=True)
class Item:
    id: int
    text: str
    ticked: bool
    writers: set[int]
    outside: bool


@dataclass(frozen=True)
class NameRow:
    id: int
    writers: set[int]
    outside: bool


@dataclass
class StoredList:
    """One space's list of one name. It is new as long as it has neither items nor a row for its name."""

    space: int
    name: str
    items: list[Item] = field(default_factory=list)  # Oldest first.
    name_rows: list[NameRow] = field(default_factory=list)

    @property
    def lines(self) -> list[Item]:
        """Each item once. Two members, or lists that were apart, may both have it. It is open if either is."""
        by_text: dict[str, Item] = {}
        for item in self.items:
            earlier = by_text.get(item.text.casefold())
            if not earlier or (earlier.ticked and not item.ticked):
                by_text[item.text.casefold()] = item
        return list(by_text.values())

    @property
    def rows(self) -> list[Item | NameRow]:
        return [*self.items, *self.name_rows]

    def copies_of(self, lines: Sequence[Item]) -> list[Item]:
        texts = {line.text.casefold() for line in lines}
        return [item for item in self.items if item.text.casefold() in texts]


class ListData(StoredData):
    name = "lists"
    tables = (list_items, lists)


DATA = ListData()
NAMES = NameSource("lists", (list_items, lists), kept_name)


async def lists_of(ctx: Context, reader: Reader) -> list[StoredList]:
    """The lists that this chat sees, its own first."""
    found = await _read(reader, ctx.sees)
    return sorted(found, key=lambda each: (each.space != ctx.chat.id, each.space, each.name))


async def read_list(reader: Reader, viewer: Viewer, space: int, name: str) -> StoredList:
    """A list as it is now. One that the viewer does not see is as good as new."""
    found = await _read(reader, lambda table: visible(table, viewer) & (table.c.scope == space))
    return next((each for each in found if each.name == name), StoredList(space, name))


async def list_with_item(ctx: Context, item_id: int) -> StoredList | None:
    return await _list_with(ctx, list_items, item_id)


async def list_with_name_row(ctx: Context, row_id: int) -> StoredList | None:
    return await _list_with(ctx, lists, row_id)


async def count_items_by(reader: Reader, user: int) -> int:
    count: int = await reader.value(select(func.count()).where(list_items.c.author == user))
    return count


async def count_lists_by(reader: Reader, user: int) -> int:
    count: int = await reader.value(select(func.count()).where(lists.c.author == user))
    return count


async def keep_name(change: Change, name: str, *, outside: bool) -> None:
    await change.insert(lists, name=name, outside=outside)


async def add(change: Change, name: str, texts: Sequence[str]) -> list[Item]:
    common = {"name": name, "outside": change.ctx.writes_outside_text}
    rows = await change.insert_many(list_items, [common | {"text": text} for text in texts], notify_by_row=True)
    return [_item(row) for row in rows]


async def remove(change: Change, items: Sequence[Item]) -> None:
    await change.delete(list_items, *items)


async def remove_name(change: Change, stored: StoredList) -> None:
    await change.delete(lists, *stored.name_rows)


async def set_ticked(change: Change, item: Item, ticked: bool) -> None:
    await change.tick(list_items, item, ticked=ticked)


async def set_ticked_without_receipt(ctx: Context, items: Sequence[Item], ticked: bool) -> None:
    these = among(list_items, (item.id for item in items)) & ctx.sees(list_items)
    async with ctx.db.transaction() as tx:
        for row in await tx.rows(update(list_items).where(these).values(ticked=ticked).returning(list_items)):
            tx.changed(list_items, row, row)


def on_change(db: Database, callback: Callable[[int | None], None]) -> None:
    """Call back with the space of each list that changes, or with None if it may be any."""

    def tell(before: Record | None, after: Record | None) -> None:
        row = after or before
        callback(row.scope if row else None)

    db.listen(list_items, tell)
    db.listen(lists, tell)


async def _list_with(ctx: Context, table: Table, row_id: int) -> StoredList | None:
    row = await ctx.db.row(select(table.c.scope, table.c.name).where(ctx.sees(table), table.c.id == row_id))
    if not row:
        return None
    return await read_list(ctx.db, ctx.viewer, row.scope, kept_name(row.name))


async def _read(reader: Reader, which: Callable[[Table], ColumnElement[bool]]) -> list[StoredList]:
    found: dict[tuple[int, str], StoredList] = {}

    def list_of(row: Record) -> StoredList:
        key = (row.scope, kept_name(row.name))
        return found.setdefault(key, StoredList(*key))

    for row in await reader.rows(select(lists).where(which(lists)).order_by(lists.c.id)):
        list_of(row).name_rows.append(NameRow(row.id, {row.author}, bool(row.outside)))
    for row in await reader.rows(select(list_items).where(which(list_items)).order_by(list_items.c.id)):
        list_of(row).items.append(_item(row))
    return list(found.values())


def _item(row: Record) -> Item:
    return Item(row.id, row.text, row.ticked, {row.author}, bool(row.outside))
