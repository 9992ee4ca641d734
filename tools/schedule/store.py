"""The SQL on the schedule as a chat sees and changes it. queue_store.py has that on what is due."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, func, select, update

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.scope import Viewer, visible
from memory.store.tables import turns
from memory.store.tables.subjects.schedule import schedule
from memory.sweep import Removal, Sweep
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.rewording import reversed_text, rewordings_of, rewriters_of, take_back
from tools.kit.stored_data import StoredData, owned_by

from .entry import DONE, OPEN, RAN, RANG, REMINDER, TASK, Entry, EntryData, FormerState
from .kinds import listed_kinds

log = logging.getLogger(__name__)
REWORDED = select(schedule).where(schedule.c.rewordings.is_not(None))


async def find(ctx: Context, reader: Reader, entry_id: int) -> Entry | None:
    """Find and lock an entry of this chat that is listed or has just rung."""
    if not 0 < entry_id < 2**63:
        return None
    kinds = [*listed_kinds(ctx), RANG]
    query = select(schedule).where(ctx.sees(schedule), schedule.c.kind.in_(kinds), schedule.c.id == entry_id)
    return await _first(reader, query.with_for_update())


async def find_series(ctx: Context, reader: Reader, ring: Entry) -> Entry | None:
    """Find the entry that this one was a ring of."""
    if ring.data.series is None:
        return None
    return await _first(reader, select(schedule).where(ctx.sees(schedule), schedule.c.id == ring.data.series))


async def find_ring(reader: Reader, series: Entry, due: float) -> Entry | None:
    """Find what `insert_entry` has made of this series and time."""
    query = select(schedule).filter_by(
        scope=series.scope,
        author=series.author,
        topic=series.topic,
        kind=series.kind,
        text=series.text,
        due=due,
        recipient=series.recipient,
    )
    return await _first(reader, query)


async def lock_by_id(ctx: Context, tx: Transaction, entry_id: int) -> Entry | None:
    """Find and lock an entry of any kind."""
    if not 0 < entry_id < 2**63:
        return None
    return await _first(tx, select(schedule).where(ctx.sees(schedule), schedule.c.id == entry_id).with_for_update())


async def find_added(ctx: Context, reader: Reader, added: Mapping[str, Sequence[int]]) -> Entry | None:
    """Of the rows that a message's earlier versions added, the reminder that is still to ring."""
    among_added = schedule.c.id.in_(added.get(schedule.name, ())) & (schedule.c.kind == REMINDER)
    return await _first(reader, select(schedule).where(ctx.sees(schedule), among_added).with_for_update())


async def open_rings_of(tx: Transaction, series: Entry) -> list[Entry]:
    query = select(schedule).where(schedule.c.scope == series.scope, schedule.c.kind == OPEN).order_by(schedule.c.id)
    return [ring for ring in await entries_of(tx, query) if ring.data.series == series.id]


async def rung_since_last_turn(ctx: Context) -> list[Entry]:
    """The open rings of this very chat that it has not talked over since."""
    last_turn = select(func.max(turns.c.at)).where(ctx.sees(turns), turns.c.topic == ctx.chat.topic, turns.c.source > 0)
    talked_at = await ctx.db.value(last_turn) or 0
    rings = await entries_of(ctx.db, _listed(ctx).where(schedule.c.kind == OPEN))
    here = [
        ring
        for ring in rings
        if ring.origin.scope == ctx.chat.id and max(ring.origin.topic, 0) == max(ctx.chat.topic, 0)
    ]
    return [ring for ring in here if (ring.rang_at or 0) > talked_at]


async def list_past(ctx: Context, containing: str, since: float, limit: int) -> list[Entry]:
    """The rings since an instant that were done or went unanswered, the newest first."""
    ring = schedule.c.data["ring"]
    last_event = func.coalesce(ring["done_at"].as_float(), ring["at"].as_float())
    query = select(schedule).where(ctx.sees(schedule), schedule.c.kind.in_([DONE, RANG]), last_event >= since)
    matching = query.where(schedule.c.text.icontains(containing, autoescape=True))
    return await entries_of(ctx.db, matching.order_by(last_event.desc()).limit(limit))


async def list_ids(ctx: Context) -> list[int]:
    rows = await ctx.db.rows(_listed(ctx).with_only_columns(schedule.c.id))
    return [row.id for row in rows]


