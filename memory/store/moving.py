"""Giving a scope a new id: a group becomes a supergroup, or the terminal's user becomes the owner."""

from sqlalchemy import Table, delete, select, update

from .database import Database, Transaction
from .scope import scoped_tables
from .tables import chats, groups, marks, members

MOVED = "moved:"  # Begins the mark that holds a group's new id.


async def load_moves(db: Database) -> None:
    for name, new in await db.rows(select(marks).where(marks.c.name.startswith(MOVED))):
        db.moved[int(name.removeprefix(MOVED))] = int(new)


async def move_group(db: Database, old: int, new: int) -> None:
    """Give a group its new id. From here on, whatever is under way in the old chat reads and writes in the new one."""
    async with db.transaction(old) as tx:
        await move_scope(tx, old, new)
        await tx.set_mark(f"{MOVED}{old}", new)
        tx.after(lambda: db.moved.update({old: new}))


async def move_scope(tx: Transaction, old: int, new: int) -> None:
    """Merge all rows into the new scope, which may have rows already. A user's id moves with their private scope."""
    if await tx.row(select(groups.c.id).where(groups.c.scope == old)):
        await tx.execute(delete(groups).where(groups.c.scope == new))
    for table, column in ((chats, "topic"), (members, "author")):
        replaced = await clashing_ids(tx, table, column, new, old)
        await tx.execute(delete(table).where(table.c.id.in_(replaced)))
    for prepare in tx.db.before_move:
        await prepare(tx, old, new)
    for table in scoped_tables():
        for id_column in table.c:
            if id_column.name in ("scope", "author") or id_column.info.get("names_a_space"):
                await tx.execute(update(table).where(id_column == old).values({id_column: new}))
    tx.after(tx.db.tell_all)


async def clashing_ids(tx: Transaction, table: Table, column: str, scope: int, other_scope: int) -> list[int]:
    """The ids of a scope's rows whose value in the column the other scope has too."""
    other = table.alias()
    taken = select(other.c[column]).where(other.c.scope == other_scope)
    rows = await tx.rows(select(table.c.id).where(table.c.scope == scope, table.c[column].in_(taken)))
    return [row.id for row in rows]
