"""Deleted bytes leave SQLite's file with no second copy of it."""

import random
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from sqlalchemy import delete, func, insert, select, text, update

from memory.store.erasing import run_in_batches, scrub_disk
from memory.store.tables import memories
from memory.store.tables.subjects.files import files
from tests.support.gemini import call
from tests.support.stored import everything


@pytest.fixture(autouse=True)
def only_sqlite(world):
    if world.env["DATABASE_URL"]:
        pytest.skip("this is about SQLite's file")


@pytest.mark.parametrize("seed", range(3))
async def test_no_deleted_byte_stays_and_no_other_changes(world, db, seed):
    dice = random.Random(seed)
    rows = []
    for _row in range(3000):
        author = dice.choice([1, 2])
        word = "xylophon " if author == 1 else "harmless "
        words = word * dice.choice([1, 5, 30, 90, dice.randrange(400, 1500)])
        rows.append({"scope": author, "author": author, "kind": "said", "text": words, "at": 0})
    await db.execute(insert(memories), rows)
    for step in (7, 3, 2):  # Rows that grow move between pages, and leave copies behind.
        await db.execute(update(memories).where(memories.c.id % step == 0).values(vector=dice.randbytes(step * 200)))
    await db.execute(insert(files).values(scope=1, author=1, name="a", tables={}, content=b"xylophon" * 500_000))
    kept = await db.rows(select(memories).where(memories.c.author == 2))
    for table in (files, memories):
        await run_in_batches(db, delete(table), table.c.author == 1)
    # Long names in an index, and the largest ids, in pages that are used again.
    names = {"scope": 2, "author": 2, "tables": {}, "content": b""}
    await db.execute(
        insert(files), [names | {"id": 2**62 + n, "name": f"{n}." * dice.randrange(1, 2000)} for n in range(1, 200)]
    )
    kept_files = await db.rows(select(files))
    assert "xylophon" in await everything(world)
    await scrub_disk(db)
    assert "xylophon" not in await everything(world)
    assert await db.value(text("PRAGMA integrity_check")) == "ok"
    assert await db.rows(select(memories)) == kept
    assert await db.rows(select(files)) == kept_files
    await db.execute(insert(memories), [row for row in rows if row["author"] == 2])
    assert await db.value(text("PRAGMA integrity_check")) == "ok"


async def test_deleting_a_large_file_does_not_pass_it_through_the_log(world, db):
    await db.execute(insert(files).values(scope=1, author=1, name="a", tables={}, content=b"x" * 8_000_000))
    await scrub_disk(db)
    await run_in_batches(db, delete(files), files.c.author == 1)
    assert (world.folder / "data/scrubjay.db-wal").stat().st_size < 200_000


async def test_a_file_that_would_fit_only_in_the_log_is_refused_and_an_export_needs_no_room(world, me, monkeypatch):
    await me.upload("first.txt", b"word " * 200_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=6_500_000))
    assert "too full" in await me.upload("second.txt", b"word " * 200_000)
    assert await world.db.value(select(func.count()).select_from(files)) == 1
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    await me.say("/export")
    assert me.messages[0].file
    assert "too full" in await me.upload("small.txt", b"word " * 2000)
    await me.use(call("delete_file", name="first.txt"))
    assert "has no Undo" in me.text
    assert await world.db.value(select(func.count()).select_from(files)) == 0


async def test_a_scrub_that_fails_is_told_and_can_be_tried_again(me, monkeypatch):
    run = subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *command, **options: subprocess.CompletedProcess(command, 1))
    await me.say("/erase")
    assert "went wrong" in await me.tap("Erase")
    assert "/tools" in await me.say("/help")
    monkeypatch.setattr(subprocess, "run", run)
    assert "Erased" in await me.tap("Erase")
