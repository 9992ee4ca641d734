"""Storing that someone was seen in a group, has joined it or has left it."""

import time
from collections.abc import Awaitable, Callable

from memory.store.database import Database, Transaction
from tools.kit.groups import Member

from .answers import Pair
from .roster import Roster

RESTAMP_SECONDS = 300  # A lively group does not cost a write for each of its messages.


class Seats:
    def __init__(self, db: Database, roster: Roster) -> None:
        self._db = db
        self._roster = roster
        self.on_leaving: list[Callable[[Transaction, Pair], Awaitable[None]]] = []

    async def note_answer(self, pair: Pair, member: Member | None) -> None:
        if member:
            await self.note_joined(pair, member)
        else:
            await self.note_left(pair, time.time(), in_sight=False)

    async def note_joined(self, pair: Pair, member: Member) -> None:
        await self._save_changes(pair, name=member.name, username=member.username, left_at=0, left_in_sight=False)

    async def note_seen(self, pair: Pair, member: Member, at: float, *, addressed: bool) -> None:
        seat = self._roster.seats[pair.group].get(pair.user)
        if seat and at < seat.left_at:
            return
        seen_at = at
        if seat and abs(at - seat.seen_at) < RESTAMP_SECONDS:
            seen_at = seat.seen_at
        addressed |= bool(seat and seat.addressed)
        await self._save_changes(pair, name=member.name, username=member.username, seen_at=seen_at, addressed=addressed)

    async def note_left(self, pair: Pair, at: float, *, in_sight: bool) -> None:
        """Store that a member has gone. Nothing is stored of someone who never was one."""
        seat = self._roster.seats[pair.group].get(pair.user)
        if not seat or not seat.is_taken:
            return
        async with self._db.transaction(pair.group) as tx:
            await self._roster.save_seat(
                tx, pair.group, pair.user, seen_at=0, left_at=at, left_in_sight=in_sight, addressed=False
            )
            for react in self.on_leaving:
                await react(tx, pair)

    async def _save_changes(self, pair: Pair, **columns: object) -> None:
        seat = self._roster.seats[pair.group].get(pair.user)
        if seat and all(getattr(seat, name) == value for name, value in columns.items()):
            return
        async with self._db.transaction(pair.group) as tx:
            await self._roster.save_seat(tx, pair.group, pair.user, **columns)
