"""How a subject offers its rows to `query_table`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from memory.store.database import Reader

from .context import Context
from .registry import Registered
from .spool import Content


@dataclass(frozen=True)
class OfferedTable:
    name: str  # As SQL has it.
    space: int
    columns: str  # Their names and types, for the model.
    writers: set[int]
    outside: bool
    load: Callable[[], Awaitable[Content]]  # A compressed SQLite database that has it as the table "0".


@dataclass(frozen=True)
class TableSource(Registered):
    """Create one at the top level of a subject's tools.py."""

    name: str
    tables: Callable[[Context, Reader], Awaitable[Sequence[OfferedTable]]]  # Those that a context sees.


async def offered_tables(ctx: Context, reader: Reader) -> list[OfferedTable]:
    found: list[OfferedTable] = []
    for source in ctx.services.registry.of(TableSource).values():
        found += await source.tables(ctx, reader)
    return found
