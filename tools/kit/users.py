"""A stored user as tools see them, and what Erase and export do with that row."""

from collections.abc import AsyncIterator, Mapping
from zoneinfo import ZoneInfo

from sqlalchemy import delete, select, update

from memory.store.database import Database, Reader, Record, Transaction
from memory.store.tables import users

from .context import User
from .stored_data import ExportedFile, StoredData, export_small_table
from .times import in_united_states


async def load_user(
    db: Reader, user: int, default_zone: ZoneInfo | None, *, private: bool, is_owner: bool = False
) -> User:
    """Load a user. One who has never written has the defaults."""
    row = await db.row(select(users).where(users.c.id == user))
    if not row:
        return User(user, zone=default_zone)
    return user_from(row, default_zone, is_owner=is_owner, private=private)


def user_from(row: Record, default_zone: ZoneInfo | None, *, is_owner: bool, private: bool) -> User:
    """Build a user from their row. Their home and their accounts are left out unless the chat is `private`."""
    zone = ZoneInfo(row.timezone) if row.timezone else default_zone
    local_units = "imperial" if in_united_states(zone) else "metric"
    return User(
        id=row.id,
        name=row.name,
        is_owner=is_owner,
        language=row.language or row.app_language or "en",
        zone=zone,
        units=row.units or local_units,
        home=row.home if private else None,
        speak=row.speak,
        learn=row.learn,
        share_busy=bool(row.share_busy),
        accounts=frozenset(row.accounts if private and row.accounts else ()),
    )


async def note_account(tx: Transaction, user: int, kind: str, *, is_connected: bool) -> None:
    """Note whether a user has an account of this kind, which decides on the tools with `needs_account`."""
    stored = await tx.value(select(users.c.accounts).where(users.c.id == user).with_for_update())
    kinds = [other for other in stored or () if other != kind]
    if is_connected:
        kinds.append(kind)
    await tx.execute(update(users).where(users.c.id == user).values(accounts=kinds or None))


class UserData(StoredData):
    name = "users"
    tables = (users,)

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        words = super().words_in(row)
        home = row.get("home")
        if isinstance(home, dict):
            words.append(home["name"])
        return words

    async def erase(self, db: Database, user: int) -> None:
        """Leave the row for the last step, so that a rerun after a kill still speaks the user's language."""

    async def finish_erase(self, tx: Transaction, user: int, card_id: int) -> None:
        """Keep only the role, so that Erase neither locks anyone out nor lets them back in."""
        role = await tx.value(delete(users).where(users.c.id == user).returning(users.c.role))
        await tx.insert(users, id=user, role=role)

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        yield await export_small_table(db, users, users.c.id == user)


DATA = UserData()
