"""What the owner of some tables does when something is done to all data: Forget, Erase, export, a move, a repair."""

import json
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from itertools import count
from typing import NamedTuple

from sqlalchemy import ColumnElement, LargeBinary, Table, delete, select

from memory.store.batches import pages
from memory.store.database import Database, Record, Transaction
from memory.store.erasing import run_in_batches
from memory.store.snapshots import snapshot
from memory.sweep import Removal, Sweep

from .registry import Registered, Registry
from .spool import Content, Spool

PART_BYTES = 5_000_000


class ExportedFile(NamedTuple):
    name: str
    content: Content


class StoredData(Registered):
    """Subclass this in a subject's store.py, and create one there.

    By default Forget leaves the rows alone, Erase deletes the user's, and export writes them as JSON Lines.
    Forget calls `copies`. Erase calls `groups_of`, `written_into_others`, `copies`, `before_erase`, `erase` and
    `finish_erase`, each on every owner before the next. After a kill, it starts again from the first.
    """

    name: str
    tables: tuple[Table, ...]
    erase_order = 0  # Lower is erased first, and has its `before_erase` last. What could ring meanwhile is negative.
    is_exported = True

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        """People's words in a row that an Undo record holds, so that Forget can tell whether that record must go."""
        return [str(row[column]) for column in ("text", "name") if row.get(column)]

    def writers_of(self, row: Mapping[str, object]) -> set[object]:
        """The users whose words are in a row that an Undo record holds."""
        return {row.get("author")}

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        """What has to go because it gives away what is being forgotten or erased."""
        return []

    async def groups_of(self, db: Database, user: int) -> set[int]:
        """The groups in which the user has rows. Erase looks there for copies of their words."""
        groups = set()
        for table in self.tables:
            if "scope" in table.c:
                scopes = select(table.c.scope).where(table.c.author == user, table.c.scope != user).distinct()
                groups |= {row.scope for row in await db.rows(scopes)}
        return groups

    async def written_into_others(self, db: Database, user: int) -> list[str]:
        """What the user wrote into other members' rows. Erase also looks for copies of that."""
        return []

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        """Take the user's words out of other members' rows in these groups, and save what is theirs in the user's."""

    async def erase(self, db: Database, user: int) -> None:
        """Delete the user's rows. After a kill it is called again."""
        for table in self.tables:
            await run_in_batches(db, delete(table), owned_by(table, user))

    async def finish_erase(self, tx: Transaction, user: int, card_id: int) -> None:
        """Remove what had to stay until the last step, whose transaction this is. `card_id` is the Erase's approval."""

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        """The files that hold the user's rows."""
        for table in self.tables:
            async for file in export_rows(db, table, table.c.author == user):
                yield file

    async def after_undo(self, tx: Transaction, source: int, row_ids: Mapping[str, Collection[int]]) -> None:
        """React to the Undo of a change to these rows, by table. `source` is the inbox id of its message."""

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        """Resolve what would clash when the rows of the scope `old` join those of `new`."""

    async def after_leaving(self, tx: Transaction, user: int, group: int) -> list[str]:
        """Cut a user's ties to a group that they have left, and return any lines that the group should be told."""
        return []

    async def follow_access(
        self, tx: Transaction, has_access: Callable[[ColumnElement[int]], ColumnElement[bool]]
    ) -> None:
        """React to a change in who has access. `has_access` turns a column of user ids into a condition."""

    async def repair_clock(self, db: Database, now: float) -> None:
        """Correct what a clock that was ahead has stored. It is called at the start, and when the clock goes back."""


class BookkeepingData(StoredData):
    """The app's own queues and records. They are erased last, since others can add to them until then."""

    erase_order = 2
    is_exported = False


def owner_of(registry: Registry, table_name: str) -> StoredData:
    """The owner of a table. A table that has none, such as a removed plugin's, gets the defaults."""
    for data in registry.of(StoredData).values():
        if any(table.name == table_name for table in data.tables):
            return data
    return StoredData()


def owned_by(table: Table, user: int) -> ColumnElement[bool]:
    """All in the user's private chat, and what they added in groups."""
    return (table.c.author == user) | (table.c.scope == user)


async def export_rows(
    db: Database, table: Table, which: ColumnElement[bool], left_out: Collection[str] = ()
) -> AsyncIterator[ExportedFile]:
    """These rows as JSON Lines, without binary and secret columns, in files of about PART_BYTES."""
    columns = [column for column in table.c if not isinstance(column.type, LargeBinary)]
    columns = [column for column in columns if not column.info.get("secret") and column.name not in left_out]
    read = pages(db, select(*columns).where(which))
    for number in count(1):
        with Spool() as part:
            while part.tell() <= PART_BYTES and (page := await anext(read, None)):
                part.write(b"".join(map(json_line, page)))
            if not part.tell():
                return
            suffix = f"-{number}" if number > 1 else ""
            yield ExportedFile(f"{table.name}{suffix}.jsonl", part.content())


async def export_small_table(db: Database, table: Table, which: ColumnElement[bool]) -> ExportedFile:
    """These rows as one file of JSON Lines, even if there are none. The table needs no id."""
    rows = await db.rows(select(table).where(which))
    return ExportedFile(f"{table.name}.jsonl", b"".join(map(json_line, rows)))


def json_line(row: Record) -> bytes:
    return json.dumps(snapshot(row), ensure_ascii=False).encode() + b"\n"
