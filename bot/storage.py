"""Finding the database that the settings name, and making sure that it will last."""

import importlib.util
import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from sqlalchemy import URL, exc, make_url, text

from memory.store.database import Database
from memory.store.lock import Lock
from memory.store.migrate import NewerDatabase, current_revision, migrate

from .config import Settings, StartError

# A variable that each host sets. Their containers' own disks are wiped at every deploy.
HOSTS = {"DYNO": "Heroku", "RAILWAY_ENVIRONMENT_ID": "Railway", "RAILWAY_ENVIRONMENT": "Railway"}
HOSTS |= {"RAILWAY_PROJECT_ID": "Railway", "RENDER": "Render", "FLY_APP_NAME": "Fly", "FLY_MACHINE_ID": "Fly"}
POOLED = (
    "DATABASE_URL leads to a pooler in transaction or statement mode, where the worker's lock cannot work. "
    "Use the direct address, or session mode: on Neon, the host without -pooler; on Supabase, port 5432."
)


def database_url(settings: Settings) -> URL:
    if not settings.database_url:
        return _sqlite(settings.folder / "scrubjay.db", "DATA_DIR")
    try:
        url = make_url(settings.database_url.get_secret_value().strip())
    except (exc.ArgumentError, ValueError):
        raise StartError(
            "DATABASE_URL is not valid: it should look like postgresql://USER:PASSWORD@HOST/NAME."
        ) from None
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return _sqlite(Path(url.database).absolute(), "DATABASE_URL")
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise StartError("DATABASE_URL is not valid: it should begin with postgres:// or postgresql://.")
    if not importlib.util.find_spec("psycopg"):
        raise StartError("DATABASE_URL needs the postgres extra. In the project's folder: pip install '.[postgres]'")
    return url.set(drivername="postgresql+psycopg")


def _sqlite(path: Path, setting: str) -> URL:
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
    volume = os.environ.get("RAILWAY_VOLUME_MOUNT_PATH")
    mounted = any(parent.is_mount() for parent in [folder, *folder.parents][:-1])
    # Dokku sets DYNO too, and can mount storage. Heroku cannot, though /app and /tmp may be mounts there.
    if host == "Heroku" and not any(name.startswith("DOKKU_") for name in os.environ):
        mounted = False
    if host and not mounted and not (volume and folder.is_relative_to(volume)):
        volume_hint = "" if host == "Heroku" else ", or attach a volume and point DATA_DIR at it"
        raise StartError(
            f"{host} wipes this disk at each deploy. Set DATABASE_URL to a PostgreSQL database{volume_hint}."
        )


async def _refuse_shared_sessions(db: Database) -> None:
    """There a lock outlives its process, so the next worker would stand by for ever."""
    if db.is_sqlite:
        return
    from memory.store.pooler import shares_sessions

    if await shares_sessions(db.url):
        raise StartError(POOLED)


@asynccontextmanager
async def opened(settings: Settings, *, as_found: bool = False) -> AsyncIterator[Database]:
    """The database, migrated. `as_found` is for those who may meet an older worker that is still using it."""
    async with aclosing(Database(database_url(settings))) as db:
        try:
            await _refuse_shared_sessions(db)
            async with Lock(db, "opening") as lock:
                if db.is_sqlite:
                    await lock.wait()  # Of two that switch a new file to its write-ahead log at once, one fails.
                elif (encoding := await db.value(text("SHOW server_encoding"))) not in ("UTF8", "SQL_ASCII"):
                    raise StartError(f"DATABASE_URL names a database in {encoding}. Create one with ENCODING 'UTF8'.")
                await current_revision(db)
            if not as_found:
                await upgraded(db)
            yield db
        except NewerDatabase as error:
            raise StartError(str(error)) from None
        except exc.DBAPIError as error:
            setting = "DATABASE_URL" if settings.database_url else "DATA_DIR"
            raise StartError(f"The database that {setting} names cannot be used: {_reason(error)}") from None


async def upgraded(db: Database) -> None:
    try:
        await migrate(db)
    except exc.DBAPIError as error:
        if error.connection_invalidated:
            raise
        raise StartError(f"The database could not be migrated, and is as it was: {_reason(error)}") from None


def _reason(error: exc.DBAPIError) -> str:
    return str(error.orig).strip().partition("\n")[0].rpartition("failed: ")[2]
