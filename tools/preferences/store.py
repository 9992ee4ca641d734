"""The SQL on the settings in a user's row, and on a group's home."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypedDict

from sqlalchemy import select

from memory.store.tables import groups, users
from tools.kit.changes import LEFT_GROUP, Change
from tools.kit.context import User
from tools.kit.errors import ToolError
from tools.kit.groups import Home
from tools.kit.users import user_from


class UsualSettings(TypedDict):
    """The `trip` column."""

    timezone: str | None
    home: Home | None


@dataclass(frozen=True)
class StoredSettings:
    """A user's settings as they are stored. One that they have not chosen is empty."""

    home_name: str
    user: User  # As this chat sees them, with the defaults filled in.


async def save(change: Change, columns: Mapping[str, object]) -> StoredSettings:
    ctx = change.ctx
    row = await change.update(users, ctx.user, **columns)
    return StoredSettings(
        home_name=row.home["name"] if row.home else "",
        user=user_from(row, ctx.services.default_zone, is_owner=ctx.user.is_owner, private=ctx.viewer.private),
    )


async def trip_of(change: Change) -> UsualSettings | None:
    """What the user goes back to, if they are away."""
    trip: UsualSettings | None = await change.tx.value(select(users.c.trip).where(users.c.id == change.ctx.user.id))
    return trip


async def settings_before_trip(change: Change) -> UsualSettings:
    (row,) = await change.tx.rows(select(*users.c["trip", "timezone", "home"]).where(users.c.id == change.ctx.user.id))
    return row.trip or UsualSettings(timezone=row.timezone, home=row.home)


async def save_groups_home(change: Change, home: Home) -> str:
    """Store the home of the group to which the change writes, and return its name as it was stored."""
    group = await change.tx.row(select(groups.c.id).where(change.ctx.keeps(groups)))
    if not group:
        raise ToolError(LEFT_GROUP)
    row = await change.update(groups, group, home=home, author=change.ctx.user.id)
    return str(row.home["name"])
