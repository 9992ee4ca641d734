"""Who may see which rows."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, delete, select, update

from .database import Transaction
from .tables import chats, memories, metadata


class Viewer(NamedTuple):
    """A user in a place: their private chat, whose id is their own, or a group."""

    user: int
    scope: int

    @property
    def private(self) -> bool:
        return self.user == self.scope


def visible(table: Table, viewer: Viewer) -> ColumnElement[bool]:
    """The scope rule, which every query for a user's data applies.

    A group sees its own rows and nothing else. A private chat sees its user's private rows and, from groups, only
    the memories that the user wrote.
    """
    here = table.c.scope == viewer.scope
    if table is memories and viewer.private:
        return here | ((table.c.author == viewer.user) & (table.c.kind != "answer"))
    return here


def scoped_tables() -> list[Table]:
    return [table for table in metadata.sorted_tables if "scope" in table.c]


async def move_scope(tx: Transaction, old: int, new: int) -> None:
    """Give a scope a new id, as when a group becomes a supergroup. A user's id moves with their private scope."""
    known = chats.alias()
    clashing = chats.c.topic.in_(select(known.c.topic).where(known.c.scope == old))
    await tx.execute(delete(chats).where(chats.c.scope == new, clashing))
    for table in scoped_tables():
        await tx.execute(update(table).where(table.c.scope == old).values(scope=new))
        await tx.execute(update(table).where(table.c.author == old).values(author=new))
    tx.after(tx.db.tell_all)
