"""The SQL on the settings in a user's row."""

from collections.abc import Mapping
from dataclasses import dataclass

from memory.store.tables import users
from tools.kit.changes import Change
from tools.kit.context import User
from tools.kit.users import user_from


@dataclass(frozen=True)
class StoredSettings:
    """A user's settings as they are stored. One that they have not chosen is empty."""

    home_name: str
    timezone: str
    units: str
    user: User  # As this chat sees them, with the defaults filled in.


async def save(change: Change, columns: Mapping[str, object]) -> StoredSettings:
    ctx = change.ctx
    row = await change.update(users, ctx.user, **columns)
    return StoredSettings(
        home_name=row.home["name"] if row.home else "",
        timezone=row.timezone or "",
        units=row.units or "",
        user=user_from(row, ctx.user.zone, is_owner=ctx.user.is_owner, private=ctx.viewer.private),
    )
