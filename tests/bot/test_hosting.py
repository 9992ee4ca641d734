import asyncio
import os
import signal
import socket
import time
import zipfile
from contextlib import suppress
from unittest.mock import AsyncMock

import httpx
import psutil
import psycopg
import pytest
from sqlalchemy import exc, make_url, select, text, update

from bot import health, storage
from bot.config import StartError
from bot.delivery import dispatcher
from bot.delivery.retrying import retry_forever
from memory.store import database, sqlite
from memory.store.tables import inbox, metadata
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import Reply, call
from tests.support.outside import free_port
from tests.support.world import FRIEND, until

REMINDER = call("create_reminder", task="water the ferns", when="2031-05-01T09:00")


def needs_postgres(world):
    if not world.env["DATABASE_URL"]:
        pytest.skip("TEST_POSTGRES_URL is not set")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
async def test_a_turn_cut_off_after_its_tool_ran_goes_on_in_a_standby(world, how):
    first = await world.spawn_worker()
    me = world.person()
    world.spawn("run")
    world.gemini.will(REMINDER, Reply("Too late.", wait=60), "It is set.")
    me.post("Look after my plants")
    await until(lambda: len(world.gemini.asked) == 2 and "Standing by" in world.log, 60)
    first.send_signal(how)
    assert (await me.answer()).startswith("It is set.\n\n⏰ water the ferns")
    exit_code = -9 if how == signal.SIGKILL else 0
    assert first.wait(5) == exit_code
    assert len(await world.db.rows(select(schedule))) == 1
    assert "plants" not in world.log


@pytest.mark.parametrize(("seconds", "tries"), [(0.3, 1), (30, 2)])
async def test_a_stop_waits_a_little_for_a_message_that_is_on_its_way(world, seconds, tries):
    worker = await world.spawn_worker()
    me = world.person()
    sends = []

    def slowly(method, params):
        if method == "sendMessage":
            sends.append(params["text"])
            if len(sends) == 1:
                worker.terminate()
                time.sleep(seconds)

    world.telegram.interfere = slowly
    world.gemini.will("First. " * 500 + "\n\n" + "Second. " * 400)
    me.post("Go on")
    assert await asyncio.to_thread(worker.wait, 20) == 0
    assert len(sends) == 1
    await world.start()
    await world.settled()
    assert [text[:5] for text in sends] == ["First"] * tries + ["Secon"]


async def test_a_connection_lost_between_a_send_and_its_record_repeats_nothing(world, me, caplog):
    needs_postgres(world)
    records = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database()"
    await me.say("/help")
    assert await world.db.rows(text(f"{records} AND query LIKE 'DELETE FROM outbox%'"))
    world.gemini.will("Once.")
    assert await me.say("Hello") == "Once."
    assert "Starting over" in caplog.text


async def test_a_call_whose_result_was_not_stored_is_found_and_not_made_again(world, me):
    world.feeds.wait = 60
    world.gemini.will(Reply(calls=[*REMINDER.calls, ("get_stock_price", {"symbol": "ACME"})]), "Both.")
    me.post("Do both")
    await until(lambda: world.db.rows(select(schedule)))
    world.feeds.wait = 0
    await world.start()
    assert (await me.answer()).count("water the ferns") == 1
    assert len(await world.db.rows(select(schedule))) == 1
    assert world.gemini.asked[-1].results[0]["output"]["task"] == "water the ferns"


async def test_a_message_that_was_started_five_times_is_set_aside(world, me):
    world.gemini.will(Reply("Never.", wait=60), "Next.")
    me.post("Poison")
    await until(lambda: world.gemini.asked)
    await world.stop()
    await world.db.execute(update(inbox).values(starts=5))
    await world.start()
    assert "set it aside" in await me.answer()
    assert await me.say("Hello") == "Next."


async def test_kills_in_quick_succession_are_not_blamed_on_a_message(world, monkeypatch):
    world.gemini.otherwise = Reply("Never.", wait=60)
    me = world.person()
    await world.start()
    me.post("Innocent")
    await until(lambda: world.gemini.asked)
    await world.stop()
    await world.db.execute(update(inbox).values(starts=dispatcher.SUSPECT_STARTS))
    monkeypatch.setattr(dispatcher, "SETTLING_SECONDS", 60)
    monkeypatch.setattr(dispatcher.Dispatcher, "refund_starts", AsyncMock())  # As in a kill.
    for _kill in range(4):
        await world.start()
        world.person(FRIEND).post("/help")
        await until(lambda: not world.telegram.unconfirmed)
    assert len(world.gemini.asked) == 1
    world.gemini.will("At last.")
    monkeypatch.setattr(dispatcher, "SETTLING_SECONDS", 0)
    await world.start()
    assert await me.answer() == "At last."


async def test_orderly_restarts_do_not_count_against_a_message(world, me):
    world.gemini.will(*[Reply("Never.", wait=60)] * 6, "At last.")
    me.post("Slow")
    for count in range(1, 7):
        await until(lambda count=count: len(world.gemini.asked) == count)
        await world.start()
    assert await me.answer() == "At last."


