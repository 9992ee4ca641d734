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
from typing import Any

from sqlalchemy import JSON, Connection, MetaData, Table, func, select, text

from .columns import Json
from .migrate import REVISIONS, revision_of, take_schema_lock, upgrade
from .snapshots import revive, snapshot
from .tables import metadata

MANIFEST = "scrubjay-backup.json"
BATCH = 500
SKIPPED_IDS = range(10**6, 10**7)
NOT_DATA = ("marks", "invitations", "usage")  # A start that nobody has written to, or doctor, can leave rows in these.
POSTGRES_LAST_IDS = (
    "SELECT replace(sequencename, '_id_seq', ''), last_value FROM pg_sequences WHERE schemaname = current_schema()"
)
Progress = Callable[[int], object]


class BackupError(Exception):
    pass


def write_backup(connection: Connection, archive: zipfile.ZipFile, progress: Progress) -> int:
    """Write the database as it is at one instant, whatever the bot does meanwhile. Returns the number of rows."""
    sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
    if not (revision := revision_of(connection)):
        raise BackupError("There is no data here yet. Check DATA_DIR and DATABASE_URL.")
    counts = {}
    for table in _tables(connection):
        counts[table.name] = 0
        with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
            for rows in connection.execute(select(table).execution_options(yield_per=_batch(table))).partitions():
                lines.write("".join(json.dumps(snapshot(row), ensure_ascii=False) + "\n" for row in rows).encode())
                counts[table.name] += len(rows)
                progress(len(rows))
    # Ids that were used and pruned must stay used: receipts and old buttons still name them.
    used = "SELECT name, seq FROM sqlite_sequence" if sqlite else POSTGRES_LAST_IDS
    last_ids = {name: last for name, last in connection.execute(text(used)) if name in counts and last}
    archive.writestr(MANIFEST, json.dumps({"revision": revision, "rows": counts, "last_ids": last_ids}))
    return sum(counts.values())


def is_backup(file: Path) -> bool:
    return zipfile.is_zipfile(file) and zipfile.Path(file, MANIFEST).exists()


def check_backup(archive: zipfile.ZipFile) -> dict[str, Any]:
    """Read the whole file once, and return its manifest."""
    if MANIFEST not in archive.namelist():
        raise BackupError("That is not a Scrubjay backup.")
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["revision"] not in REVISIONS:
        raise BackupError("That backup was made by a newer release of Scrubjay. Upgrade Scrubjay first.")
    for name, count in manifest["rows"].items():
        if sum(1 for _line in _lines(archive, name)) != count:
            raise BackupError(f"That backup is damaged: rows of {name} are missing.")
    return manifest


def restore_backup(
    connection: Connection, archive: zipfile.ZipFile, manifest: dict[str, Any], progress: Progress
) -> None:
    """Fill an empty database, in the caller's one transaction."""
    take_schema_lock(connection)
    if revision_of(connection):
        existing = _tables(connection)
        if any(connection.execute(select(t).limit(1)).first() for t in existing if t.name not in NOT_DATA):
            raise BackupError("This database already has data. Point DATA_DIR or DATABASE_URL at an empty one.")
        for table in existing:
            table.drop(connection)
        connection.execute(text("DROP TABLE alembic_version"))
    upgrade(connection, manifest["revision"])
    for table in _tables(connection):
        lines = _lines(archive, table.name)
        while rows := [revive(table, json.loads(line)) for line in islice(lines, _batch(table))]:
            connection.execute(table.insert(), rows)
            progress(len(rows))
        last = manifest["last_ids"].get(table.name, 0)
        if metadata.tables[table.name].info.get("on_buttons"):
            # The chats still hold buttons from after the backup, and from after any earlier restore of it.
            last += secrets.choice(SKIPPED_IDS)
        if last:
            _continue_ids(connection, table.name, last)
    upgrade(connection, REVISIONS[-1])


def _tables(connection: Connection) -> list[Table]:
    """Scrubjay's tables as they are in this database, which may hold others too."""
    found = MetaData()
    found.reflect(connection, only=lambda name, _metadata: name in metadata.tables)
    for column in (column for table in found.tables.values() for column in table.c if isinstance(column.type, JSON)):
        column.type = Json
    return found.sorted_tables


def _batch(table: Table) -> int:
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
