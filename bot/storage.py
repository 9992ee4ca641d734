"""Finding the database that the settings name, and making sure that it will last."""

import importlib.util
import os
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, exc, make_url, text

from memory.store.database import Database
from memory.store.lock import Lock
from memory.store.migrate import REVISIONS, NewerDatabase, current_revision, migrate, migrate_at
from tools.kit.child_process import in_child
from tools.kit.errors import ToolError

from .config import Settings, StartError

# A variable that each host sets. Their containers' own disks are wiped at every deploy.
HOSTS = {
    "DYNO": "Heroku",
    "RAILWAY_ENVIRONMENT_ID": "Railway",
    "RAILWAY_ENVIRONMENT": "Railway",
    "RAILWAY_PROJECT_ID": "Railway",
    "RENDER": "Render",
    "FLY_APP_NAME": "Fly",
    "FLY_MACHINE_ID": "Fly",
}
MIGRATION_SECONDS = 3600
POOLED = (
    "DATABASE_URL leads to a pooler in transaction or statement mode, where the worker's lock cannot work. "
    "Use the direct address, or session mode: on Neon, the host without -pooler; on Supabase, port 5432."
)


def database_url(settings: Settings) -> URL:
    """The address of the database. An SQLite file is created if it is not there yet."""
    if not settings.database_url:
        return _prepare_sqlite(settings.folder / "scrubjay.db", "DATA_DIR")
    try:
        url = make_url(settings.database_url.get_secret_value().strip())
    except (exc.ArgumentError, ValueError):
        raise StartError(
            "DATABASE_URL is not valid: it should look like postgresql://USER:PASSWORD@HOST/NAME."
        ) from None
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return _prepare_sqlite(Path(url.database).absolute(), "DATABASE_URL")
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise StartError("DATABASE_URL is not valid: it should begin with postgres:// or postgresql://.")
    if not importlib.util.find_spec("psycopg"):
        raise StartError("DATABASE_URL needs the postgres extra. In the project's folder: pip install '.[postgres]'")
    return url.set(drivername="postgresql+psycopg")


def _prepare_sqlite(path: Path, setting: str) -> URL:
    _refuse_wiped_disk(path.parent)
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # SQLite gives its side files the same mode. Opening it later on would drop SQLite's own locks.
        if not path.exists():
            path.touch(0o600)
        if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
            raise PermissionError
    except OSError:
        raise StartError(f"{setting} is not usable: {path.parent} should be a folder that you may write to.") from None
    return URL.create("sqlite+aiosqlite", database=str(path))


def _refuse_wiped_disk(folder: Path) -> None:
    host = next((name for variable, name in HOSTS.items() if variable in os.environ), None)
    if not host or _is_on_volume(folder, host):
        return
    volume_hint = "" if host == "Heroku" else ", or attach a volume and point DATA_DIR at it"
    raise StartError(f"{host} wipes this disk at each deploy. Set DATABASE_URL to a PostgreSQL database{volume_hint}.")


def _is_on_volume(folder: Path, host: str) -> bool:
    volume = os.environ.get("RAILWAY_VOLUME_MOUNT_PATH")
    if volume and folder.is_relative_to(volume):
        return True
    # Dokku sets DYNO too, and can mount storage. Heroku cannot, though /app and /tmp may be mounts there.
    is_dokku = any(name.startswith("DOKKU_") for name in os.environ)
    if host == "Heroku" and not is_dokku:
        return False
    below_root = [folder, *folder.parents][:-1]
    return any(path.is_mount() for path in below_root)


async def _refuse_shared_sessions(db: Database) -> None:
    """Refuse a pooler that shares sessions.

    There a lock outlives its process, so the next worker would stand by for ever.
    """
    if db.is_sqlite:
        return
    from memory.store.pooler import shares_sessions

    if await shares_sessions(db.url):
        raise StartError(POOLED)


async def _refuse_other_encodings(db: Database) -> None:
    encoding = await db.value(text("SHOW server_encoding"))
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise StartError(f"DATABASE_URL names a database in {encoding}. Create one with ENCODING 'UTF8'.")


@asynccontextmanager
async def open_database(settings: Settings, *, as_found: bool = False) -> AsyncIterator[Database]:
    """Open the database and migrate it. `as_found` skips the migration, since an older worker may still be using it."""
    async with aclosing(Database(database_url(settings))) as db:
        try:
            await _refuse_shared_sessions(db)
            async with Lock(db, "opening") as lock:
                if db.is_sqlite:
                    await lock.wait()  # Of two that switch a new file to its write-ahead log at once, one fails.
                else:
                    await _refuse_other_encodings(db)
                await current_revision(db)
            if not as_found:
                await upgrade_database(db)
            yield db
        except NewerDatabase as error:
            raise StartError(str(error)) from None
        except exc.DBAPIError as error:
            setting = "DATABASE_URL" if settings.database_url else "DATA_DIR"
            raise StartError(f"The database that {setting} names cannot be used: {_reason(error)}") from None


async def upgrade_apart(db: Database) -> None:
    """Upgrade in a child process, since Alembic would take 10 MB of a worker's memory for good."""
    if "alembic" not in sys.modules and await current_revision(db) != REVISIONS[-1]:
        with suppress(ToolError):  # The second try says what is wrong.
            await in_child(migrate_at, db.url, seconds=MIGRATION_SECONDS)
    await upgrade_database(db)


async def upgrade_database(db: Database) -> None:
    try:
        await migrate(db)
    except exc.DBAPIError as error:
        if error.connection_invalidated:
            raise
        raise StartError(f"The database could not be migrated, and is as it was: {_reason(error)}") from None


def _reason(error: exc.DBAPIError) -> str:
    first_line = str(error.orig).strip().partition("\n")[0]
    return first_line.rpartition("failed: ")[2]
