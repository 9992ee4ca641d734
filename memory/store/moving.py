"""Giving a scope a new id: a group becomes a supergroup, or the terminal's user becomes the owner."""

from sqlalchemy import Table, delete, select, update

from .database import Database, Transaction
from .scope import scoped_tables
from .tables import chats, marks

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
    replaced_chats = await clashing_ids(tx, chats, "topic", new, old)
    await tx.execute(delete(chats).where(chats.c.id.in_(replaced_chats)))
    for prepare in tx.db.before_move:
        await prepare(tx, old, new)
    for table in scoped_tables():
        await tx.execute(update(table).where(table.c.scope == old).values(scope=new))
        await tx.execute(update(table).where(table.c.author == old).values(author=new))
    tx.after(tx.db.tell_all)


async def clashing_ids(tx: Transaction, table: Table, column: str, scope: int, other_scope: int) -> list[int]:
    """The ids of a scope's rows whose value in the column the other scope has too."""
    other = table.alias()
    taken = select(other.c[column]).where(other.c.scope == other_scope)
    rows = await tx.rows(select(table.c.id).where(table.c.scope == scope, table.c[column].in_(taken)))
    return [row.id for row in rows]
