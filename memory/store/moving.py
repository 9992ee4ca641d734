"""Giving a scope a new id: a group becomes a supergroup, or the terminal's user becomes the owner."""

from itertools import count

from sqlalchemy import Table, delete, select, update

from .database import Database, Transaction
from .scope import scoped_tables
from .tables import chats, events, feeds, files, marks

MOVED = "moved:"  # Begins the mark that holds a group's new id.


async def load_moves(db: Database) -> None:
    for name, new in await db.rows(select(marks).where(marks.c.name.startswith(MOVED))):
        db.moved[int(name.removeprefix(MOVED))] = int(new)


async def move_group(db: Database, old: int, new: int) -> None:
    """From here on, whatever is still under way in the old chat reads and writes in the new one."""
    async with db.transaction(old) as tx:
        await move_scope(tx, old, new)
        await tx.set_mark(f"{MOVED}{old}", new)
        tx.after(lambda: db.moved.update({old: new}))


async def move_scope(tx: Transaction, old: int, new: int) -> None:
    """Merge all rows into the new scope, which may have rows already. A user's id moves with their private scope."""
    await tx.execute(delete(chats).where(chats.c.id.in_(await _twins(tx, chats, "topic", new, old))))
    doubled_feeds = await _twins(tx, feeds, "url", old, new)
    await tx.execute(delete(feeds).where(feeds.c.id.in_(doubled_feeds)))
    await tx.execute(delete(events).where(events.c.feed.in_(doubled_feeds)))
    await _rename_clashing_files(tx, old, new)
    for table in scoped_tables():
        await tx.execute(update(table).where(table.c.scope == old).values(scope=new))
        await tx.execute(update(table).where(table.c.author == old).values(author=new))
    tx.after(tx.db.tell_all)


async def _twins(tx: Transaction, table: Table, column: str, scope: int, other_scope: int) -> list[int]:
    """The ids of a scope's rows whose value in the column the other scope has too."""
    other = table.alias()
    taken = select(other.c[column]).where(other.c.scope == other_scope)
    rows = await tx.rows(select(table.c.id).where(table.c.scope == scope, table.c[column].in_(taken)))
    return [row.id for row in rows]


async def _rename_clashing_files(tx: Transaction, old: int, new: int) -> None:
    """Both files of one name are kept, and both tables. The one that moves gets a number."""
    listing = select(*files.c["id", "name", "tables"])
    staying = await tx.rows(listing.where(files.c.scope == new))
    moving = await tx.rows(listing.where(files.c.scope == old))
    their_names = {row.name.casefold() for row in staying}
    their_tables = {name for row in staying for name in row.tables}
    taken = their_names | their_tables
    taken |= {name.casefold() for row in moving for name in (row.name, *row.tables)}
    for row in moving:
        name = row.name
        if name.casefold() in their_names:
            name = _numbered(name, taken)
        tables = {}
        for table, description in row.tables.items():
            tables[_numbered(table, taken) if table in their_tables else table] = description
        if name != row.name or tables != row.tables:
            await tx.execute(update(files).where(files.c.id == row.id).values(name=name, tables=tables))


def _numbered(name: str, taken: set[str]) -> str:
    """Such as notes_2.md. It is added to `taken`."""
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    candidates = (f"{stem[:70]}_{number}{dot}{suffix}" for number in count(2))
    free = next(candidate for candidate in candidates if candidate.casefold() not in taken)
    taken.add(free.casefold())
    return free
