"""The stored groups and members, with a copy in memory so that no message waits to read them."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlalchemy import select, update

from memory.store.database import Database, Record, Transaction
from memory.store.tables import groups, members, users
from tools.kit.groups import Home
from tools.kit.stored_data import StoredData

NOBODY = 0  # The author of a group that has no home.


@dataclass(frozen=True)
class StoredGroup:
    title: str
    has_bot: bool
    home: Home | None


@dataclass(frozen=True)
class Seat:
    """One user's row in one group. The members table explains each field."""

    name: str
    username: str
    seen_at: float
    left_at: float
    left_in_sight: bool
    addressed: bool

    @property
    def is_taken(self) -> bool:
        """Whether the user was in the group when the bot last heard."""
        return bool(self.seen_at) or not self.left_at


class Roster:
    def __init__(self, db: Database, on_change: Callable[[], None]) -> None:
        self._db = db
        self._on_change = on_change
        self._changes = 0
        self.is_stale = True
        self.groups: dict[int, StoredGroup] = {}
        self.seats: defaultdict[int, dict[int, Seat]] = defaultdict(dict)  # By group, and then by user.
        db.listen(groups, self._note_group)
        db.listen(members, self._note_seat)

    async def load(self) -> None:
        """Read everything again if it may have changed unseen, as by another process or a group's move."""
        while self.is_stale:
            changes = self._changes
            group_rows = await self._db.rows(select(groups).order_by(groups.c.id))
            member_rows = await self._db.rows(select(members).order_by(members.c.id))
            if changes != self._changes:
                continue
            self.groups = {row.scope: _stored_group(row) for row in group_rows}
            self.seats.clear()
            for row in member_rows:
                self.seats[row.scope][row.author] = _seat(row)
            self.is_stale = False
            self._on_change()

    async def save_group(self, tx: Transaction, group: int, **columns: object) -> None:
        statement = self._db.put(groups, {"scope": group}, columns, author=NOBODY)
        tx.changed(groups, None, await tx.row(statement.returning(groups)))

    async def save_seat(self, tx: Transaction, group: int, user: int, **columns: object) -> None:
        statement = self._db.put(members, {"scope": group, "author": user}, columns)
        tx.changed(members, None, await tx.row(statement.returning(members)))

    async def named_users(self) -> list[int]:
        """Everyone who has written to the bot, and has not erased that."""
        return [row.id for row in await self._db.rows(select(users.c.id).where(users.c.name != ""))]

    def _note_group(self, _before: Record | None, after: Record | None) -> None:
        if after:
            self.groups[after.scope] = _stored_group(after)
        self._note_change(is_known=after is not None)

    def _note_seat(self, _before: Record | None, after: Record | None) -> None:
        if after:
            self.seats[after.scope][after.author] = _seat(after)
        self._note_change(is_known=after is not None)

    def _note_change(self, *, is_known: bool) -> None:
        self._changes += 1
        self.is_stale |= not is_known
        self._on_change()


async def ever_in(db: Database, spaces: Collection[int]) -> set[int]:
    """The users who are or were in one of these groups, and whose private chats may hold what they saw of it."""
    return {row.author for row in await db.rows(select(members.c.author).where(members.c.scope.in_(spaces)))}


def _stored_group(row: Record) -> StoredGroup:
    return StoredGroup(row.title, row.has_bot, row.home)


def _seat(row: Record) -> Seat:
    return Seat(row.name, row.username, row.seen_at, row.left_at, row.left_in_sight, row.addressed)


class RosterData(StoredData):
    name = "groups"
    tables = (members, groups)
    erase_order = 3  # After a kill, Erase learns from them again whose private chats to look in.

    async def erase(self, db: Database, user: int) -> None:
        """Delete the user's seats, and a group's home if they set it. The group itself is the other members' too."""
        async with db.transaction() as tx:
            await tx.execute(members.delete().where(members.c.author == user))
            await tx.execute(update(groups).where(groups.c.author == user).values(home=None, author=NOBODY))


DATA = RosterData()
