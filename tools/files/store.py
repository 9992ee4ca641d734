"""The SQL on files."""

from collections.abc import AsyncIterator, Collection
from itertools import count

from sqlalchemy import select, update

from memory.store.batches import pages
from memory.store.database import Database, Transaction
from memory.store.tables.subjects.files import file_versions, files
from tools.kit.stored_data import ExportedFile, StoredData

from .tools import restore_earlier_versions


class FileData(StoredData):
    name = "files"
    tables = (files, file_versions)

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        await restore_earlier_versions(db, user)

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        current = select(*files.c["id", "scope", "content", "name"]).where(files.c.author == user)
        overwritten = select(*file_versions.c["id", "scope", "content"], files.c.name).join(
            files, files.c.id == file_versions.c.file
        )
        for query, suffix in ((current, ""), (overwritten.where(file_versions.c.author == user), "-overwritten")):
            async for (row,) in pages(db, query, 1):
                folder = "files" if row.scope == user else f"files/group{row.scope}{suffix}"
                yield ExportedFile(f"{folder}/{row.name.replace('/', '_').replace(chr(92), '_')}", row.content)

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        await _rename_clashing_files(tx, old, new)


DATA = FileData()


async def _rename_clashing_files(tx: Transaction, old: int, new: int) -> None:
    """Both files of one name are kept, and both tables. The one that moves gets a number."""
    listing = select(*files.c["id", "name", "tables"])
    staying = await tx.rows(listing.where(files.c.scope == new))
    moving = await tx.rows(listing.where(files.c.scope == old))
    their_names = {row.name.casefold() for row in staying}
    their_tables = {name for row in staying for name in row.tables}
    taken = their_names | their_tables
    taken |= {name.casefold() for row in moving for name in (row.name, *row.tables)}
    for row in moving:
        name = row.name
        if name.casefold() in their_names:
            name = _numbered(name, taken)
        tables = {}
        for table, description in row.tables.items():
            tables[_numbered(table, taken) if table in their_tables else table] = description
        if name != row.name or tables != row.tables:
            await tx.execute(update(files).where(files.c.id == row.id).values(name=name, tables=tables))


def _numbered(name: str, taken: set[str]) -> str:
    """Such as notes_2.md. It is added to `taken`."""
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    candidates = (f"{stem[:70]}_{number}{dot}{suffix}" for number in count(2))
    free = next(candidate for candidate in candidates if candidate.casefold() not in taken)
    taken.add(free.casefold())
    return free
