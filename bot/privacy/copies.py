"""Asking the owner of every table for its copies of what is being forgotten or erased."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memory.store.database import Database, Record
from memory.sweep import Removal, Sweep, echoing_answers, removal_of_memories
from tools.kit.stored_data import StoredData


async def find_copies(
    db: Database, owners: Iterable[StoredData], sweep: Sweep, memories: Sequence[Record] = ()
) -> list[Removal]:
    """What has to go, in order: these memories, their exchanges, and whatever else gives the secret away."""
    going = [*memories, *await echoing_answers(db, sweep)]
    sweep = replace(sweep, sources={row.source for row in going if row.source})
    removals = []
    for owner in owners:
        removals += await owner.copies(db, sweep)
    # The memories go last, since a rerun after a kill finds their exchanges through them.
    removals.append(removal_of_memories(going))
    return removals
