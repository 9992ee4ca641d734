"""The scope rule: which chats see which rows.

A group sees its own rows and nothing else. A private chat sees its user's private rows and, from groups, only the
memories that the user wrote. `_grants` states this, and every condition and cache is derived from it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import BindParameter, ColumnElement, Table, or_

from .batches import among
from .database import Record
from .tables import memories, metadata


class Viewer(NamedTuple):
    """A user in a place: their private chat, whose id is their own, or a group."""

    user: int
    scope: int

    @property
    def private(self) -> bool:
        return self.user == self.scope


class Grant(NamedTuple):
    """Shows a row to the chat whose id is in one of the row's columns."""

    column: str
    names_a_user: bool = False  # Then no group's id can match it.
    except_kind: str | None = None

    def condition(self, table: Table, chat: int | BindParameter[int]) -> ColumnElement[bool]:
        names_chat = table.c[self.column] == chat
        if self.except_kind:
            return names_chat & (table.c.kind != self.except_kind)
        return names_chat

    def covers(self, row: Record) -> bool:
        return not self.except_kind or row.kind != self.except_kind


OWN_CHAT = Grant("scope")
AUTHORS_PRIVATE_CHAT = Grant("author", names_a_user=True, except_kind="answer")


def _grants(table: Table) -> tuple[Grant, ...]:
    if table is memories:
        return OWN_CHAT, AUTHORS_PRIVATE_CHAT
    return (OWN_CHAT,)


def visible(table: Table, viewer: Viewer) -> ColumnElement[bool]:
    """The condition for the rows that a viewer sees. Every query for a user's data applies it."""
    grants = [grant for grant in _grants(table) if viewer.private or not grant.names_a_user]
    return _any_of(grants, table, viewer.scope)


def visible_from(table: Table, chat: BindParameter[int]) -> ColumnElement[bool]:
    """The same condition for a query that is built once, and is given the chat's id each time it runs."""
    return _any_of(_grants(table), table, chat)


def visible_among(table: Table, viewer: Viewer, ids: Iterable[int]) -> ColumnElement[bool]:
    """The condition for those of these rows that a viewer sees."""
    # As "IS true", the scope rule does not tempt SQLite to go through the whole scope in place of the ids.
    return among(table, ids) & visible(table, viewer).self_group().is_(True)


def kept_in(table: Table, viewer: Viewer) -> ColumnElement[bool]:
    """The condition for the rows of the viewer's own chat, without those that it sees from other chats."""
    return OWN_CHAT.condition(table, viewer.scope)


def scopes_seeing(table: Table, row: Record) -> set[int]:
    """The ids of the chats that see a row."""
    return {getattr(row, grant.column) for grant in _grants(table) if grant.covers(row)}


def scoped_tables() -> list[Table]:
    return [table for table in metadata.sorted_tables if "scope" in table.c]


def _any_of(grants: Iterable[Grant], table: Table, chat: int | BindParameter[int]) -> ColumnElement[bool]:
    conditions = [grant.condition(table, chat) for grant in grants]
    if len(conditions) == 1:  # As for most queries, which are spared the cost of or_().
        return conditions[0]
    return or_(*conditions)
