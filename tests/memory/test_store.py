"""The database: migrations, the scope rule, transactions, the lock and the ledger."""

import asyncio
import secrets
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import exc, func, insert, inspect, select, text

from bot.config import StartError
from bot.jobs.pruning import prune
from bot.storage import open_database
from memory.ledger import Ledger
from memory.store import migrate as migrating
from memory.store.lock import Lock
from memory.store.outages import UNAVAILABLE
from memory.store.scope import Viewer, is_visible, visible
from memory.store.tables import inbox, marks, memories, metadata, receipts, turns, usage
from memory.store.tables.subjects.schedule import schedule


async def test_the_migrations_build_exactly_the_tables(db):
    async with db.engine.connect() as connection:
        differences = await connection.run_sync(
            lambda sync: compare_metadata(MigrationContext.configure(sync), metadata)
        )
    assert differences == []


async def test_a_migration_that_fails_leaves_the_database_as_it_was(world, monkeypatch):
    def upgrade_then_fail(connection, target):
        upgrade(connection, target)
        connection.execute(text("SELECT * FROM nowhere"))

    upgrade = migrating.upgrade
    monkeypatch.setattr(migrating, "upgrade", upgrade_then_fail)
    with pytest.raises(StartError, match="is as it was"):
        await world.start()
    async with world.db.engine.connect() as connection:
        assert await connection.run_sync(lambda sync: inspect(sync).get_table_names()) == []


async def test_a_migration_that_is_killed_leaves_the_database_as_it_was(world):
    program = (
        "import os, alembic.op as op, bot.cli; create = op.create_table\n"
        "op.create_table = lambda name, *a, **k: os._exit(9) if name == 'turns' else create(name, *a, **k)\n"
        "bot.cli.main(['run'])"
    )
    environment = {name: value for name, value in world.env.items() if value}
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", program, env=environment)
    assert await process.wait() == 9
    async with world.db.engine.connect() as connection:
        assert await connection.run_sync(lambda sync: inspect(sync).get_table_names()) == []


async def test_processes_that_start_together_migrate_once(world):
    chats = await asyncio.gather(*(world.cli("chat") for _ in range(3)))
    assert all(chat.returncode == 0 or "Another terminal chat" in chat.stderr for chat in chats)
    assert await world.db.value(text("SELECT count(*) FROM alembic_version")) == 1


async def test_a_database_from_a_newer_release_is_refused_untouched(world, db):
    await db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    for as_found in (True, False):
        with pytest.raises(StartError, match="newer release"):
            async with open_database(world.settings, as_found=as_found):
                pass
    assert await db.value(text("SELECT version_num FROM alembic_version")) == "9999"


async def test_the_scope_rule(db):
    rows = [(1, 1, "fact"), (2, 2, "fact"), (-9, 1, "said"), (-9, 1, "answer"), (-9, 2, "said"), (-8, 2, "fact")]
    await db.execute(insert(memories), [{"scope": s, "author": a, "kind": k, "text": "x", "at": 0} for s, a, k in rows])
    await db.execute(insert(schedule).values(scope=-9, author=1, topic=0, kind="reminder", text="x"))

    async def seen(table, user, scope):
        return sorted(row.id for row in await db.rows(select(table).where(visible(table, Viewer(user, scope)))))

    assert await seen(memories, 1, 1) == [1, 3]
    assert await seen(memories, 1, -9) == [3, 4, 5]
    assert await seen(schedule, 1, 1) == []
    assert await seen(schedule, 2, -9) == [1]


async def test_a_private_chat_sees_only_the_shared_tables_of_its_users_groups(db):
    await db.execute(insert(schedule).values(scope=-9, author=2, topic=0, kind="reminder", text="x"))
    await db.execute(insert(turns).values(scope=-9, author=2, topic=0, at=0, body="{}"))
    member = Viewer(1, 1, frozenset({-9}))
    assert await db.rows(select(schedule).where(visible(schedule, member)))
    assert not await db.rows(select(turns).where(visible(turns, member)))
    assert not await db.rows(select(schedule).where(visible(schedule, member._replace(scope=-8))))


