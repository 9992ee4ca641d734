"""scrubjay restore."""

import zipfile
import zlib
from pathlib import Path

from sqlalchemy.exc import StatementError

from bot.config import Settings, StartError
from bot.storage import open_database
from memory.store.backup import BackupError, check_backup, restore_backup
from memory.store.lock import Lock

from .launch import launched, progress_bar


@launched
async def restore(settings: Settings, file: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = check_backup(archive)
            rows = sum(manifest["rows"].values())
            async with (
                open_database(settings, as_found=True) as db,
                Lock(db) as worker,
                Lock(db, "terminal") as terminal,
            ):
                is_free = await worker.try_acquire() and await terminal.try_acquire()
                if not is_free:
                    raise BackupError("This database is in use. Stop the bot, and restore into an empty database.")
                async with db.engine.begin() as connection:
                    with progress_bar("Restoring", rows) as progress:
                        await connection.run_sync(restore_backup, archive, manifest, progress)
    except BackupError as error:
        raise StartError(str(error)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, ValueError, StatementError):
        raise StartError(f"{file} is damaged or is not a Scrubjay backup. Nothing was changed.") from None
    print(f"Restored {rows:,} rows.")
