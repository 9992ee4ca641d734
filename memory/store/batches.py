"""Going through many rows a few at a time, so that no chat waits for all of them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import ColumnElement, FromClause, Select, Text, cast, func, select, true
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from .database import Database, Reader, Record

Item = TypeVar("Item")

BATCH = 200
PAGE = 500


def batches(items: Sequence[Item], size: int = BATCH) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def among(table: FromClause, ids: Iterable[int]) -> ColumnElement[bool]:
    """The condition for the rows with these ids.

    They go as one value, since each length of a plain IN list is a statement of its own, which the driver keeps.
    """
    return table.c.id.bool_op("IN")(_IdList(",".join(map(str, ids))))


class _IdList(FunctionElement[int]):
    """A subquery that gives the numbers in a string, where commas part them."""

    inherit_cache = True


@compiles(_IdList)
def _compile_id_list(ids: _IdList, compiler: SQLCompiler, **options: Any) -> str:
    listed = compiler.process(ids.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"(SELECT value FROM json_each('[' || {listed} || ']'))"
    return f"(SELECT unnest(CAST(string_to_array({listed}, ',') AS bigint[])))"


def among_where(table: FromClause, ids: Iterable[int], condition: ColumnElement[bool]) -> ColumnElement[bool]:
    # As "IS true", the condition does not tempt SQLite to go through the whole space in place of the ids.
    return among(table, ids) & condition.self_group().is_(True)


async def pages(db: Reader, query: Select[*tuple[Any, ...]], size: int = PAGE) -> AsyncIterator[Sequence[Record]]:
    """Read a query's rows a page at a time, in the order of their ids, which it must select.

    The ids are listed first. With ORDER BY and LIMIT, each page would sort all the rows that are left.
    """
    key = query.selected_columns.id
    listing = query.with_only_columns(func.aggregate_strings(cast(key, Text), " "), maintain_column_froms=True)
    unfiltered = select(*query.selected_columns).select_from(*query.get_final_froms()).order_by(key)
    condition = true() if query.whereclause is None else query.whereclause
    last = 0
    while listed := await db.value(listing.where(key > last)):
        ids = np.sort(np.fromstring(listed, np.int64, sep=" "))
        last = int(ids[-1])
        for start in range(0, len(ids), size):
            page = await db.rows(
                unfiltered.where(among_where(key.table, ids[start : start + size].tolist(), condition))
            )
            if page:
                yield page


async def sift(db: Database, query: Select[*tuple[Any, ...]], wanted: Callable[[Record], object]) -> list[Record]:
    """Read the rows that pass a test, which runs off the event loop."""
    passed: list[Record] = []
    async for page in pages(db, query):
        await asyncio.to_thread(passed.extend, filter(wanted, page))
    return passed
