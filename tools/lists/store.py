"""The SQL on lists."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select, update

from memory.store.database import Reader, Record
from memory.store.tables.subjects.lists import list_items
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.stored_data import StoredData


@dataclass(frozen=True)
class Item:
    id: int
    list_name: str
    text: str
    ticked: bool


class ListData(StoredData):
    name = "lists"
    tables = (list_items,)


DATA = ListData()


async def items_of(ctx: Context, reader: Reader, list_name: str | None = None) -> list[Item]:
    """The items of one of this chat's lists, or of all of them, oldest first."""
    query = select(list_items).where(ctx.sees(list_items)).order_by(list_items.c.id)
    if list_name is not None:
        query = query.where(list_items.c.name == list_name)
    return [_item(row) for row in await reader.rows(query)]


async def find_item(ctx: Context, item_id: int) -> Item | None:
    row = await ctx.db.row(select(list_items).where(ctx.sees(list_items), list_items.c.id == item_id))
    return _item(row) if row else None


async def count_added_by(reader: Reader, user: int) -> int:
    count: int = await reader.value(select(func.count()).where(list_items.c.author == user))
    return count


async def add(change: Change, list_name: str, texts: Sequence[str]) -> list[Item]:
    rows = await change.insert_many(list_items, [{"name": list_name, "text": text} for text in texts])
    return [_item(row) for row in rows]


async def remove(change: Change, items: Sequence[Item]) -> None:
    await change.delete(list_items, *items)


async def set_ticked(change: Change, item: Item, ticked: bool) -> None:
    await change.update(list_items, item, ticked=ticked)


async def set_ticked_without_receipt(ctx: Context, item: Item, ticked: bool) -> None:
    await ctx.db.execute(update(list_items).where(list_items.c.id == item.id).values(ticked=ticked))


def _item(row: Record) -> Item:
    return Item(row.id, row.name, row.text, row.ticked)
