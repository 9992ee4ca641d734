"""Each command, tool and subcommand, on usual and tenfold data; then the saturation rate and the peak memory.

    python -m benchmarks.everything [--postgres URL] [--scales 1 10] [--users 1000] [--mcp]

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
from typing import NamedTuple

import psutil
from sqlalchemy import func, insert, select

from memory.store.migrate import migrate
from memory.store.tables import inbox, memories, turns, users
from memory.store.tables.subjects.lists import list_items
from memory.store.tables.subjects.logs import log_entries
from memory.store.tables.subjects.markets import holdings
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import Reply, call, failure
from tests.support.outside import HomeAssistant, Mailbox
from tests.support.world import OWNER, World, until

from . import large_files
from .stalls import StallLog
from .tree_memory import TreeMemory, own_megabytes

LOOPBACK_PLUGIN = """
from tools.kit import fetch

fetch.is_public = lambda address: str(address) == "127.0.0.1"  # The pages are the stand-ins' own.
"""
COMMANDS = [
    "/start",
    "/help",
    "/tools",
    "/settings",
    "/timezone Osaka",
    "/persona A pirate",
    "/usage",
    "/users",
    "/invite",
    "/weather Lisbon",
    "/stock ACME",
    "/stock ACME TEA.L",
    "/stock",
    "/log expenses 3,50 coffee",
    "/log",
    "/log expenses",
    "/log weight",
    "/log expenses export",
    "/timezone Lisbon until Sunday",
    "/timezone back",
    "/remind in 2 hours tablet until done",
    "/remember I row",
    "/memories",
    "/memories word7",
    "/why",
    "/remind tomorrow 9am stretch",
    "/reminders",
    "/calendar",
    "/calendar export",
    "/list",
    "/briefing",
    "/translate German Good morning",
    "/export",
    "/new",
    "/stop",
]
YEAR = 365 * 86400
TODAY = datetime.now(UTC).date()
WEEK = {"start": str(TODAY), "end": str(TODAY + timedelta(7))}
CALLS = [
    call("get_weather", location="Osaka"),
    call("get_stock_price", symbol="TEA.L"),
    call("get_stock_history", symbol="ACME"),
    call("watch_price", symbol="ACME", below=1),
    call("create_reminder", task="tea", when="in 2 hours", repeat="FREQ=DAILY"),
    call("list_reminders"),
    call("log_entry", log="expenses", value=12, note="lunch"),
    call("correct_log_entry", id=1, value=4),
    call("set_holding", symbol="ACME", shares=10),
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
]
BY_MONTH = "select substr(at, 1, 7) as month, sum(value) as spent from expenses group by 1 order by 1 desc limit 12"
VARIANTS = {
    "query_table, a log": call("query_table", sql=BY_MONTH),
    "query_table, with a chart": call("query_table", sql=BY_MONTH, chart="bar"),
    "save_file, appending": call("save_file", name="notes.md", content="one more line", append=True),
    "list_reminders, what was done": call("list_reminders", done_days=7),
    "update_reminder, done": call("update_reminder", id=3, done=True),
}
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
    events = []
    for number in range(count):
        day = TODAY + timedelta(dice.randrange(-700, 300))
        events.append(f"BEGIN:VEVENT\nUID:{number}\nSUMMARY:Event {number}\nDTSTART:{day:%Y%m%d}T090000Z\nEND:VEVENT\n")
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
    world.env |= HomeAssistant(world.server).env


def add_mcp_server(world):
    servers = {"notes": {"command": sys.executable, "args": ["-P", find_spec("tests.support.mcp_server").origin]}}
    (world.folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    world.env["MCP_CONFIG"] = "mcp.json"


async def fill(world, scale):
    db = world.db
    mine = {"scope": OWNER, "author": OWNER}
    now = time.time()
    said = (json.dumps({"text": sentence(), "steps": [{"text": sentence()}]}) for _ in range(1000 * scale))
    await migrate(db)
    await db.execute(insert(turns), [mine | {"topic": 0, "at": now - n, "body": body} for n, body in enumerate(said)])
    await db.execute(insert(users), [{"id": n, "name": f"User {n}"} for n in range(1, 100 * scale + 1)])
    reminder = mine | {"topic": 0, "kind": "reminder", "text": "chore"}
    await db.execute(insert(schedule), [reminder | {"due": now + 9000 * n} for n in range(1, 20 * scale)])
    await db.execute(insert(list_items), [mine | {"name": "shopping", "text": f"{n}"} for n in range(20 * scale)])
    await fill_records(world, scale)
    (world.folder / "notes.jsonl").write_text(
        "".join(json.dumps({"text": sentence()}) + "\n" for _ in range(2000 * scale))
    )


async def fill_records(world, scale):
    """Two logs, the record of what was done in the last year, and a portfolio."""
    db = world.db
    mine = {"scope": OWNER, "author": OWNER}
    now = time.time()
    for name, unit, count in (("expenses", "€", 2000 * scale), ("weight", "kg", 300 * scale)):
        entry = mine | {"name": name, "unit": unit, "note": "coffee"}
        times = (now - YEAR * n / count for n in range(count))
        await db.execute(insert(log_entries), [entry | {"at": at, "value": dice.uniform(1, 80)} for at in times])
    done = mine | {"topic": 0, "kind": "done", "text": "tablet", "due": now + YEAR}
    times = (now - YEAR * n / (1000 * scale) for n in range(1000 * scale))
    rings = [{"at": at, "done_at": at, "done_by": OWNER} for at in times]
    await db.execute(insert(schedule), [done | {"data": {"ring": ring}} for ring in rings])
    shares = {f"S{n}": (f"Share {n}", "USD", [90, 95]) for n in range(4 * scale)}
    world.feeds.shares |= shares
    await db.execute(insert(holdings), [mine | {"symbol": symbol, "shares": 10} for symbol in shares])


class Figure(NamedTuple):
    seconds: float
    stall: float


class Stopwatch:
    """Times one thing after another in the owner's chat, and keeps the figures by name."""

    def __init__(self, world):
        self.me = world.person()
        self.figures = {}
        self._world = world
        self._stalls = StallLog(world)

    async def chat(self, name, work):
        """Time something up to the last message that it brought."""
        self._stalls.clear()
        began = time.time()
        await work
        assert "went wrong" not in self.me.text, name
        ended = self.me.messages[-1].at if self.me.messages else time.time()
        self.figures[name] = Figure(ended - began, self._stalls.longest())

    async def subcommand(self, name, *arguments, **env):
        self._stalls.clear()
        began = time.time()
        done = await self._world.cli(*name.split(), *arguments, **env)
        assert done.returncode == 0, name
        self.figures[f"scrubjay {name}"] = Figure(time.time() - began, self._stalls.longest())


