"""A stored user as tools see them."""

from zoneinfo import ZoneInfo

from sqlalchemy import select

from memory.store.database import Reader, Record
from memory.store.tables import users

from .context import User
from .times import in_united_states


async def load_user(
    db: Reader, user: int, default_zone: ZoneInfo | None, *, private: bool, is_owner: bool = False
) -> User:
    row = await db.row(select(users).where(users.c.id == user))
    return user_from(row, default_zone, is_owner=is_owner, private=private) if row else User(user, zone=default_zone)


def user_from(row: Record, default_zone: ZoneInfo | None, *, is_owner: bool, private: bool) -> User:
    zone = ZoneInfo(row.timezone) if row.timezone else default_zone
    return User(
        id=row.id,
        name=row.name,
        is_owner=is_owner,
        language=row.language or row.app_language or "en",
        zone=zone,
        units=row.units or ("imperial" if in_united_states(zone) else "metric"),
        home=row.home if private else None,
        speak=row.speak,
        learn=row.learn,
        question=row.question,
    )
