"""What each chat has set: its persona, and where its conversation begins."""

from collections.abc import Mapping

from sqlalchemy import Executable, delete, select, update

from memory.store.clock_repair import set_back_column
from memory.store.database import Database, Transaction
from memory.store.erasing import run_in_batches
from memory.store.tables import chats
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.stored_data import StoredData, owned_by


async def begin_conversation(ctx: Context, since: float) -> None:
    """Leave the turns before this instant out of later prompts."""
    await ctx.db.execute(_upsert(ctx, since=since))


async def set_persona(change: Change, persona: str) -> str:
    """Store the chat's persona, and return it as it was stored."""
    ctx = change.ctx
    await change.tx.execute(_upsert(ctx))
    (before,) = await change.tx.rows(select(chats.c.id).where(ctx.sees(chats), chats.c.topic == ctx.chat.topic))
    # Its author is whoever wrote the words, so that they go when that user's data is erased.
    after = await change.update(chats, before, persona=persona, author=ctx.user.id)
    return str(after.persona)


def _upsert(ctx: Context, **values: float) -> Executable:
    return ctx.db.put(chats, {"scope": ctx.chat.id, "topic": ctx.chat.topic}, values, author=ctx.user.id)


class ChatData(StoredData):
    name = "chats"
    tables = (chats,)

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        return [str(row["persona"])]

    async def erase(self, db: Database, user: int) -> None:
        """Delete only the private chat's rows. A group's also say where its conversation begins."""
        await run_in_batches(db, delete(chats), chats.c.scope == user)

    async def finish_erase(self, tx: Transaction, user: int, card_id: int) -> None:
        await tx.execute(update(chats).where(owned_by(chats, user)).values(persona=""))

    async def repair_clock(self, db: Database, now: float) -> None:
        await set_back_column(db, chats.c.since, now)


DATA = ChatData()
