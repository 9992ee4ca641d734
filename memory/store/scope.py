"""Who may see which rows."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Table

from .tables import memories, metadata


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