async def list_by_ids(ctx: Context, ids: Collection[int]) -> list[Entry]:
    return await entries_of(ctx.db, _listed(ctx).where(schedule.c.id.in_(ids)))


async def list_containing(ctx: Context, text: str, limit: int) -> list[Entry]:
    matching = _listed(ctx).where(schedule.c.text.icontains(text, autoescape=True))
    return await entries_of(ctx.db, matching.limit(limit))


async def list_of_kind(ctx: Context, reader: Reader, kind: str, due_before: float | None) -> list[Entry]:
    query = _listed(ctx).where(schedule.c.kind == kind)
    if due_before is not None:
        query = query.where(schedule.c.due < due_before)
    return await entries_of(reader, query)


async def count_own(ctx: Context, reader: Reader, kind: str) -> int:
    """Count the user's entries of one kind, in every chat."""
    count: int = await reader.value(
        select(func.count()).where(schedule.c.author == ctx.user.id, schedule.c.kind == kind)
    )
    return count


async def has_own(ctx: Context, reader: Reader) -> bool:
    """Whether the user has a listed entry in any chat."""
    return bool(await reader.row(_own(ctx).limit(1)))


async def lock_own_private(ctx: Context, tx: Transaction) -> list[Entry]:
    """The listed entries that ring in the user's private chat, whichever chat they are writing in."""
    in_private = visible(schedule, Viewer(ctx.user.id, ctx.user.id)) & schedule.c.recipient.is_(None)
    return await entries_of(tx, _own(ctx).where(in_private).with_for_update())


async def insert(
    change: Change, kind: str, text: str, due: float | None, data: EntryData, recipient: int | None
) -> Entry:
    outside = change.ctx.writes_outside_text
    columns = {"topic": change.ctx.topic_in_space, "recipient": recipient, "data": data.to_json()}
    return entry_of(await change.insert(schedule, **columns, kind=kind, text=text, due=due, outside=outside))


async def insert_entry(change: Change, entry: Entry) -> Entry:
    """Store an entry that was made from another, such as one ring of a series."""
    return entry_of(await change.insert(schedule, **all_columns(entry)))


async def save(change: Change, entry: Entry) -> Entry:
    """Store a user's change to an entry that was read with a lock."""
    rewordings = list(entry.rewordings) or None
    return entry_of(
        await change.update(
            schedule, entry, **_state_columns(entry), text=entry.text, rewordings=rewordings, outside=entry.outside
        )
    )


async def remove(change: Change, *entries: Entry) -> None:
    await change.delete(schedule, *entries)


async def save_state(tx: Transaction, entry: Entry, *, wakes_scheduler: bool = False) -> None:
    """Store what time has done to an entry: its kind, its due time, its data and when it rang."""
    await tx.execute(update(schedule).where(schedule.c.id == entry.id).values(_state_columns(entry)))
    if wakes_scheduler:
        tx.changed(schedule)


async def delete_expired(tx: Transaction, entry: Entry) -> None:
    await tx.execute(delete(schedule).where(schedule.c.id == entry.id))