@pytest.mark.parametrize(
    "viewer", [Viewer(1, 1), Viewer(1, 1, frozenset({-9}), frozenset({2})), Viewer(2, 2), Viewer(1, -9), Viewer(2, -8)]
)
async def test_every_form_of_the_scope_rule_gives_the_same_rows(db, viewer):
    for scope, author in [(1, 1), (2, 2), (-9, 1), (-9, 2), (-8, 2)]:
        row = {"scope": scope, "author": author, "text": "x"}
        await db.execute(insert(memories), [row | {"kind": kind, "at": 0} for kind in ("fact", "said", "answer")])
        await db.execute(insert(schedule).values(**row, topic=0, kind="reminder"))
    await db.execute(insert(schedule).values(scope=2, author=2, recipient=1, text="x", topic=0, kind="reminder"))
    for table in (memories, schedule):
        every_row = select(table).order_by(table.c.id)
        seen = await db.rows(every_row.where(visible(table, viewer)))
        assert seen
        assert [row for row in await db.rows(every_row) if is_visible(table, viewer, row._asdict())] == seen


async def test_a_failed_transaction_stores_nothing_and_tells_no_listener(db):
    heard = []
    db.listen(memories, lambda before, after: heard.append(after.text))
    with pytest.raises(ZeroDivisionError):
        async with db.transaction() as tx:
            await tx.insert(memories, scope=1, author=1, kind="fact", text="lost", at=0)
            raise ZeroDivisionError
    async with db.transaction() as tx:
        await tx.insert(memories, scope=2**52, author=1, kind="fact", text="a\0b \ud83d 😀'; --", at=0)
    stored = [row.text for row in await db.rows(select(memories))]
    assert stored == ["ab ? 😀'; --"]
    assert heard == stored


async def test_only_one_holds_a_lock(db):
    async with Lock(db) as second:
        async with Lock(db) as first:
            assert await first.try_acquire()
            assert not await second.try_acquire()
        await asyncio.wait_for(second.wait(), 10)


async def test_the_ledger_adds_up_across_starts_and_keeps_a_reserve(db):
    for _ in range(2):
        ledger = Ledger(db)
        await ledger.load()
        for _ in range(4):
            ledger.record(7, "model", "chat", 10, 1)
        await ledger.flush()
    assert [row[-3:] for row in await db.rows(select(usage))] == [(8, 80, 8)]
    assert ledger.allows_background("model", 100)
    assert not ledger.allows_background("model", 10)


async def test_finished_rows_are_pruned_and_waiting_ones_never(db):
    mine = {"scope": 1, "author": 1}
    await db.execute(insert(inbox), [mine | {"topic": 0, "key": str(done), "done": done} for done in (None, 1, 1e9)])
    await db.execute(insert(receipts).values(**mine, at=1, source=1, key="k", text="x"))
    await prune(db, 1e9)
    assert {row.key for row in await db.rows(select(inbox))} == {"None", "1000000000.0"}
    assert await db.value(select(func.count()).select_from(receipts)) == 0


async def test_usage_is_kept_when_its_transaction_rolls_back(db):
    ledger = Ledger(db)
    ledger.record(7, "model", "chat", 10, 1)
    with pytest.raises(ZeroDivisionError):
        async with db.transaction() as tx:
            await ledger.save(tx)
            ledger.record(7, "model", "chat", 10, 1)
            raise ZeroDivisionError
    await ledger.flush()
    assert [row[-3:] for row in await db.rows(select(usage))] == [(2, 20, 2)]


async def test_a_statement_that_can_never_succeed_is_no_outage(db):
    too_long_for_an_index = insert(marks).values(name=secrets.token_hex(9000), value="")
    with pytest.raises(exc.DBAPIError) as raised:
        await db.execute(text("SELECT * FROM nowhere") if db.is_sqlite else too_long_for_an_index)
    assert not isinstance(raised.value, UNAVAILABLE)
