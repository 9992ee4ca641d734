"""Who may use the bot."""

import secrets
import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, insert, or_, select, update

from memory.store.database import Database, Transaction
from memory.store.moving import move_scope
from memory.store.tables import invitations, users
from tools.kit.stored_data import StoredData

from .config import Settings
from .messages import Incoming

LOCAL_USER = 2**53  # Whoever is at the terminal before there is an owner. No Telegram id is this large.
INVITATION_DAYS = 7


class Access:
    def __init__(self, db: Database, settings: Settings, stored_data: Sequence[StoredData] = ()) -> None:
        self._stored_data = stored_data
        self._db, self._settings = db, settings
        self._roles: dict[int, str] = {}

    @property
    def owner(self) -> int:
        claimed = (user for user, role in self._roles.items() if role == "owner")
        return self._settings.owner_id or next(claimed, LOCAL_USER)

    def trusts(self, user: int) -> bool:
        """Whether the owner let this very person in."""
        if user == self.owner or self._roles.get(user) == "member":
            return True
        return user in self._settings.allowed_user_ids and not self.has_removed(user)

    def allows(self, user: int) -> bool:
        return self.trusts(user) or (self._settings.access == "open" and not self.has_removed(user))

    async def may_send(self, incoming: Incoming) -> bool:
        """Someone who has lost their access can still fetch or erase their data."""
        if self.allows(incoming.user):
            return True
        asks_for_data = incoming.kind == "command" and incoming.command in ("export", "erase")
        decides = incoming.kind == "tap" and incoming.text.startswith(("erase:", "decline:"))
        if incoming.chat.id != incoming.user or not (asks_for_data or decides):
            return False
        return bool(await self._db.row(select(users.c.id).where(users.c.id == incoming.user)))

    def has_removed(self, user: int) -> bool:
        return self._roles.get(user) == "removed"

    async def load(self) -> None:
        async with self._db.transaction() as tx:
            await self._settle(tx)

    async def claim_code(self) -> str:
        """The code that makes its first user the owner. It stays the same from start to start until it is used."""
        code = await self._db.value(select(invitations.c.code).where(invitations.c.role == "owner"))
        if not code:
            code = secrets.token_urlsafe(18)
            await self._db.execute(insert(invitations).values(code=code, role="owner"))
        return str(code)

    async def invite(self, tx: Transaction) -> str:
        code = secrets.token_urlsafe(18)
        await tx.insert(invitations, code=code, role="member", expires=time.time() + INVITATION_DAYS * 86400)
        return code

    async def redeem(self, user: int, code: str) -> None:
        usable = (invitations.c.role == "member") & (invitations.c.expires > time.time())
        if self.owner == LOCAL_USER:
            usable |= invitations.c.role == "owner"
        if not await self._db.row(select(invitations).where(invitations.c.code == code, usable)):
            return
        async with self._db.transaction() as tx:
            if role := await tx.value(
                delete(invitations).where(invitations.c.code == code).returning(invitations.c.role)
            ):
                await self.set_role(tx, user, role)

    async def set_role(self, tx: Transaction, user: int, role: str) -> None:
        await tx.execute(self._db.put(users, {"id": user}, {"role": role}))
        await self._settle(tx)

    async def _settle(self, tx: Transaction) -> None:
        """Bring the rest of the database in line with the roles and the settings."""
        coming = Access(self._db, self._settings)
        coming._roles = dict((await tx.execute(select(users.c.id, users.c.role).where(users.c.role != ""))).all())
        if coming.owner != LOCAL_USER and await tx.row(select(users).where(users.c.id == LOCAL_USER)):
            await _adopt_local_user(tx, coming.owner)
        for data in self._stored_data:
            await data.follow_access(tx, coming._has_access)
        tx.after(lambda: setattr(self, "_roles", coming._roles))

    def _has_access(self, user_id: ColumnElement[int]) -> ColumnElement[bool]:
        named = {self.owner, *self._settings.allowed_user_ids, *self._roles}
        trusted = user_id.in_([user for user in named if self.trusts(user)])
        if self._settings.access == "open":
            return or_(trusted, user_id.not_in([user for user in named if self.has_removed(user)]))
        return trusted


async def _adopt_local_user(tx: Transaction, owner: int) -> None:
    """What was said and set in the terminal before the bot was claimed becomes the owner's."""
    local = (await tx.execute(delete(users).where(users.c.id == LOCAL_USER).returning(users))).one()
    await tx.execute(tx.db.put(users, {"id": owner}, {}))
    for name in ("language", "timezone", "units", "home"):
        unset = update(users).where(users.c.id == owner, users.c[name].is_(None))
        await tx.execute(unset.values({name: getattr(local, name)}))
    await move_scope(tx, LOCAL_USER, owner)