async def time_uploads(watch, scale):
    me = watch.me
    await watch.chat("upload a calendar", me.upload("mine.ics", calendar(1000 * scale)))
    table = "name,amount\n" + "".join(f"item {n},{n}.50\n" for n in range(10_000 * scale))
    await watch.chat("upload a table", me.upload("spending.csv", table.encode()))
    scan = b"%PDF-1.4" + dice.randbytes(1_000_000 * scale)
    await watch.chat("a question with a PDF", me.upload("scan.pdf", scan, "application/pdf", caption="Sum it up"))


async def time_tools(watch, world):
    me = watch.me
    mcp_calls = [call("notes_about")] if "MCP_CONFIG" in world.env else []
    for step in (*CALLS, *mcp_calls):
        await watch.chat(tool_name(step), me.use(step))
        assert "output" in world.gemini.asked[-1].results[0], step
    for name, step in VARIANTS.items():
        await watch.chat(name, me.use(step))
        assert "output" in world.gemini.asked[-1].results[0], name
    page = f"{world.server.url}/page"
    for name, *steps in (
        ("read_page", call("read_page", url=page)),
        ("web_search, by Google", call("web_search", query="jays"), Reply(candidate=GROUNDED)),
        ("web_search, refused", call("web_search", query="crows"), failure(429)),
        ("run_code", call("run_code", task="6 times 7"), Reply(candidate=RAN)),
    ):
        await watch.chat(name, me.use(*steps, saying=page))
        assert "output" in world.gemini.asked[-1].results[0], name
    for label, step in APPROVED.items():
        await me.use(step)
        await watch.chat(f"{tool_name(step)}, from the tap", me.tap(label))
        assert "✅" in me.text


