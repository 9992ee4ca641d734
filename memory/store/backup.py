"""The whole database as a zip of JSON Lines, which restores on either kind of database.

Tables are read from the database itself, so a backup made by an earlier release loads into that release's schema and
is then migrated.
"""

import json
import secrets
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypedDict

from sqlalchemy import JSON, Connection, MetaData, Table, func, select, text

from .columns import Json
from .migrate import REVISIONS, revision_of, take_schema_lock, upgrade
from .snapshots import snapshot, values_from_snapshot
from .tables import metadata

MANIFEST = "scrubjay-backup.json"
BATCH = 500
SKIPPED_IDS = range(10**6, 10**7)
NOT_DATA = ("marks", "invitations", "usage")  # A start that nobody has written to, or doctor, can leave rows in these.
SQLITE_LAST_IDS = "SELECT name, seq FROM sqlite_sequence"
POSTGRES_LAST_IDS = (
    "SELECT replace(sequencename, '_id_seq', ''), last_value FROM pg_sequences WHERE schemaname = current_schema()"
)
Progress = Callable[[int], object]


class BackupError(Exception):
    """Why a backup cannot be made or restored, in words for the owner."""


class Manifest(TypedDict):
    revision: str
    rows: dict[str, int]  # How many each table has.
    last_ids: dict[str, int]  # The highest that each table has given out.


def write_backup(connection: Connection, archive: zipfile.ZipFile, progress: Progress) -> int:
    """Write the database as it is at one instant, whatever the bot does meanwhile. Returns the number of rows."""
    sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
    revision = revision_of(connection)
    if not revision:
        raise BackupError("There is no data here yet. Check DATA_DIR and DATABASE_URL.")
    counts = {}
    for table in _stored_tables(connection):
        counts[table.name] = _write_table(connection, archive, table, progress)
    # Ids that were used and pruned must stay used: receipts and old buttons still name them.
    used = connection.execute(text(SQLITE_LAST_IDS if sqlite else POSTGRES_LAST_IDS))
    last_ids = {name: last for name, last in used if name in counts and last}
    manifest = Manifest(revision=revision, rows=counts, last_ids=last_ids)
    archive.writestr(MANIFEST, json.dumps(manifest))
    return sum(counts.values())


def is_backup(file: Path) -> bool:
    return zipfile.is_zipfile(file) and zipfile.Path(file, MANIFEST).exists()


def check_backup(archive: zipfile.ZipFile) -> Manifest:
    """Read the whole file once, and return its manifest."""
    if MANIFEST not in archive.namelist():
        raise BackupError("That is not a Scrubjay backup.")
    manifest: Manifest = json.loads(archive.read(MANIFEST))
    if manifest["revision"] not in REVISIONS:
        raise BackupError("That backup was made by a newer release of Scrubjay. Upgrade Scrubjay first.")
    for name, count in manifest["rows"].items():
        if sum(1 for _line in _lines(archive, name)) != count:
            raise BackupError(f"That backup is damaged: rows of {name} are missing.")
    return manifest


def restore_backup(connection: Connection, archive: zipfile.ZipFile, manifest: Manifest, progress: Progress) -> None:
    """Fill an empty database, in the caller's one transaction."""
    take_schema_lock(connection)
    if revision_of(connection):
        _drop_unused_schema(connection)
    upgrade(connection, manifest["revision"])
    for table in _stored_tables(connection):
        _restore_table(connection, archive, table, progress)
        last = manifest["last_ids"].get(table.name, 0)
        if metadata.tables[table.name].info.get("on_buttons"):
            # The chats still hold buttons from after the backup, and from after any earlier restore of it.
            last += secrets.choice(SKIPPED_IDS)
        if last:
            _continue_ids(connection, table.name, last)
    upgrade(connection, REVISIONS[-1])


def _write_table(connection: Connection, archive: zipfile.ZipFile, table: Table, progress: Progress) -> int:
    count = 0
    query = select(table).execution_options(yield_per=_batch_size(table))
    with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as file:
        for rows in connection.execute(query).partitions():
            lines = [json.dumps(snapshot(row), ensure_ascii=False) + "\n" for row in rows]
            file.write("".join(lines).encode())
            count += len(rows)
            progress(len(rows))
    return count


def _restore_table(connection: Connection, archive: zipfile.ZipFile, table: Table, progress: Progress) -> None:
    lines = _lines(archive, table.name)
    while batch := list(islice(lines, _batch_size(table))):
        rows = [values_from_snapshot(table, json.loads(line)) for line in batch]
        connection.execute(table.insert(), rows)
        progress(len(rows))


def _drop_unused_schema(connection: Connection) -> None:
    """Drop Scrubjay's tables, or raise BackupError if they hold anyone's data."""
    tables = _stored_tables(connection)
    for table in tables:
        if table.name not in NOT_DATA and connection.execute(select(table).limit(1)).first():
            raise BackupError("This database already has data. Point DATA_DIR or DATABASE_URL at an empty one.")
    for table in tables:
        table.drop(connection)
    connection.execute(text("DROP TABLE alembic_version"))


def _stored_tables(connection: Connection) -> list[Table]:
    """Scrubjay's tables as they are in this database, which may hold others too."""
    found = MetaData()
    found.reflect(connection, only=lambda name, _metadata: name in metadata.tables)
    for table in found.tables.values():
        for column in table.c:
            if isinstance(column.type, JSON):
                column.type = Json
    return found.sorted_tables


def _batch_size(table: Table) -> int:
    return 2 if "content" in table.c else BATCH  # A file can be 20 MB.


def _lines(archive: zipfile.ZipFile, table: str) -> Iterator[bytes]:
    with archive.open(f"{table}.jsonl") as lines:
        yield from lines


def _continue_ids(connection: Connection, table: str, last: int) -> None:
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": table})
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": table, "last": last})
    else:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table, "id"), last)))
