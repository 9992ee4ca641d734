"""Bringing a database to the current schema."""

import asyncio
from contextlib import aclosing
from pathlib import Path

from sqlalchemy import URL, Connection, inspect, text

from .database import Database

MIGRATIONS = Path(__file__).with_name("migrations")
# Read from the file names, so that an ordinary start does not pay for importing Alembic.
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


class NewerDatabase(Exception):
    def __str__(self) -> str:
        return "The database was written by a newer release of Scrubjay, and is untouched. Upgrade Scrubjay."


async def current_revision(db: Database) -> str | None:
    async with db.engine.connect() as connection:
        return await connection.run_sync(revision_of)


async def migrate(db: Database) -> None:
    """Upgrade in one transaction, so that a failure or a kill leaves the database as it was."""
    if await current_revision(db) == REVISIONS[-1]:
        return
    async with db.engine.begin() as connection:
        await connection.run_sync(take_schema_lock)
        await connection.run_sync(upgrade, REVISIONS[-1])


def migrate_at(url: URL) -> None:
    """Upgrade the database at this address, from a process that has no event loop."""

    async def open_and_migrate() -> None:
        async with aclosing(Database(url)) as db:
            await migrate(db)

    asyncio.run(open_and_migrate())


def take_schema_lock(connection: Connection) -> None:
    """Lock the schema until the transaction ends.

    Of two processes that start together, the second waits here and then finds nothing to do.
    """
    sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN IMMEDIATE" if sqlite else "SELECT pg_advisory_xact_lock(7265)")


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and revision not in REVISIONS:
        raise NewerDatabase
    return revision


def upgrade(connection: Connection, target: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, target)
