"""What becomes of memories when something is done to all data."""

from collections.abc import AsyncIterator

from sqlalchemy import update

from memory.store.clock_repair import set_back_marks
from memory.store.database import Database, Transaction
from memory.store.scope import Viewer, visible
from memory.store.tables import memories
from tools.kit.stored_data import ExportedFile, StoredData, export_rows


class MemoryData(StoredData):
    name = "memories"
    tables = (memories,)
    erase_order = 1  # After a kill, Erase learns from them again what to look for.

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        """Without the bot's answers in groups, which can hold other members' words."""
        async for file in export_rows(db, memories, visible(memories, Viewer(user, user))):
            yield file

    async def after_undo(self, tx: Transaction, source: int) -> None:
        """Keep learning from bringing the fact back."""
        await tx.execute(
            update(memories).where(memories.c.unstudied, memories.c.source == source).values(unstudied=False)
        )

    async def repair_clock(self, db: Database, now: float) -> None:
        await set_back_marks(db, "learned:", now)


DATA = MemoryData()
