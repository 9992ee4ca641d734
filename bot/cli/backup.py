"""scrubjay backup."""

import os
import tempfile
import zipfile
from pathlib import Path

from sqlalchemy.ext.asyncio import AsyncConnection

from bot.config import Settings, StartError
from bot.storage import open_database
from memory.store.backup import BackupError, is_backup, write_backup

from .launch import launched, progress_bar


@launched
async def back_up(settings: Settings, file: Path) -> None:
    if file.exists() and not _may_replace(file):
        raise StartError(f"{file} exists and is not a Scrubjay backup, so it is left alone. Name another file.")
    async with open_database(settings, as_found=True) as db, db.engine.connect() as connection:
        try:
            rows = await _write_whole(connection, file.resolve())
        except BackupError as error:
            raise StartError(str(error)) from None
        except OSError as error:
            raise StartError(f"{file} cannot be written: {error.strerror}.") from None
    print(f"Saved {rows:,} rows in {file}. It holds what every user has told the bot, so keep it private.")


def _may_replace(file: Path) -> bool:
    if not file.is_file():
        return False
    return file.stat().st_size == 0 or is_backup(file)


async def _write_whole(connection: AsyncConnection, target: Path) -> int:
    """Write the backup, and count its rows. It is drafted beside the target, so only a whole one replaces another."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".scrubjay-") as folder:
        draft = Path(folder, "backup.zip")
        draft.touch(0o600)
        with draft.open("wb") as output, progress_bar("Saving") as progress:
            with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                rows = await connection.run_sync(write_backup, archive, progress)
            output.flush()
            os.fsync(output.fileno())
        draft.replace(target)
    return rows
