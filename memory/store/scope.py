"""The space rule: which chats see which rows. A row's space is the id in its `scope` column.

A group sees its own space and nothing else. A private chat sees its user's space, the shared tables of the groups that
the user is in now, the reminders that someone in one of those groups addressed to them, and the memories that they
wrote in any group. `grants` states this, and every condition, check and cache is derived from it.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import BindParameter, ColumnElement, Table, or_

from .batches import among_where
from .tables import memories, metadata


class Viewer(NamedTuple):
    """A user in a place: their private chat, whose id is their own, or a group."""

    user: int
    scope: int
    groups: frozenset[int] = frozenset()  # That the user is in now.
    housemates: frozenset[int] = frozenset()  # The other members of those.

    @property
    def private(self) -> bool:
        return self.user == self.scope

    def within(self, spaces: Iterable[int]) -> "Viewer":
        """This viewer, without the groups that are not among these spaces."""
        return self._replace(groups=self.groups.intersection(spaces))


class Grant(NamedTuple):
    """Shows the rows that have one id in one column. No two of a viewer's grants show the same row."""

    column: str
    value: int
    authors: frozenset[int] | None = None  # If given, only their rows.
    other_groups_than: frozenset[int] | None = None  # If given, only people's words in groups other than these.

    def condition(self, table: Table) -> ColumnElement[bool]:
        condition = table.c[self.column] == self.value
        if self.authors is not None:
            condition &= table.c.author.in_(self.authors)
        if self.other_groups_than is not None:
            condition &= (table.c.scope < 0) & table.c.scope.not_in(self.other_groups_than) & (table.c.kind != "answer")
        return condition

    def covers(self, row: Mapping[str, object]) -> bool:
        if row.get(self.column) != self.value:
            return False
        if self.authors is not None:
            return row["author"] in self.authors
        if self.other_groups_than is not None:
            return row["scope"] not in (self.value, *self.other_groups_than) and row["kind"] != "answer"
        return True


def grants(table: Table, viewer: Viewer) -> list[Grant]:
    """All that a viewer sees of a table, their own chat's rows first."""
    found = [Grant("scope", viewer.scope)]
    if not viewer.private or not table.info.get("shared"):
        return found
    found += [Grant("scope", group) for group in sorted(viewer.groups)]
    if "recipient" in table.c and viewer.housemates:
        found.append(Grant("recipient", viewer.user, authors=viewer.housemates))
    if table is memories:
        found.append(Grant("author", viewer.user, other_groups_than=viewer.groups))
    return found


def visible(table: Table, viewer: Viewer) -> ColumnElement[bool]:
    """The condition for the rows that a viewer sees. Every query for a user's data applies it."""
    conditions = [grant.condition(table) for grant in grants(table, viewer)]
    if len(conditions) == 1:  # As for most queries, which are spared the cost of or_().
        return conditions[0]
    return or_(*conditions)


def is_visible(table: Table, viewer: Viewer, row: Mapping[str, object]) -> bool:
    """The same rule for a row that is at hand."""
    return any(grant.covers(row) for grant in grants(table, viewer))


def visible_from(table: Table, chat: BindParameter[int]) -> ColumnElement[bool]:
    """The same condition for a query that is built once, on a table that is not shared."""
    assert not table.info["shared"]
    return table.c.scope == chat


def visible_among(table: Table, viewer: Viewer, ids: Iterable[int]) -> ColumnElement[bool]:
    """The condition for those of these rows that a viewer sees."""
    return among_where(table, ids, visible(table, viewer))


def kept_in(table: Table, viewer: Viewer) -> ColumnElement[bool]:
    """The condition for the rows of the viewer's own chat, without those that it sees from other chats."""
    return table.c.scope == viewer.scope


def scoped_tables() -> list[Table]:
    return [table for table in metadata.sorted_tables if "scope" in table.c]
