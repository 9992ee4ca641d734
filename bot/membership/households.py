"""Who is in which group now, by the channel's word and by what was seen there."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cachetools import TTLCache

from bot.access import Access
from bot.messages import Channel
from memory.store.database import Database
from tools.kit.groups import Group, Household, Member
from tools.kit.language import _
from tools.kit.spaces import WORDS_FOR_PRIVATE

from .answers import Answers, Pair
from .roster import Roster
from .seats import Seats

FRESH_SECONDS = 60
SEEN_SECONDS = 86400  # For how long writing there stands in for the channel's word.
ACTIVE_SECONDS = 86400
MOST_GUESSES = 10  # How many groups that a user is not known to be in are asked about for one message.
MOST_MEMBERS_ASKED = 50
LONGEST_NAME = 60


class Households:
    """The bot's `tools.kit.groups.Membership`, which documents those methods."""

    def __init__(self, db: Database, channel: Channel, access: Access) -> None:
        self._db = db
        self._channel = channel
        self._access = access
        # Brief, since who has access, and how long ago someone wrote, change without notice.
        self._households: TTLCache[int, Household] = TTLCache(1000, 1)
        self.active: TTLCache[int, bool] = TTLCache(1000, ACTIVE_SECONDS)  # Who wrote in private, the latest last.
        self.roster = Roster(db, self._households.clear)
        self.seats = Seats(db, self.roster)
        self.answers = Answers(channel, self.seats.note_answer, self._households.clear)

    async def confirm(self, user: int, *, insist: bool = False) -> None:
        await self.roster.load()
        needed = []
        guesses = []
        for pair in self.pairs_of(user):
            answer = self.answers.get(pair)
            if answer and answer.age < FRESH_SECONDS and not (insist and answer.in_outage):
                continue
            if self.was_in(pair) or (answer and answer.is_in):
                needed.append(pair)
            else:
                guesses.append(pair)
        guesses.sort(key=self._asked_at)
        for pair in guesses[:MOST_GUESSES]:
            if self.answers.get(pair):  # A join is announced, so an old no seldom changes and is not waited for.
                self.answers.start_asking(pair)
            else:
                needed.append(pair)
        await self.answers.ask(needed)

    def household_of(self, user: int) -> Household:
        household = self._households.get(user)
        if household is None:
            groups = _with_distinct_titles([self.group(pair.group) for pair in self.pairs_of(user) if self.is_in(pair)])
            housemates = {member.id: member for group in groups for member in group.members if member.id != user}
            household = Household({group.id: group for group in groups}, housemates)
            self._households[user] = household
        return household

    def is_unsure_of(self, user: int) -> bool:
        for pair in self.pairs_of(user):
            answer = self.answers.get(pair)
            if answer and answer.in_outage and self.was_in(pair) and not self.is_in(pair):
                return True
        return False

    def group(self, group: int) -> Group:
        stored = self.roster.groups.get(group)
        members = []
        for user, seat in self.roster.seats[group].items():
            if seat.is_taken and self._counts(Pair(group, user)):
                members.append(Member(user, _one_line(seat.name), seat.username))
        title = _one_line(stored.title) if stored else ""
        return Group(group, title or _("Group"), members, stored.home if stored else None)

    async def members_of(self, group: int) -> Sequence[Member]:
        await self.roster.load()
        users = dict.fromkeys([*self.roster.seats[group], *await self.roster.named_users()])
        pairs = [Pair(group, user) for user in users if self._counts(Pair(group, user))]
        stale = [pair for pair in pairs if self._asked_at(pair) < time.monotonic() - FRESH_SECONDS]
        await self.answers.ask(stale[:MOST_MEMBERS_ASKED])
        return self.group(group).members

    async def can_write_to(self, user: int) -> bool:
        return await self._channel.can_write_to(user)

    def trusts(self, user: int) -> bool:
        return self._access.trusts(user)

    def note_active(self, user: int) -> None:
        self.active[user] = True

    async def has_left(self, group: int, user: int) -> bool:
        """Whether a user who was seen to leave a group is still out. Its old buttons may still be on their phone."""
        seat = self.roster.seats[group].get(user)
        if not seat or not seat.left_in_sight:
            return False
        pair = Pair(group, user)
        await self.answers.ask([pair])
        return not self.is_in(pair)

    def pairs_of(self, user: int) -> list[Pair]:
        """The user with each group that would count if they were in it."""
        pairs = [Pair(group, user) for group, stored in self.roster.groups.items() if stored.has_bot]
        return [pair for pair in pairs if self._counts(pair)]

    def is_in(self, pair: Pair) -> bool:
        answer = self.answers.get(pair)
        if answer and answer.is_in is not None:
            return answer.is_in
        seat = self.roster.seats[pair.group].get(pair.user)
        return seat is not None and seat.seen_at > time.time() - SEEN_SECONDS

    def was_in(self, pair: Pair) -> bool:
        seat = self.roster.seats[pair.group].get(pair.user)
        return seat is not None and seat.is_taken

    def _counts(self, pair: Pair) -> bool:
        """Whether being in the group would give this user anything. When anyone is served, anyone can add them."""
        if not self._access.allows(pair.user):
            return False
        if not self._access.is_open:
            return True
        seat = self.roster.seats[pair.group].get(pair.user)
        return seat is not None and seat.addressed

    def _asked_at(self, pair: Pair) -> float:
        answer = self.answers.get(pair)
        return answer.at if answer else float("-inf")


def _with_distinct_titles(groups: Sequence[Group]) -> list[Group]:
    """Number the groups whose title could be taken for another space's."""
    counts = Counter([*WORDS_FOR_PRIVATE, *(group.title.casefold() for group in groups)])
    distinct = []
    for number, group in enumerate(groups, 1):
        if counts[group.title.casefold()] > 1:
            group = replace(group, title=f"{group.title} {number}")
        distinct.append(group)
    return distinct


def _one_line(name: str) -> str:
    return " ".join(name.split())[:LONGEST_NAME]
