"""The SQL on mailboxes. No write goes through `Change`, whose Undo record would hold the password."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field

from sqlalchemy import delete, select, update

from memory.store.database import Reader, Record, Transaction
from memory.store.tables.subjects.mail import mailboxes
from tools.kit.context import Context
from tools.kit.stored_data import StoredData
from tools.kit.users import note_account

from .arrivals import Cursor
from .servers import Server
from .troubles import Trouble

MAIL = "mail"  # The kind of account.


@dataclass(frozen=True)
class Mailbox:
    id: int
    user: int
    server: Server
    may_be_private: bool
    username: str
    sealed_password: str = field(repr=False)
    cursor: Cursor
    trouble: Trouble | None
    trouble_at: float
    told: bool

    @property
    def name(self) -> str:
        return self.username if "@" in self.username else f"{self.username} ({self.server.host})"


class MailboxData(StoredData):
    name = "mailboxes"
    tables = (mailboxes,)
    erase_order = -1


DATA = MailboxData()


async def mailboxes_of(ctx: Context, reader: Reader) -> list[Mailbox]:
    rows = await reader.rows(select(mailboxes).where(ctx.sees(mailboxes)).order_by(mailboxes.c.id))
    return [_mailbox(row) for row in rows]


async def mailboxes_of_users(reader: Reader, users: Collection[int]) -> list[Mailbox]:
    return [_mailbox(row) for row in await reader.rows(select(mailboxes).where(mailboxes.c.scope.in_(users)))]


async def lock_if_unchanged(tx: Transaction, mailbox: Mailbox) -> Mailbox | None:
    """The mailbox as it is now. None if it has been disconnected, or connected again, since it was read."""
    query = select(mailboxes).filter_by(id=mailbox.id, password=mailbox.sealed_password)
    row = await tx.row(query.with_for_update())
    return _mailbox(row) if row else None


async def add(
    tx: Transaction, user: int, server: Server, username: str, sealed: str, cursor: Cursor, *, may_be_private: bool
) -> Mailbox:
    login = {"username": username, "password": sealed, "may_be_private": may_be_private}
    row = await tx.insert(mailboxes, scope=user, author=user, cursor=asdict(cursor), **asdict(server), **login)
    await note_account(tx, user, MAIL, is_connected=True)
    return _mailbox(row)


async def mend(
    tx: Transaction, mailbox: Mailbox, server: Server, username: str, sealed: str, *, may_be_private: bool
) -> None:
    """Replace the password. The cursor stays, so that what came meanwhile still rings."""
    await _update(tx, mailbox, **asdict(server), username=username, password=sealed, may_be_private=may_be_private)
    await save_trouble(tx, mailbox, None, None, told=False)


async def remove(tx: Transaction, mailbox: Mailbox, *, is_last: bool) -> None:
    await tx.execute(delete(mailboxes).where(mailboxes.c.id == mailbox.id))
    await note_account(tx, mailbox.user, MAIL, is_connected=not is_last)


async def save_cursor(tx: Transaction, mailbox: Mailbox, cursor: Cursor) -> None:
    await _update(tx, mailbox, cursor=asdict(cursor))


async def save_trouble(
    tx: Transaction, mailbox: Mailbox, trouble: Trouble | None, at: float | None, *, told: bool
) -> None:
    await _update(tx, mailbox, trouble=trouble, trouble_at=at, told=told)


async def _update(tx: Transaction, mailbox: Mailbox, **values: object) -> None:
    await tx.execute(update(mailboxes).where(mailboxes.c.id == mailbox.id).values(values))


def _mailbox(row: Record) -> Mailbox:
    return Mailbox(
        id=row.id,
        user=row.scope,
        server=Server(row.host, row.port, row.implicit_tls),
        may_be_private=row.may_be_private,
        username=row.username,
        sealed_password=row.password,
        cursor=Cursor(**row.cursor),
        trouble=Trouble(row.trouble) if row.trouble else None,
        trouble_at=row.trouble_at or 0,
        told=row.told,
    )
