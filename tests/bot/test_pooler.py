"""Behind a real PgBouncer: session mode works, and the other modes are refused before any lock is taken."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import psycopg
import pytest
from sqlalchemy import text

from bot.config import StartError
from bot.storage import open_database
from tests.support.pgbouncer import PROGRAM, PgBouncer
from tests.support.world import until

LOCKS = text(
    "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)"
    " WHERE locktype = 'advisory' AND datname = current_database()"
)


@pytest.fixture
def pooler(world):
    if not world.env["DATABASE_URL"]:
        pytest.skip("TEST_POSTGRES_URL is not set")
    if not PROGRAM:
        pytest.skip("pgbouncer is not installed")
    pooler = PgBouncer(world.folder, world.env["DATABASE_URL"])
    yield pooler
    pooler.close()


def connect(url):
    return psycopg.AsyncConnection.connect(url, autocommit=True, prepare_threshold=None)


@asynccontextmanager
async def other_clients(url, count):
    """Clients that keep taking the pool's connections and giving them back."""
    finished = asyncio.Event()

    async def keep_busy():
        async with await connect(url) as connection:
            while not finished.is_set():
                await connection.execute("SELECT pg_sleep(random() / 200)")

    clients = [asyncio.create_task(keep_busy()) for _client in range(count)]
    try:
        yield
    finally:
        finished.set()
        await asyncio.gather(*clients)


async def fill_pool(url, size):
    """Have the pooler open this many server connections, and leave them idle."""
    async with AsyncExitStack() as stack:
        connections = [await stack.enter_async_context(await connect(url)) for _client in range(size)]
        await asyncio.gather(*(connection.execute("SELECT pg_sleep(0.1)") for connection in connections))


@pytest.mark.parametrize("mode", ["transaction", "statement"])
@pytest.mark.parametrize(
    ("size", "round_robin", "others"), [(1, 0, 0), (5, 0, 0), (2, 1, 0), (3, 1, 0), (1, 0, 3), (2, 0, 1), (4, 1, 8)]
)
async def test_a_pool_that_shares_sessions_is_refused_every_time(world, pooler, mode, size, round_robin, others):
    url = await pooler.start(pool_mode=mode, default_pool_size=size, server_round_robin=round_robin)
    world.env["DATABASE_URL"] = url
    await fill_pool(url, size)
    async with other_clients(url, others):
        for _start in range(10):
            with pytest.raises(StartError, match=r"^DATABASE_URL leads to a pooler"):
                async with open_database(world.settings):
                    pass


async def test_each_command_refuses_in_one_line_and_leaves_no_lock(world, db, pooler):
    await world.cli("backup", "copy.zip")
    world.env["DATABASE_URL"] = await pooler.start(pool_mode="transaction")
    for command in (["run"], ["chat"], ["restore", "copy.zip"]):
        done = await world.cli(*command)
        assert done.returncode == 1
        assert len(done.stderr.splitlines()) == 1
        assert "session mode" in done.stderr
    report = await world.cli("doctor")
    assert "FAILED  Database        DATABASE_URL leads to a pooler" in report.stdout
    assert await db.rows(LOCKS) == []
    assert world.telegram.polls == 0


async def test_in_session_mode_a_standby_takes_over_and_a_later_start_runs(world, db, pooler):
    url = await pooler.start(pool_mode="session", default_pool_size=30)
    me = world.person()
    async with other_clients(url, 2):
        first = await world.spawn_worker(DATABASE_URL=url)
    await me.say("/remember I row")
    standby = world.spawn("run")
    await until(lambda: "Standing by" in world.log, 60)
    first.kill()
    assert "I row" in await me.say("/memories")
    standby.terminate()
    await asyncio.to_thread(standby.wait)
    await world.spawn_worker()
    assert "I row" in await me.say("/memories")