def tool_name(step):
    name, _arguments = step.calls[0]
    return name


async def measure(world, scale):
    watch = Stopwatch(world)
    me = watch.me
    await fill(world, scale)
    serve_the_web(world, scale)
    await watch.subcommand("--help")
    await watch.subcommand("memory import", "--user", OWNER, "notes.jsonl")
    await watch.subcommand("memory search", "--user", OWNER, "word7")
    await world.spawn_worker()
    await asyncio.sleep(4)
    await watch.chat("the first turn", me.say(sentence()))
    await watch.chat("a later turn", me.say(sentence()))
    await time_uploads(watch, scale)
    for command in COMMANDS:
        await watch.chat(command, me.say(command))
    await time_tools(watch, world)
    await watch.subcommand("backup", "copy.zip")
    await watch.subcommand("restore", "copy.zip", DATA_DIR="restored", DATABASE_URL=None)
    await watch.subcommand("doctor")
    for command, label in (("/forget word99", "Forget"), ("/erase", "Erase")):
        await watch.chat(command, me.say(command))
        await watch.chat(f"tap {label}", me.tap(label))
    assert not await world.db.value(select(func.count()).select_from(memories))
    return watch.figures


def print_figures(figures_by_scale):
    headings = "".join(f"{f'scale {scale}':>14}" for scale in figures_by_scale)
    print(f"{'ms, and the stall in brackets':32}{headings}")
    columns = list(figures_by_scale.values())
    for name in columns[0]:
        line = f"{name:32}"
        for figures in columns:
            seconds, stall = figures[name]
            line += f"{1000 * seconds:.0f} ({1000 * stall:.0f})".rjust(14)
        print(line)


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


async def saturate(world, worker, count):
    """Count turns a second up to the commit of the answer, since sending is held to Telegram's 30 a second."""
    began = time.time()
    cpu_before = cpu_seconds(worker)
    for user in range(1, count + 1):
        world.person(user).post(sentence())

    async def answered():
        await asyncio.sleep(0.2)
        return await world.db.value(select(func.count()).where(inbox.c.author <= count, inbox.c.done > 0)) == count

    await until(answered, 300)
    seconds = time.time() - began
    busy = cpu_seconds(worker) - cpu_before
    memory = own_megabytes(worker.pid)
    print(f"\n{count} users: {count / seconds:.0f} turns a second, {busy / seconds:.0%} of a core, {memory:.0f} MB")


async def measure_worn_worker(world, worker):
    """Give some of the largest inputs to the worker that has been through all of the above."""
    await large_files.settled(world)
    world.telegram.calls.clear()
    for scenario in (large_files.table, large_files.charts, large_files.calendar, large_files.media):
        with TreeMemory(worker.pid) as memory:
            await scenario(world.person())
        print(f"then {scenario.__name__}: peak {memory.peak:.0f} MB, the worker alone {memory.own_peak:.0f} MB")


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postgres", help="an empty database on this machine, for the last scale only")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10], help="multiples of the usual amount of data")
    parser.add_argument("--users", type=int, default=1000, help="how many write at once, for the saturation rate")
    parser.add_argument("--mcp", action="store_true", help="also run an MCP server, whose memory then counts")
    options = parser.parse_args()
    scales = options.scales[-1:] if options.postgres else options.scales
    figures_by_scale = {}
    for scale in scales:
        with tempfile.TemporaryDirectory() as folder, Mailbox() as mailbox:
            world = World(Path(folder), options.postgres)
            (world.folder / "loopback.py").write_text(LOOPBACK_PLUGIN)
            world.env |= mailbox.env
            # The quota counts texts, and a tenth of it is the quota for a minute.
            world.env |= {"ACCESS": "open", "PLUGINS_DIR": folder, "DAILY_EMBEDDING_QUOTA": "10000000"}
            world.gemini.otherwise = "All right."
            if options.mcp:
                add_mcp_server(world)
            try:
                figures_by_scale[scale] = await measure(world, scale)
                if scale == scales[-1]:
                    print_figures(figures_by_scale)
                    worker = psutil.Process(world.processes[-1].pid)
                    await saturate(world, worker, options.users)
                    await measure_worn_worker(world, worker)
            finally:
                await world.close()


if __name__ == "__main__":
    asyncio.run(main())