async def test_a_full_disk_confirms_no_update_and_recovers(world, monkeypatch, caplog):
    if world.env["DATABASE_URL"]:
        pytest.skip("this fills SQLite")
    await world.start()
    pages = await world.db.value(text("PRAGMA page_count"))
    monkeypatch.setattr(sqlite, "PRAGMAS", (*sqlite.PRAGMAS, f"max_page_count = {pages}"))
    await world.start()
    world.gemini.will("Stored.")
    me = world.person()
    me.post("😀" * 2000)
    await until(lambda: "disk is full" in caplog.text)
    assert world.telegram.unconfirmed
    assert not world.gemini.asked
    monkeypatch.undo()
    await world.start()
    assert await me.answer() == "Stored."


async def test_an_answer_that_cannot_be_committed_yet_is_not_paid_for_twice(world, me, monkeypatch):
    async def fail_once(tx, statement, values=None):
        if "INSERT INTO outbox" in str(statement) and not failed:
            failed.append(statement)
            raise exc.OperationalError("", None, Exception("database or disk is full"))
        return await execute(tx, statement, values)

    failed = []
    execute = database.Transaction.execute
    monkeypatch.setattr(database.Transaction, "execute", fail_once)
    world.gemini.will("Once.")
    assert await me.say("Hi") == "Once."
    assert failed


