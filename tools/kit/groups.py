"""Groups and their members, as tools see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypedDict

from memory.store.scope import Viewer


class Home(TypedDict):
    """Where a user or a group lives, as it is stored."""

    name: str
    latitude: float
    longitude: float
    timezone: str | None


@dataclass(frozen=True)
class Member:
    id: int
    name: str
    username: str = ""  # Without its @.


@dataclass(frozen=True)
class Group:
    id: int
    title: str
    members: Sequence[Member] = ()  # Those who use the bot, as last known.
    home: Home | None = None


@dataclass(frozen=True)
class Household:
    """The groups that one user is in, each under a title that no other of them has, and their other members."""

    groups: Mapping[int, Group] = field(default_factory=dict)
    housemates: Mapping[int, Member] = field(default_factory=dict)

    @property
    def titles(self) -> dict[int, str]:
        return {group.id: group.title for group in self.groups.values()}

    def viewer(self, user: int, chat: int) -> Viewer:
        return Viewer(user, chat, frozenset(self.groups), frozenset(self.housemates))


class Membership(Protocol):
    """Who is in which group. What needs no waiting goes by the last `confirm`."""

    async def confirm(self, user: int, *, insist: bool = False) -> None:
        """Ask the channel whatever is more than a minute old. With `insist`, also what an outage left open."""

    def household_of(self, user: int) -> Household: ...

    def is_unsure_of(self, user: int) -> bool:
        """Whether an outage hides a group that the user was in."""

    def group(self, group: int) -> Group: ...

    async def members_of(self, group: int) -> Sequence[Member]:
        """Ask the channel who of the bot's users is in a group now."""

    async def can_write_to(self, user: int) -> bool:
        """Whether the user has a private chat with the bot, and has not blocked it. True if that is not known."""

    def trusts(self, user: int) -> bool:
        """Whether the owner let this very person in."""


def share_a_group(membership: Membership, one: int, other: int) -> bool:
    return bool(membership.household_of(one).groups.keys() & membership.household_of(other).groups.keys())


class NoGroups:
    """The membership for work that is done for nobody in particular, such as fetching a watched price."""

    async def confirm(self, user: int, *, insist: bool = False) -> None:
        return None

    def household_of(self, user: int) -> Household:
        return Household()

    def is_unsure_of(self, user: int) -> bool:
        return False

    def group(self, group: int) -> Group:
        return Group(group, "")

    async def members_of(self, group: int) -> Sequence[Member]:
        return ()

    async def can_write_to(self, user: int) -> bool:
        return False

    def trusts(self, user: int) -> bool:
        return False
