"""Keeping track of the latest message in each chat that shows something, so that it can follow changes."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, select, update

from memory.store.database import Database, Reader, Record, Transaction
from memory.store.tables import outbox, panels

from .changes import digest_of
from .language import language
from .messages import Chat, Outgoing
from .stored_data import BookkeepingData

FOLLOWED_SECONDS = 30 * 86400
SENT = select(panels).where(panels.c.message.is_not(None))


@dataclass(frozen=True)
class ShownPanel:
    id: int
    chat: Chat
    author: int
    space: int
    name: str
    start: int
    digest: str
    language: str
    message: int


async def note_queued(tx: Transaction, chat: Chat, author: int, message: Outgoing, outbox_row: int) -> None:
    """Make a message that has just been queued its chat's latest panel of what it shows."""
    panel = message.panel
    assert panel
    replaced = (panels.c.topic == chat.topic) & _showing(panel.subject, panel.space, [panel.name])
    if message.edit:
        replaced |= panels.c.message == message.edit
    await tx.execute(delete(panels).where(panels.c.scope == chat.id, replaced))
    await tx.insert(
        panels,
        scope=chat.id,
        topic=chat.topic,
        author=author,
        **panel._asdict(),
        language=language.get(),
        at=time.time(),
        message=message.edit,
        queued_as=outbox_row,
    )


async def note_sent(tx: Transaction, chat: Chat, outbox_row: int, message_id: int | None) -> None:
    this_one = (panels.c.scope == chat.id) & (panels.c.queued_as == outbox_row)
    for row in await tx.rows(update(panels).where(this_one).values(message=message_id).returning(panels)):
        tx.changed(panels, row, row)


async def note_overwritten(tx: Transaction, chat: Chat, message_id: int) -> None:
    """Have a message drawn again if it is a panel, since an edit has put its old buttons back."""
    statement = update(panels).where(panels.c.scope == chat.id, panels.c.message == message_id).values(digest="")
    for row in await tx.rows(statement.returning(panels)):
        tx.changed(panels, row, row)


async def note_redrawn(tx: Transaction, panel: ShownPanel, digest: str) -> bool:
    """Store how a panel now looks. False if another has taken its place meanwhile."""
    result = await tx.execute(update(panels).where(panels.c.id == panel.id).values(digest=digest))
    return bool(result.rowcount)


async def shown_panels(db: Database, subject: str, spaces: Collection[int] | None) -> list[ShownPanel]:
    """A subject's panels that follow these spaces, or with None any space."""
    query = SENT.where(panels.c.subject == subject, panels.c.at > time.time() - FOLLOWED_SECONDS)
    if spaces is not None:
        query = query.where(panels.c.space.in_(spaces))
    return [_shown_panel(row) for row in await db.rows(query)]


async def messages_of(reader: Reader, subject: str, space: int, names: Collection[str]) -> list[ShownPanel]:
    return [_shown_panel(row) for row in await reader.rows(SENT.where(_showing(subject, space, names)))]


async def name_of_message(reader: Reader, subject: str, chat: Chat, message_id: int) -> str | None:
    """The name of what a message shows, if it is one of this subject's."""
    name: str | None = await reader.value(
        select(panels.c.name).filter_by(subject=subject, scope=chat.id, message=message_id)
    )
    return name


async def is_unsent(reader: Reader, subject: str, space: int, name: str) -> bool:
    """Whether the latest message that shows this is still in the outbox."""
    queued = select(panels.c.queued_as).where(_showing(subject, space, [name]))
    return bool(await reader.row(select(outbox.c.id).where(outbox.c.id.in_(queued))))


def on_change(db: Database, subject: str, callback: Callable[[int | None], None]) -> None:
    """Call back with the space of each of a subject's panels that is shown, or with None if it may be any."""

    def tell(_before: Record | None, after: Record | None) -> None:
        if not after:
            callback(None)
        elif after.subject == subject:
            callback(after.space)

    db.listen(panels, tell)


def look_of(message: Outgoing) -> str:
    """A digest of a message's words and buttons."""
    buttons = [[button.label, button.action] for row in message.buttons for button in row]
    return digest_of({"text": message.text, "buttons": buttons})


def _showing(subject: str, space: int, names: Collection[str]) -> ColumnElement[bool]:
    return (panels.c.subject == subject) & (panels.c.space == space) & panels.c.name.in_(names)


def _shown_panel(row: Record) -> ShownPanel:
    chat = Chat(row.scope, row.topic)
    return ShownPanel(row.id, chat, row.author, row.space, row.name, row.start, row.digest, row.language, row.message)


class PanelData(BookkeepingData):
    name = "panels"
    tables = (panels,)

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        """Stop following the old chat's messages, whose ids name others in the new one."""
        await tx.execute(delete(panels).where(panels.c.scope == old))

    async def after_leaving(self, tx: Transaction, user: int, group: int) -> list[str]:
        await tx.execute(delete(panels).where(panels.c.scope == user, panels.c.space == group))
        return []


DATA = PanelData()
