"""The line that tells the model the names of the lists, logs and files that a chat sees."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from cachetools import LRUCache
from sqlalchemy import Select, Table, bindparam, func, select

from memory.store.database import Database, Record
from memory.store.scope import grants
from tools.kit.context import Context
from tools.kit.names import NameSource
from tools.kit.tool import Tool

MOST_NAMES = 12  # of each source
MOST_BYTES = 240  # for the names of each source
LONGEST_NAME = 40
KEPT_ENDING = 10  # Of a name that is shortened, so that a file's suffix survives.
MOST_ROWS = 40  # of one table in one space
MOST_CACHED = 4000  # tables in spaces
BRACKETS = re.compile(r"[\[\]<>]")


@dataclass
class Cached:
    rows: Sequence[Record] | None = None  # Each has a name and an author. None while they are read.


class StoredNames:
    """Keeps each table's names by space, until that space's rows change."""

    def __init__(self, db: Database, sources: Iterable[NameSource]) -> None:
        self._db = db
        self._sources = list(sources)
        self._queries = {table: _names_query(table) for source in self._sources for table in source.tables}
        self._cache: LRUCache[tuple[Table, int], Cached] = LRUCache(MOST_CACHED)
        for table in self._queries:
            db.listen(table, partial(self._drop, table))

    async def line_for(self, ctx: Context) -> str:
        """The names that this chat sees now. Empty if there are none."""
        return names_line({source.name: await self._names_in(source, ctx) for source in self._sources})

    async def applicable(self, tools: Iterable[Tool], ctx: Context) -> list[Tool]:
        """These tools, without those that need a kind of thing of which the chat sees none."""
        return [tool for tool in tools if not tool.needs_stored or await self._has_any(tool.needs_stored, ctx)]

    async def _has_any(self, source_name: str, ctx: Context) -> bool:
        tables = [table for source in self._sources if source.name == source_name for table in source.tables]
        for table in tables:
            for space in _spaces_seen(table, ctx):
                if await self._rows(table, space):
                    return True
        return False

    async def _names_in(self, source: NameSource, ctx: Context) -> list[tuple[str, str]]:
        """A source's names, each with its group's title. Spaces take turns, so that a full one hides no other."""
        by_table_and_space = []
        for table in source.tables:
            for space in _spaces_seen(table, ctx):
                rows = [row for row in await self._rows(table, space) if not ctx.distrusts([row.author])]
                by_table_and_space.append([(source.standard_name(row.name), ctx.title_of(space)) for row in rows])
        in_turns = (name for names in zip_longest(*by_table_and_space) for name in names if name)
        return list(dict.fromkeys(in_turns))

    async def _rows(self, table: Table, space: int) -> Sequence[Record]:
        # The entry is made first, so that a change during the query drops it.
        cached = self._cache.setdefault((table, space), Cached())
        if cached.rows is None:
            cached.rows = await self._db.rows(self._queries[table], {"space": space})
        return cached.rows

    def _drop(self, table: Table, before: Record | None, after: Record | None) -> None:
        if not before and not after:
            self._cache.clear()
        for row in filter(None, (before, after)):
            self._cache.pop((table, row.scope), None)


def names_line(names_by_source: dict[str, list[tuple[str, str]]]) -> str:
    """Such as: Existing lists: "shopping", "camping" in "Family"; logs: "weight"."""
    parts = [f"{source}: {_listed(names)}" for source, names in names_by_source.items() if names]
    if not parts:
        return ""
    return f"Existing {'; '.join(parts)}"


def _spaces_seen(table: Table, ctx: Context) -> list[int]:
    return [grant.value for grant in grants(table, ctx.viewer) if grant.column == "scope"]


def _names_query(table: Table) -> Select[str, int]:
    """One space's names, the one that was last added to first."""
    query = select(table.c.name, table.c.author).where(table.c.scope == bindparam("space"))
    if "outside" in table.c:
        query = query.where(table.c.outside.is_not(True))
    return query.group_by(table.c.name, table.c.author).order_by(func.max(table.c.id).desc()).limit(MOST_ROWS)


def _listed(names: Sequence[tuple[str, str]]) -> str:
    shown: list[str] = []
    for name, title in names[:MOST_NAMES]:
        entry = f"{_quoted(name)} in {_quoted(title)}" if title else _quoted(name)
        if len(", ".join([*shown, entry]).encode()) <= MOST_BYTES:
            shown.append(entry)
    if len(shown) < len(names):
        shown.append("…")
    return ", ".join(shown)


def _quoted(name: str) -> str:
    """A short JSON string, in which nothing can end the app's note, begin a line or open a tag."""
    name = "".join(character if character.isprintable() else " " for character in name)
    if len(name) > LONGEST_NAME:
        name = f"{name[: LONGEST_NAME - KEPT_ENDING - 1]}…{name[-KEPT_ENDING:]}"
    return BRACKETS.sub(lambda bracket: f"\\u{ord(bracket[0]):04x}", json.dumps(name, ensure_ascii=False))
