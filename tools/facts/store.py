"""Writing a fact with Undo, and what becomes of memories when something is done to all data."""

from collections.abc import AsyncIterator, Collection, Mapping

from memory.facts import Fact, FactPlan
from memory.hits import PASSAGE
from memory.learning import LAST_LESSON, skip_turn
from memory.store.clock_repair import set_back_marks
from memory.store.database import Database, Transaction
from memory.store.scope import Viewer, visible
from memory.store.tables import memories
from tools.kit.changes import Change
from tools.kit.stored_data import ExportedFile, StoredData, export_rows


async def apply_plan(change: Change, plan: FactPlan, at: float) -> Fact:
    """Make a plan's writes, and return the fact that now says it. `at` is when the replaced facts end."""
    kept = plan.repeated
    if plan.new_row:
        row = await change.insert(memories, **plan.new_row, outside=change.ctx.writes_outside_text)
        kept = Fact(row.id, row.text, row.author, row.speaker, row.at)
    for old in plan.ended:
        await change.update(memories, old, ended=at)
    assert kept  # Only a learned fact can be out of date.
    return kept


class MemoryData(StoredData):
    name = "memories"
    tables = (memories,)
    erase_order = 1  # After a kill, Erase learns from them again what to look for.

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        return [str(row[column]) for column in ("text", "label") if row.get(column)]

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        """Export the user's memories, without the bot's answers in groups, which can hold other members' words.

        A file's passages are left out too, since the export has the file.
        """
        own = visible(memories, Viewer(user, user)) & (memories.c.kind != PASSAGE)
        async for file in export_rows(db, memories, own):
            yield file

    async def after_undo(self, tx: Transaction, source: int, row_ids: Mapping[str, Collection[int]]) -> None:
        """Keep learning from bringing the fact back."""
        await skip_turn(tx, source)

    async def repair_clock(self, db: Database, now: float) -> None:
        await set_back_marks(db, LAST_LESSON, now)


DATA = MemoryData()