class ScheduleData(StoredData):
    name = "schedule"
    tables = (schedule,)
    erase_order = -1

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        data = row.get("data")
        stored = data if isinstance(data, dict) else {}
        return [*super().words_in(row), *(stored.get(key, "") for key in ("who", "only_if", "notified"))]

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        """What a silent check last notified is an answer, which its next run would be shown."""
        tasks = select(schedule).where(schedule.c.scope.in_(sweep.recalling_scopes), schedule.c.kind.in_([TASK, RAN]))
        removals = []
        for row in await db.rows(tasks):
            if sweep.is_echoed([(row.data or {}).get("notified", "")], None):
                without = {key: value for key, value in row.data.items() if key not in ("notified", "was")}
                removals.append(Removal(update(schedule).values(data=without), [row.id]))
        return removals

    def writers_of(self, row: Mapping[str, object]) -> set[object]:
        return super().writers_of(row) | rewriters_of(row)

    async def written_into_others(self, db: Database, user: int) -> list[str]:
        texts = []
        for row in await db.rows(REWORDED):
            theirs, _remaining = take_back(row, user)
            texts += [rewording.now for rewording in theirs]
        return texts

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        """Give other members' reminders the words that they had before this user changed them, and no doer."""
        async with db.transaction() as tx:
            done_by_user = schedule.c.data["ring"]["done_by"].as_float() == user
            of_others = select(schedule).where(schedule.c.kind == DONE, ~owned_by(schedule, user))
            for entry in await entries_of(tx, of_others.where(done_by_user)):
                assert entry.data.ring
                ring = replace(entry.data.ring, done_by=None)
                await save_state(tx, replace(entry, data=replace(entry.data, ring=ring)))
            for row in await tx.rows(REWORDED):
                theirs, remaining = take_back(row, user)
                if not theirs:
                    continue
                text = reversed_text(theirs, "text", row.text)
                statement = update(schedule).where(schedule.c.id == row.id)
                await tx.execute(statement.values(text=text, rewordings=remaining or None))

    async def after_leaving(self, tx: Transaction, user: int, group: int) -> list[str]:
        """End the user's tasks there, which run in their name and which nobody else can change."""
        tasks = delete(schedule).filter_by(scope=group, author=user, kind=TASK)
        ended = await tx.rows(tasks.returning(schedule.c.text))
        tx.changed(schedule)
        return ["🤖 " + _("I have ended this task of the member who has left: {task}", task=row.text) for row in ended]

    async def follow_access(
        self, tx: Transaction, has_access: Callable[[ColumnElement[int]], ColumnElement[bool]]
    ) -> None:
        paused = ~has_access(schedule.c.author)
        await tx.execute(update(schedule).where(schedule.c.paused != paused).values(paused=paused))
        tx.changed(schedule)

    async def repair_clock(self, db: Database, now: float) -> None:
        rang_early = select(schedule).where(schedule.c.rang_at > now + CLOCK_SLACK_SECONDS)
        if not await db.row(rang_early.limit(1)):
            return
        log.warning("The clock was ahead and has been set back. What rang early will ring again at its time")
        async with db.transaction() as tx:
            for entry in await entries_of(tx, rang_early.with_for_update()):
                if entry.has_rung and not entry.data.was:  # Its series rings again.
                    await delete_expired(tx, entry)
                else:
                    await save_state(tx, _before_early_ring(entry, now))
            tx.changed(schedule)


DATA = ScheduleData()


def _before_early_ring(entry: Entry, now: float) -> Entry:
    """The entry as it would be if a clock that was ahead had not rung it."""
    was = entry.data.was or FormerState(entry.kind, entry.due, entry.data)
    due = was.data.repeat.first_ring_after(now) if was.data.repeat else was.due
    if not due or due <= now:  # Its time has come meanwhile, and it has rung.
        due = min(entry.due_time, now + 60) if entry.kind == OPEN and entry.data.nag_minutes else entry.due
        return replace(entry, due=due, rang_at=None)
    return replace(entry, kind=was.kind, due=due, data=was.data, rang_at=None)


def _listed(ctx: Context) -> Select[*tuple[Any, ...]]:
    query = select(schedule).where(ctx.sees(schedule), schedule.c.kind.in_(listed_kinds(ctx)))
    return query.order_by(schedule.c.kind != OPEN, schedule.c.due.nulls_last(), schedule.c.id)


def _own(ctx: Context) -> Select[*tuple[Any, ...]]:
    return select(schedule).where(schedule.c.author == ctx.user.id, schedule.c.kind.in_(listed_kinds(ctx)))


def _state_columns(entry: Entry) -> dict[str, object]:
    return {"kind": entry.kind, "due": entry.due, "data": entry.data.to_json(), "rang_at": entry.rang_at}


def all_columns(entry: Entry) -> dict[str, object]:
    return _state_columns(entry) | {
        "scope": entry.scope,
        "author": entry.author,
        "recipient": entry.recipient,
        "topic": entry.topic,
        "text": entry.text,
        "outside": entry.outside,
        "rewordings": list(entry.rewordings) or None,
    }


async def entries_of(reader: Reader, query: Select[*tuple[Any, ...]]) -> list[Entry]:
    return [entry_of(row) for row in await reader.rows(query)]


async def _first(reader: Reader, query: Select[*tuple[Any, ...]]) -> Entry | None:
    row = await reader.row(query)
    return entry_of(row) if row else None


def entry_of(row: Record) -> Entry:
    return Entry(
        id=row.id,
        scope=row.scope,
        topic=row.topic,
        author=row.author,
        kind=row.kind,
        text=row.text,
        due=row.due,
        data=EntryData.from_json(row.data or {}),
        rang_at=row.rang_at,
        rewordings=tuple(rewordings_of(row)),
        recipient=row.recipient,
        outside=bool(row.outside),
    )