async def test_a_worker_that_loses_its_connections_starts_over_and_loses_nothing(world, me, caplog):
    needs_postgres(world)
    world.gemini.will(Reply("Too late.", wait=60), "Still here.")
    me.post("Hi")
    await until(lambda: world.gemini.asked)
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    await world.db.aclose()
    await world.db.rows(text(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"))
    assert await me.answer() == "Still here."
    assert "database" in caplog.text


async def test_a_worker_that_never_hears_of_losing_its_lock_is_cut_off(world):
    needs_postgres(world)
    direct = make_url(world.env["DATABASE_URL"])
    links = {}

    async def relay(reader, writer):
        answers, server = await asyncio.open_connection(direct.host, direct.port)
        port = server.get_extra_info("sockname")[1]
        links[port] = server

        async def pump(source, sink):
            with suppress(OSError):
                while data := await source.read(65536):
                    if port in links:
                        sink.write(data)
            if port in links:
                sink.close()

        await asyncio.gather(pump(reader, server), pump(answers, writer))
        writer.close()

    proxy = await asyncio.start_server(relay, "127.0.0.1")
    db = world.db
    through_proxy = direct.set(port=proxy.sockets[0].getsockname()[1])
    await world.spawn_worker(DATABASE_URL=through_proxy.render_as_string(hide_password=False))
    holder = "pg_stat_activity JOIN pg_locks USING (pid) WHERE locktype = 'advisory' AND datname = current_database()"
    port = await db.value(text(f"SELECT client_port FROM {holder}"))
    world.env["DATABASE_URL"] = direct.render_as_string(hide_password=False)
    world.spawn("run")
    await until(lambda: "Standing by" in world.log, 60)
    world.gemini.otherwise = Reply("Once.", wait=2.5)
    me = world.person()
    me.post("Hi")
    await until(lambda: world.gemini.asked)
    links.pop(port).close()
    await until(lambda: len(world.gemini.asked) == 2 and time.time() > world.gemini.asked[1].at + 3)
    assert await me.answer() == "Once."
    proxy.close()


async def test_a_database_that_turns_read_only_is_waited_for(world, me, caplog):
    needs_postgres(world)
    name = world.db.url.database
    with psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
        await until(lambda: caplog.text.count("The worker is waiting") > 1)
        assert "FAILED  Database" in (await world.cli("doctor")).stdout
        admin.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    await world.db.aclose()
    assert "commands" in await me.say("/help")


async def test_a_job_whose_cancellation_comes_back_as_an_error_still_ends():
    async def query():
        try:
            await asyncio.sleep(1)
        except asyncio.CancelledError:
            raise exc.OperationalError("", None, Exception("the connection is closed")) from None

    job = asyncio.create_task(retry_forever("A job", query))
    await asyncio.sleep(0)
    job.cancel()
    with pytest.raises(asyncio.CancelledError):
        await job


async def test_a_standby_waits_for_the_health_port_and_doctor_names_it(world):
    first = await world.spawn_worker()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        world.env["HEALTH_PORT"] = str(port)
        standby = world.spawn("run")
        await until(lambda: "Standing by" in world.log, 60)
        first.kill()
        assert "commands" in await world.person().say("/help")
    await until(lambda: any(link.laddr.port == port for link in psutil.Process(standby.pid).net_connections()))
    standby.kill()
    standby.wait()
    with socket.create_server(("127.0.0.1", port)):
        report = await world.cli("doctor")
        assert report.returncode == 1
        assert "HEALTH_PORT" in report.stdout


async def test_an_upload_that_there_is_no_room_for_is_refused_and_holds_up_nothing(world, me, monkeypatch):
    if world.env["DATABASE_URL"]:
        pytest.skip("this fills SQLite")
    pages = await world.db.value(text("PRAGMA page_count"))
    monkeypatch.setattr(sqlite, "PRAGMAS", (*sqlite.PRAGMAS, f"max_page_count = {pages + 50}"))
    await world.start()
    assert "too full" in await me.upload("big.txt", b"word " * 200_000)
    world.gemini.will("Here.")
    assert await me.say("Hello") == "Here."


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_each_hosts_spelling_of_the_address_works(world, scheme):
    world.env["DATABASE_URL"] = f"{scheme}://user:p%40ss@db.internal:5432/app?sslmode=require"
    url = storage.database_url(world.settings)
    assert url.drivername == "postgresql+psycopg"
    assert url.password == "p@ss"
    assert url.query == {"sslmode": "require"}


@pytest.mark.parametrize("variable", ["DYNO", "RAILWAY_ENVIRONMENT_ID", "RENDER", "FLY_APP_NAME"])
def test_sqlite_is_refused_on_a_disk_that_is_wiped_and_accepted_on_a_volume(world, monkeypatch, variable):
    world.env["DATABASE_URL"] = None
    monkeypatch.setenv(variable, "1")
    monkeypatch.setattr("pathlib.Path.is_mount", lambda path: False)
    with pytest.raises(StartError, match="DATABASE_URL"):
        storage.database_url(world.settings)
    monkeypatch.setattr("pathlib.Path.is_mount", lambda path: path == world.folder)
    monkeypatch.setenv("DOKKU_APP_TYPE", "herokuish")
    assert storage.database_url(world.settings).get_backend_name() == "sqlite"


async def rows_by_table(world):
    tables = [table for table in metadata.sorted_tables if table.name != "marks"]
    return {table.name: await world.db.rows(select(table).order_by(*table.primary_key)) for table in tables}


async def test_a_backup_moves_everything_to_the_other_kind_of_database_and_back(world, me, friend, new_postgres):
    await me.use(REMINDER, call("update_settings", home="Osaka"), saying="Zoë's ferns 🌿")
    await friend.say("/remember I row")
    assert (await world.cli("backup", "first.zip")).returncode == 0
    assert "in use" in (await world.cli("restore", "first.zip")).stderr
    await world.stop()
    assert "already has data" in (await world.cli("restore", "first.zip")).stderr
    await world.db.execute(inbox.delete())  # As pruning does: these ids must still not be used again.
    before = await rows_by_table(world)
    for number, url in enumerate([None, new_postgres(), None]):
        assert (await world.cli("backup", "copy.zip")).returncode == 0
        await world.move_to(DATA_DIR=str(world.folder / f"move{number}"), DATABASE_URL=url)
        assert "Restored" in (await world.cli("restore", "copy.zip")).stdout
        assert await rows_by_table(world) == before
    await world.start()
    assert "Undone" in await friend.tap("Undo")
    assert "🧠 I sail" in await me.say("/remember I sail")
    assert (world.folder / "copy.zip").stat().st_mode & 0o077 == 0


async def test_a_damaged_backup_changes_nothing_and_a_backup_overwrites_no_other_file(world, me):
    await me.say("/remember I row")
    await world.cli("backup", "good.zip")
    with zipfile.ZipFile("good.zip") as good, zipfile.ZipFile("short.zip", "w") as short:
        for name in good.namelist():
            short.writestr(name, b"" if name == "memories.jsonl" else good.read(name))
    (world.folder / "cut.zip").write_bytes((world.folder / "good.zip").read_bytes()[:-40])
    for name in ("short.zip", "cut.zip"):
        done = await world.cli("restore", name, DATA_DIR="empty", DATABASE_URL=None)
        assert "damaged" in done.stderr
        assert not (world.folder / "empty").exists()
    os.mkfifo(world.folder / "pipe")
    for name in ("cut.zip", "pipe"):
        assert "left alone" in (await world.cli("backup", name)).stderr


async def test_health_and_metrics(world, monkeypatch):
    port = free_port()
    await world.start(HEALTH_PORT=str(port))
    await world.person(FRIEND).say("/help")
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client:
        assert (await client.get("/healthz")).status_code == 200
        metrics = (await client.get("/metrics")).text
        assert "scrubjay_inbox_waiting 0.0\n" in metrics
        assert 'message_wait_seconds_bucket{le="+Inf"}' in metrics
        assert "reminder_lateness_seconds_count" in metrics
        assert "model_errors_total" in metrics
        monkeypatch.setattr(health, "STALL_SECONDS", 0)
        stalled = await client.get("/healthz")
        assert stalled.status_code == 503
        assert "polling" in stalled.text
        assert "scheduler" in stalled.text


async def test_a_database_that_only_doctor_has_used_takes_a_restore(world, me):
    await world.cli("backup", "copy.zip")
    await world.start(DATA_DIR="fresh", DATABASE_URL=None)
    await world.stop()
    await world.cli("doctor")
    assert "Restored" in (await world.cli("restore", "copy.zip")).stdout
