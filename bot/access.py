"""Who may use the bot."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, insert, or_, select, update

from memory.store.database import Database, Transaction
from memory.store.moving import move_scope
from memory.store.tables import invitations, users
from tools.kit.approvals import ConfirmErase, Decline
from tools.kit.buttons import action_of
from tools.kit.stored_data import StoredData

from .config import Settings
from .messages import Incoming

LOCAL_USER = 2**53  # Whoever is at the terminal before there is an owner. No Telegram id is this large.
INVITATION_DAYS = 7

# Roles, as they are stored.
OWNER = "owner"
MEMBER = "member"
REMOVED = "removed"

# What someone who has lost their access can still use.
OWN_DATA_COMMANDS = ("export", "erase")
OWN_DATA_BUTTONS = (ConfirmErase.action, Decline.action)


@dataclass(frozen=True)
class Roles:
    """Who has access, going by the settings and one reading of the stored roles."""

    settings: Settings
    by_user: Mapping[int, str]

    @property
    def owner(self) -> int:
        if self.settings.owner_id:
            return self.settings.owner_id
        claimed = (user for user, role in self.by_user.items() if role == OWNER)
        return next(claimed, LOCAL_USER)

    def has_removed(self, user: int) -> bool:
        return self.by_user.get(user) == REMOVED

    def trusts(self, user: int) -> bool:
        """Whether the owner let this very person in."""
        if user == self.owner or self.by_user.get(user) == MEMBER:
            return True
        return user in self.settings.allowed_user_ids and not self.has_removed(user)

    def allows(self, user: int) -> bool:
        """Whether this person may use the bot, by name or because it is open to all."""
        if self.trusts(user):
            return True
        return self.settings.access == "open" and not self.has_removed(user)

    def allows_in_sql(self, user_id: ColumnElement[int]) -> ColumnElement[bool]:
        """`allows`, as a condition on a column of user ids."""
        named = {self.owner, *self.settings.allowed_user_ids, *self.by_user}
        is_trusted = user_id.in_([user for user in named if self.trusts(user)])
        if self.settings.access != "open":
            return is_trusted
        removed = [user for user in named if self.has_removed(user)]
        return or_(is_trusted, user_id.not_in(removed))


class Access:
    """Keeps the roles and the invitations, and answers from the roles that were last committed."""

    def __init__(self, db: Database, settings: Settings, stored_data: Sequence[StoredData] = ()) -> None:
        self._db = db
        self._settings = settings
        self._stored_data = stored_data
        self._roles = Roles(settings, {})

    @property
    def owner(self) -> int:
        return self._roles.owner

    @property
    def is_open(self) -> bool:
        return self._settings.access == "open"

    def trusts(self, user: int) -> bool:
        return self._roles.trusts(user)

    def allows(self, user: int) -> bool:
        return self._roles.allows(user)

    def has_removed(self, user: int) -> bool:
        return self._roles.has_removed(user)

    async def may_send(self, incoming: Incoming) -> bool:
        """Whether this message is served. Someone who has lost their access can still fetch or erase their data."""
        if self.allows(incoming.user):
            return True
        if incoming.chat.id != incoming.user or not _is_about_own_data(incoming):
            return False
        return bool(await self._db.row(select(users.c.id).where(users.c.id == incoming.user)))

    async def load(self) -> None:
        async with self._db.transaction() as tx:
            await self._apply_roles(tx)

    async def claim_code(self) -> str:
        """The code that makes its first user the owner. It stays the same from start to start until it is used."""
        code = await self._db.value(select(invitations.c.code).where(invitations.c.role == OWNER))
        if not code:
            code = secrets.token_urlsafe(18)
            await self._db.execute(insert(invitations).values(code=code, role=OWNER))
        return str(code)

    async def invite(self, tx: Transaction) -> str:
        """Store an invitation for one member, and return its code."""
        code = secrets.token_urlsafe(18)
        await tx.insert(invitations, code=code, role=MEMBER, expires=time.time() + INVITATION_DAYS * 86400)
        return code

    async def redeem(self, user: int, code: str) -> None:
        """Spend an invitation and give the user its role. A code that is not valid does nothing."""
        usable = (invitations.c.role == MEMBER) & (invitations.c.expires > time.time())
        if self.owner == LOCAL_USER:
            usable |= invitations.c.role == OWNER
        if not await self._db.row(select(invitations).where(invitations.c.code == code, usable)):
            return
        async with self._db.transaction() as tx:
            role = await tx.value(delete(invitations).where(invitations.c.code == code).returning(invitations.c.role))
            if role:
                await self.set_role(tx, user, role)

    async def set_role(self, tx: Transaction, user: int, role: str) -> None:
        await tx.execute(self._db.put(users, {"id": user}, {"role": role}))
        await self._apply_roles(tx)

    async def _apply_roles(self, tx: Transaction) -> None:
        """Read the roles, bring the rest of the database in line with them, and go by them once that is committed."""
        stored = await tx.execute(select(users.c.id, users.c.role).where(users.c.role != ""))
        roles = Roles(self._settings, {row.id: row.role for row in stored})
        if roles.owner != LOCAL_USER and await tx.row(select(users).where(users.c.id == LOCAL_USER)):
            await _adopt_local_user(tx, roles.owner)
        for data in self._stored_data:
            await data.follow_access(tx, roles.allows_in_sql)

        def use_roles() -> None:
            self._roles = roles

        tx.after(use_roles)


def _is_about_own_data(incoming: Incoming) -> bool:
    if incoming.kind == "command":
        return incoming.command in OWN_DATA_COMMANDS
    return incoming.kind == "tap" and action_of(incoming.text) in OWN_DATA_BUTTONS


async def _adopt_local_user(tx: Transaction, owner: int) -> None:
    """Give the owner what was said and set in the terminal before the bot was claimed."""
    deleted = await tx.execute(delete(users).where(users.c.id == LOCAL_USER).returning(users))
    local = deleted.one()
    await tx.execute(tx.db.put(users, {"id": owner}, {}))
    for name in ("language", "timezone", "units", "home", "accounts"):
        unset = update(users).where(users.c.id == owner, users.c[name].is_(None))
        await tx.execute(unset.values({name: getattr(local, name)}))
    await move_scope(tx, LOCAL_USER, owner)
