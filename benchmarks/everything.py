"""Each command, tool and subcommand, on a usual amount of data and on ten times as much; then the saturation rate.

    python -m benchmarks.everything [--postgres URL]

A time runs from the message to its last reply, with a model that answers at once. The first use of each is timed, so
it includes loading libraries. A stall is the longest that the event loop went without running.
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path

import psutil
from sqlalchemy import func, insert, select

from memory.store.migrate import migrate
from memory.store.tables import inbox, memories, turns, users
from memory.store.tables.subjects.lists import list_items
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import Reply, call, failure
from tests.support.outside import HomeAssistant, Mailbox
from tests.support.world import OWNER, World, until

WATCHER = """
import asyncio, time
from tools.kit import fetch

fetch.is_public = lambda address: str(address) == "127.0.0.1"  # The pages are the stand-ins' own.

async def watch():
    while True:
        began = time.monotonic()
        await asyncio.sleep(0.005)
        if (late := time.monotonic() - began - 0.005) > 0.01:
            with open("stalls", "a") as stalls:
                print(late, file=stalls)

task = asyncio.get_running_loop().create_task(watch())
"""
COMMANDS = ["/start", "/help", "/tools", "/settings", "/timezone Osaka", "/persona A pirate", "/usage", "/users"]
COMMANDS += ["/invite", "/weather Lisbon", "/stock ACME", "/remember I row", "/memories", "/memories word7", "/why"]
COMMANDS += ["/remind tomorrow 9am stretch", "/reminders", "/calendar", "/calendar export", "/list", "/briefing"]
COMMANDS += ["/translate German Good morning", "/export", "/new", "/stop"]
TODAY = datetime.now(UTC).date()
WEEK = {"start": str(TODAY), "end": str(TODAY + timedelta(7))}
CALLS = [
    call("get_weather", location="Osaka"),
    call("get_stock_price", symbol="TEA.L"),
    call("get_stock_history", symbol="ACME"),
    call("watch_price", symbol="ACME", below=1),
    call("create_reminder", task="tea", when="in 2 hours", repeat="FREQ=DAILY"),
    call("list_reminders"),
    call("create_calendar_event", title="Lunch", start=f"{TODAY + timedelta(1)}T12:00", repeat="FREQ=WEEKLY"),
    call("list_calendar_events", **WEEK),
    call("find_free_time", **WEEK),
    call("change_list", name="shopping", action="add", items=["milk"]),
    call("remember", fact="I sail"),
    call("recall", query="word7 word99"),
    call("calculate", expression="2^200 / 3"),
    call("save_file", name="notes.md", content="words " * 500),
    call("read_file", name="notes.md"),
    call("query_table", sql="select sum(amount) from spending"),
    call("delete_file", name="spending.csv"),
    call("set_timer", duration_minutes=600),
    call("schedule_task", instruction="Sum up", when="in 9 hours"),
    call("update_reminder", id=1, when="in 3 hours"),
    call("cancel", id=2),
    call("update_calendar_event", id="1", title="Renamed"),
    call("delete_calendar_event", id="2"),
    call("show_lists"),
    call("list_files"),
    call("update_settings", units="metric"),
    call("count_words", text="words " * 500),
    call("get_current_datetime", timezone="Asia/Tokyo"),
    call("convert_currency", amount=20, source="EUR", target="USD"),
    call("get_news", topic="jays"),
    call("notes_about"),
]
APPROVED = {
    "Send": call("send_email", recipient="team@example.org", subject="Late", body="words " * 500),
    "Confirm": call("set_thermostat", temperature=20),
}
GROUNDED = {"content": {"parts": [{"text": "Acorns."}]}, "groundingMetadata": {"webSearchQueries": ["jays"]}}
RAN = {"content": {"parts": [{"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "42"}}]}}
dice = random.Random(1)


def sentence():
    return " ".join(f"word{int(dice.paretovariate(0.5))}" for _ in range(20))


def calendar(count):
    days = (TODAY + timedelta(dice.randrange(-700, 300)) for _ in range(count))
    events = (
        f"BEGIN:VEVENT\nUID:{n}\nSUMMARY:Event {n}\nDTSTART:{d:%Y%m%d}T090000Z\nEND:VEVENT\n"
        for n, d in enumerate(days)
    )
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n".encode()


def serve_the_web(world, scale):
    paragraphs = "".join(f"<p>{sentence()}. <a href='/{n}'>More</a> {sentence()}.</p>" for n in range(100 * scale))
    stories = "".join(f"<item><title>{sentence()}</title></item>" for _ in range(100 * scale))
    world.server.routes |= {
        "/page": lambda request: f"<html><body><article>{paragraphs}</article></body></html>".encode(),
        "/rss/search": lambda request: f'<rss version="2.0"><channel>{stories}</channel></rss>'.encode(),
        "/w/api.php": lambda request: {
            "query": {"pages": [{"index": 1, "title": "Jay", "fullurl": "", "extract": ""}]}
        },
        "/v2/rate/EUR/USD": lambda request: {"rate": 1.1, "date": str(TODAY)},
    }
    servers = {"notes": {"command": sys.executable, "args": ["-P", find_spec("tests.support.mcp_server").origin]}}
    (world.folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    world.env |= HomeAssistant(world.server).env | {"MCP_CONFIG": "mcp.json"}


async def fill(world, scale):
    mine, now = {"scope": OWNER, "author": OWNER}, time.time()
    said = (json.dumps({"text": sentence(), "steps": [{"text": sentence()}]}) for _ in range(1000 * scale))
    await migrate(db := world.db)
    await db.execute(insert(turns), [mine | {"topic": 0, "at": now - n, "body": body} for n, body in enumerate(said)])
    await db.execute(insert(users), [{"id": n, "name": f"User {n}"} for n in range(1, 100 * scale + 1)])
    reminder = mine | {"topic": 0, "kind": "reminder", "text": "chore"}
    await db.execute(insert(schedule), [reminder | {"due": now + 9000 * n} for n in range(1, 20 * scale)])
    await db.execute(insert(list_items), [mine | {"name": "shopping", "text": f"{n}"} for n in range(20 * scale)])
    (world.folder / "notes.jsonl").write_text(
        "".join(json.dumps({"text": sentence()}) + "\n" for _ in range(2000 * scale))
    )


async def measure(world, scale):
    figures, me, stalls = {}, world.person(), world.folder / "stalls"

    async def timed(name, work):
        stalls.write_text("")
        began = time.time()
        done = await work
        assert not getattr(done, "returncode", 0) and "went wrong" not in me.text, name
        ended = time.time() if hasattr(done, "returncode") or not me.messages else me.messages[-1].at
        figures[name] = ended - began, max(map(float, stalls.read_text().split()), default=0)

    await fill(world, scale)
    serve_the_web(world, scale)
    await timed("scrubjay --help", world.cli("--help"))
    await timed("scrubjay memory import", world.cli("memory", "import", "--user", OWNER, "notes.jsonl"))
    await timed("scrubjay memory search", world.cli("memory", "search", "--user", OWNER, "word7"))
    await world.spawn_worker()
    await asyncio.sleep(4)
    await timed("the first turn", me.say(sentence()))
    await timed("a later turn", me.say(sentence()))
    await timed("upload a calendar", me.upload("mine.ics", calendar(1000 * scale)))
    table = "name,amount\n" + "".join(f"item {n},{n}.50\n" for n in range(10_000 * scale))
    await timed("upload a table", me.upload("spending.csv", table.encode()))
    scan = b"%PDF-1.4" + dice.randbytes(1_000_000 * scale)
    await timed("a question with a PDF", me.upload("scan.pdf", scan, "application/pdf", caption="Sum it up"))
    for command in COMMANDS:
        await timed(command, me.say(command))
    for step in CALLS:
        await timed(step.calls[0][0], me.use(step))
        assert "output" in world.gemini.asked[-1].results[0], step
    page, search = f"{world.server.url}/page", call("web_search", query="jays")
    for name, *steps in (
        ("read_page", call("read_page", url=page)),
        ("web_search, by Google", search, Reply(candidate=GROUNDED)),
        ("web_search, refused", call("web_search", query="crows"), failure(429)),
        ("run_code", call("run_code", task="6 times 7"), Reply(candidate=RAN)),
    ):
        await timed(name, me.use(*steps, saying=page))
        assert "output" in world.gemini.asked[-1].results[0], name
    for label, step in APPROVED.items():
        await me.use(step)
        await timed(f"{step.calls[0][0]}, from the tap", me.tap(label))
        assert "✅" in me.text
    await timed("scrubjay backup", world.cli("backup", "copy.zip"))
    await timed("scrubjay restore", world.cli("restore", "copy.zip", DATA_DIR="restored", DATABASE_URL=None))
    await timed("scrubjay doctor", world.cli("doctor"))
    for command, label in (("/forget word99", "Forget"), ("/erase", "Erase")):
        await timed(command, me.say(command))
        await timed(f"tap {label}", me.tap(label))
    assert not await world.db.value(select(func.count()).select_from(memories))
    return figures


async def saturate(world, count=1000):
    """Turns a second up to the commit of the answer. Sending is held to Telegram's 30 a second."""
    worker = psutil.Process(world.processes[-1].pid)
    began, cpu = time.time(), sum(worker.cpu_times()[:2])
    for user in range(1, count + 1):
        world.person(user).post(sentence())

    async def answered():
        await asyncio.sleep(0.2)
        return await world.db.value(select(func.count()).where(inbox.c.author <= count, inbox.c.done > 0)) == count

    await until(answered, 300)
    seconds, busy = time.time() - began, sum(worker.cpu_times()[:2]) - cpu
    memory = worker.memory_info().rss / 1e6
    print(f"\n{count} users: {count / seconds:.0f} turns a second, {busy / seconds:.0%} of a core, {memory:.0f} MB")


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postgres", help="an empty database on this machine, for the larger size only")
    postgres, columns = parser.parse_args().postgres, []
    for scale in (10,) if postgres else (1, 10):
        with tempfile.TemporaryDirectory() as folder, Mailbox() as mailbox:
            world = World(Path(folder), postgres)
            (world.folder / "watcher.py").write_text(WATCHER)
            world.env |= {"ACCESS": "open", "PLUGINS_DIR": folder, "DAILY_EMBEDDING_QUOTA": "100000"} | mailbox.env
            world.gemini.otherwise = "All right."
            try:
                columns.append(await measure(world, scale))
                if scale == 10:
                    print(f"{'ms, and the stall in brackets':32}{'usual':>14}{'ten times':>14}")
                    for name in columns[0]:
                        cells = (f"{1000 * each[name][0]:.0f} ({1000 * each[name][1]:.0f})" for each in columns)
                        print(f"{name:32}" + "".join(f"{cell:>14}" for cell in cells).rjust(28))
                    await saturate(world)
            finally:
                await world.close()


if __name__ == "__main__":
    asyncio.run(main())
