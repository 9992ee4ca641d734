"""The SQL on logs."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Integer, cast, delete, func, select, tuple_, update

from memory.store.database import Database, Reader, Record
from memory.store.tables.subjects.logs import log_entries
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.names import NameSource
from tools.kit.rewording import Rewording, noted, reversed_text, rewriters_of, take_back, writers_of
from tools.kit.stored_data import StoredData

READ_PAGE = 2000
REWORDED = select(log_entries).where(log_entries.c.rewordings.is_not(None))


@dataclass(frozen=True)
class LogEntry:
    id: int
    space: int
    author: int
    log: str
    at: float
    value: float | None
    unit: str
    note: str
    speaker: str
    outside: bool
    rewordings: list[list[int | str]] | None

    @property
    def writers(self) -> set[int]:
        return writers_of(self)


@dataclass
class Log:
    """One space's log of one name. It exists for as long as it has entries."""

    space: int
    name: str
    count: int = 0
    last_id: int = 0
    writers: set[int] = field(default_factory=set)
    outside: bool = False


class LogData(StoredData):
    name = "logs"
    tables = (log_entries,)

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        return [str(row["name"]), str(row["note"])]

    def writers_of(self, row: Mapping[str, object]) -> set[object]:
        return super().writers_of(row) | rewriters_of(row)

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        """Give other members' entries the notes that they had before this user corrected them."""
        async with db.transaction() as tx:
            for row in await tx.rows(REWORDED):
                theirs, remaining = take_back(row, user)
                restored = {"note": reversed_text(theirs, "note", row.note), "rewordings": remaining or None}
                await tx.execute(update(log_entries).where(log_entries.c.id == row.id).values(restored))


DATA = LogData()
NAMES = NameSource("logs", (log_entries,))


async def logs_of(ctx: Context, reader: Reader) -> list[Log]:
    """The logs that this chat sees, its own first."""
    grouping = log_entries.c["scope", "name", "author"]
    is_outside = func.max(cast(log_entries.c.outside, Integer))
    query = select(*grouping, func.count(), func.max(log_entries.c.id), is_outside).where(ctx.sees(log_entries))
    found: dict[tuple[int, str], Log] = {}
    for space, name, author, count, last_id, outside in await reader.rows(query.group_by(*grouping)):
        log = found.setdefault((space, name), Log(space, name))
        log.count += count
        log.last_id = max(log.last_id, last_id)
        log.writers.add(author)
        log.outside |= bool(outside)
    return sorted(found.values(), key=lambda log: (log.space != ctx.chat.id, log.space, log.name))


async def find_entry(ctx: Context, reader: Reader, entry_id: int) -> LogEntry | None:
    if not 0 < entry_id < 2**63:
        return None
    row = await reader.row(select(log_entries).where(ctx.sees(log_entries), log_entries.c.id == entry_id))
    return _entry(row) if row else None


async def find_added(ctx: Context, added: Mapping[str, Sequence[int]]) -> LogEntry | None:
    """Of the rows that a message's earlier versions added, the entry that is still there."""
    among_added = log_entries.c.id.in_(added.get(log_entries.name, ()))
    row = await ctx.db.row(select(log_entries).where(ctx.sees(log_entries), among_added))
    return _entry(row) if row else None


async def latest_entries(
    ctx: Context, reader: Reader, log: Log, limit: int, until: float | None = None
) -> list[LogEntry]:
    """A log's last entries, up to any instant, the newest first."""
    query = select(log_entries).where(_in_log(ctx, log))
    if until is not None:
        query = query.where(log_entries.c.at <= until)
    rows = await reader.rows(query.order_by(log_entries.c.at.desc(), log_entries.c.id.desc()).limit(limit))
    return [_entry(row) for row in rows]


async def entry_pages(ctx: Context, log: Log) -> AsyncIterator[list[LogEntry]]:
    """A log's entries, the oldest first. They are paged by time, since the index has that order and not the ids'."""
    order = log_entries.c["at", "id"]
    first_page = select(log_entries).where(_in_log(ctx, log)).order_by(*order).limit(READ_PAGE)
    query = first_page
    while page := await ctx.db.rows(query):
        yield list(map(_entry, page))
        query = first_page.where(tuple_(*order) > (page[-1].at, page[-1].id))


async def totals_between(ctx: Context, reader: Reader, log: Log, start: float, end: float) -> dict[str, float]:
    """The sum of a log's values between two instants, by unit."""
    in_span = (log_entries.c.at >= start) & (log_entries.c.at < end) & log_entries.c.value.is_not(None)
    query = select(log_entries.c.unit, func.sum(log_entries.c.value)).where(_in_log(ctx, log), in_span)
    rows = await reader.rows(query.group_by(log_entries.c.unit).order_by("unit"))
    return {row[0]: row[1] for row in rows}


async def count_by(reader: Reader, user: int) -> int:
    count: int = await reader.value(select(func.count()).where(log_entries.c.author == user))
    return count


async def add(change: Change, log: Log, at: float, value: float | None, unit: str, note: str) -> LogEntry:
    ctx = change.ctx
    columns = {"name": log.name, "at": at, "value": value, "unit": unit, "note": note}
    return _entry(await change.insert(log_entries, **columns, speaker=ctx.user.name, outside=ctx.writes_outside_text))


async def correct(change: Change, old: LogEntry, new: LogEntry) -> LogEntry:
    ctx = change.ctx
    columns = {"at": new.at, "value": new.value, "unit": new.unit, "note": new.note}
    outside = old.outside or ctx.writes_outside_text
    reworded = noted(old, [Rewording(ctx.user.id, "note", old.note, new.note)])
    return _entry(await change.update(log_entries, old, **columns, **reworded, outside=outside))


async def remove(change: Change, entry: LogEntry) -> None:
    await change.delete(log_entries, entry)


async def count_in(ctx: Context, reader: Reader, log: Log) -> int:
    count: int = await reader.value(select(func.count()).where(_in_log(ctx, log)))
    return count


async def remove_all(change: Change, log: Log, *, can_undo: bool) -> None:
    in_log = _in_log(change.ctx, log)
    if can_undo:
        await change.delete(log_entries, *map(_entry, await change.tx.rows(select(log_entries).where(in_log))))
        return
    for row in await change.tx.rows(select(log_entries).where(in_log).limit(1)):
        change.note_space(log_entries, row)
    await change.tx.execute(delete(log_entries).where(in_log))
    change.tx.changed(log_entries)


def _in_log(ctx: Context, log: Log) -> ColumnElement[bool]:
    return ctx.within(log.space).keeps(log_entries) & (log_entries.c.name == log.name)


def _entry(row: Record) -> LogEntry:
    return LogEntry(*row)
