"""What the largest inputs cost: the peak memory of the worker and its children, and the longest stall of its loop.

    python -m benchmarks.large_files [--postgres URL] [SCENARIO ...]

Each scenario has a worker of its own. Memory is anonymous memory, read from /proc, so this needs Linux. `mail` needs
Dovecot. With no scenario named, the slow ones are left out.
"""

import argparse
import asyncio
import json
import re
import tempfile
import time
from base64 import b64encode
from functools import partial
from pathlib import Path

from sqlalchemy import select

from memory.store.tables.subjects.files import unread_files
from tests.support.documents import zipped
from tests.support.dovecot import PASSWORD, Dovecot, letter
from tests.support.gemini import Reply, call, calls, failure
from tests.support.google_calendar import GoogleCalendar, timed
from tests.support.server import Status
from tests.support.world import World, until

from . import large_inputs
from .accounts import CALENDAR, filled_radicale, sample
from .stalls import StallLog
from .tree_memory import TreeMemory, own_megabytes

LARGEST_UPLOAD = 20 << 20
LONGEST_SECONDS = 300
GUESTS = range(7_000_000_001, 7_000_000_009)
# The worker opens only public addresses, and the pages are on this machine.
LOOPBACK_PLUGIN = """
from tools.kit import fetch

fetch.is_public = lambda address: address.is_loopback
"""


async def settled(world):
    await world.settled(LONGEST_SECONDS, pause=0.05)


async def say(person, text=None, **fields):
    person.post(text, **fields)
    await settled(person.world)
    return person.text


def document(person, name, content, mime="application/octet-stream"):
    return person.file(content, file_name=name, mime_type=mime)


async def upload(person, name, content, mime="application/octet-stream"):
    answer = await say(person, document=document(person, name, content, mime))
    assert re.search("📄|📅", answer), answer
    return answer


async def use(person, *each_call, saying="Please do it.", may_fail=False):
    """Have the model make these calls side by side, and return their responses."""
    gemini = person.world.gemini
    gemini.will(calls(*each_call), "Done.")
    await say(person, saying)
    results = next(asked.results for asked in reversed(gemini.asked) if asked.results)[-len(each_call) :]
    assert may_fail or not any("error" in result for result in results), results
    return results


def serve(world, path, content, kind):
    def route(request):
        raise Status(200, content, {"Content-Type": kind})

    world.server.routes[path] = route
    return world.server.url + path


def post_media(world):
    """Have eight chats each send a video, a voice note, a PDF or an album, all at once."""
    content = large_inputs.scan(LARGEST_UPLOAD)
    for number, user in enumerate(GUESTS):
        guest = world.person(user)
        video = guest.file(content, duration=5, width=1, height=1, mime_type="video/mp4")
        match number % 4:
            case 0:
                guest.post(video=video, caption="What is this?")
            case 1:
                guest.post(voice=guest.file(content, duration=5, mime_type="audio/ogg"))
            case 2:
                guest.post(document=document(guest, "scan.pdf", content, "application/pdf"), caption="Sum it up")
            case 3:
                guest.post(video=video, caption="What are these?", media_group_id=str(user))
                guest.post(video=video, media_group_id=str(user))


async def media(me):
    post_media(me.world)
    await settled(me.world)


async def refused(me):
    me.world.gemini.otherwise = failure(400, "Bad video.")
    await media(me)


async def photos(me):
    for _photo in range(40):
        await say(me, photo=[me.file(bytes(950_000), width=9, height=9)], caption="What is this?")


async def speech(me):
    """Speak the longest answer, of 200 seconds, in four chats at once."""
    audio = {"inlineData": {"mimeType": "audio/wav", "data": b64encode(large_inputs.speech(200)).decode()}}
    spoken = Reply(candidate={"content": {"parts": [audio]}})
    answer = large_inputs.words(500)
    me.world.gemini.otherwise = lambda asked: spoken if "speechConfig" in str(asked.body) else answer
    guests = [me.world.person(user) for user in GUESTS[:4]]
    for guest in guests:
        await guest.say("/settings")
        await guest.tap("Speak answers")
    for guest in guests:
        guest.post(voice=guest.file(b"sound", duration=2))
    await until(lambda: len(me.world.telegram.called("sendVoice")) == len(guests), LONGEST_SECONDS, pause=0.05)


async def charts(me):
    shares = {f"S{number}": ("Anvils", "USD", [90 + day % 50 for day in range(15_000)]) for number in range(10)}
    me.world.feeds.shares |= shares
    await use(me, *(call("get_stock_history", symbol=symbol, period="max") for symbol in shares))
    assert len(me.world.telegram.called("sendPhoto")) == len(shares)


async def pages(me):
    urls = [serve(me.world, f"/{shape}", page, "text/html") for shape, page in large_inputs.pages().items()]
    feed = serve(me.world, "/feed", large_inputs.feed(), "text/xml")
    reads = [call("read_page", url=url) for url in urls]
    await use(me, *reads, call("get_news", topic=feed), saying=" ".join([*urls, feed]))


async def table(me):
    await upload(me, "sales.csv", large_inputs.table(340_000), "text/csv")
    (counted,) = await use(me, call("query_table", sql="select count(*) from sales"))
    assert "340000" in str(counted)


async def workbook(me):
    await upload(me, "sales.xlsx", large_inputs.large_workbook())
    (counted,) = await use(me, call("query_table", sql="select count(*) from sales"))
    assert "299000" in str(counted)


async def word(me):
    await upload(me, "book.docx", large_inputs.word_document())
    await use(me, call("read_file", name="book.docx", page=2000))


async def archive(me):
    """A zip of two tables of 18 MB, one of them in UTF-16."""
    tables = {"one.csv": large_inputs.table(340_000), "two.csv": large_inputs.table(170_000).decode().encode("utf-16")}
    await upload(me, "all.zip", zipped(tables))
    (counted,) = await use(me, call("query_table", sql="select count(*) from one join two using (id)"))
    assert "170000" in str(counted)


async def chat(me):
    """Import a WhatsApp chat of 19 MB, and ask about it."""
    await upload(me, "chat.txt", large_inputs.whatsapp_chat())
    is_read = select(~select(unread_files).exists())
    await until(partial(me.world.db.value, is_read), LONGEST_SECONDS, pause=0.5)
    await say(me, f"What did Ann say about {large_inputs.words(2)}?")


async def reads(me):
    await upload(me, "book.txt", large_inputs.repeated(lambda: large_inputs.words(80) + ".\n", 12 << 20), "text/plain")
    await use(me, *(call("read_file", name="book.txt", page=1 + 4 * number) for number in range(30)))


async def runaway(me):
    await upload(me, "tiny.csv", large_inputs.table(2), "text/csv")
    sql = "with recursive t(s) as (select shop from tiny union all select s || 'x' from t) select s from t order by s"
    await use(me, call("query_table", sql=sql), may_fail=True)


async def export(me):
    """Export 80 MB of files, after asking for two of them back."""
    for number in range(4):
        await upload(me, f"scan{number}.pdf", large_inputs.scan(LARGEST_UPLOAD), "application/pdf")
    await use(me, *(call("open_attachment", name=f"scan{number}.pdf", send=True) for number in range(2)))
    await say(me, "/export")
    assert len(me.messages) == 2, me.text


async def memories(me):
    """Export 100,000 memories."""
    rows = "".join(json.dumps({"text": large_inputs.words(18)}) + "\n" for _row in range(100_000))
    (me.world.folder / "rows.jsonl").write_text(rows)
    await me.world.cli("memory", "import", "--user", me.id, "rows.jsonl", EMBEDDER="none")
    await say(me, "/export")


async def mail(me):
    """Read an email of 29 MB four times at once, and store its attachment."""
    with Dovecot() as dovecot:
        scan = ("scan.pdf", "application/pdf", large_inputs.scan(LARGEST_UPLOAD))
        dovecot.deliver(letter("Scan", attachments=[scan, ("logo.png", "image/png", large_inputs.noise(1 << 20))]))
        await say(me, f"/connect mail imaps://127.0.0.1:{dovecot.tls_port} ann {PASSWORD}")
        (found,) = await use(me, call("search_mail"))
        message = found["output"]["messages"][0]["id"]
        await use(me, *[call("read_mail", id=message)] * 4)
        await use(me, call("read_mail", id=message, attachment="scan.pdf"))


async def calendar(me):
    """Import 25,000 events in 16 MB, and export them."""
    assert "25000" in await upload(me, "all.ics", large_inputs.calendar())
    await say(me, "/calendar export")


async def calendar_again(me):
    """Import 25,000 events, and then another version of each."""
    await upload(me, "all.ics", large_inputs.calendar())
    assert "Changed: 25000" in await upload(me, "all.ics", large_inputs.calendar())


async def subscription(me):
    url = serve(me.world, "/all.ics", large_inputs.calendar(), "text/calendar")
    assert "25000" in await say(me, f"/calendar subscribe {url}")
    serve(me.world, "/all.ics", large_inputs.calendar(), "text/calendar")
    await say(me, "/calendar refresh")


async def google(me):
    """The first sync of 10,000 events."""
    server = me.world.google
    server.roles[CALENDAR] = "writer"
    await say(me, f"/connect google {CALENDAR}")
    (code,) = re.findall(r"\d{6}", str(server.shown(CALENDAR)))
    for title, start, notes, _repeats in sample(10_000):
        server.add(CALENDAR, summary=title, description=notes, **timed(start.isoformat()))
    await say(me, f"/connect {code}")
    assert "Up to date" in await say(me, "/calendar refresh")


async def caldav(me):
    """The first sync of 10,000 events."""
    with filled_radicale(me.world, 10_000) as (_radicale, command):
        await say(me, command)
        assert "Up to date" in await say(me, "/calendar refresh")


async def mixture(me):
    """The media of eight chats, a calendar and a table, while a chart is drawn and a page is read."""
    world = me.world
    url = serve(world, "/page", large_inputs.pages()["links"], "text/html")
    steps = calls(call("read_page", url=url), call("get_stock_history", symbol="ACME"))
    world.gemini.otherwise = lambda asked: steps if url in asked.text and not asked.results else "All right."
    post_media(world)
    for user, name, content in (
        (GUESTS[0], "some.ics", large_inputs.calendar(5000)),
        (GUESTS[1], "sales.csv", large_inputs.table(100_000)),
    ):
        world.person(user).post(document=document(me, name, content))
    await say(me, f"Read {url}")
    await say(me, "/export")


USUAL = (media, refused, photos, charts, pages, table, reads, runaway, export, mail, calendar, google, mixture)
SLOW = (workbook, word, archive, chat, speech, memories, calendar_again, subscription, caldav)
SCENARIOS = {scenario.__name__: scenario for scenario in (*USUAL, *SLOW)}


async def measure(world, scenario):
    stalls = StallLog(world)
    (world.folder / "loopback.py").write_text(LOOPBACK_PLUGIN)
    world.gemini.otherwise = "All right."
    world.google = GoogleCalendar(world.server)
    world.google.page_size = 2500
    guests = ",".join(map(str, GUESTS))
    worker = await world.spawn_worker(
        ALLOWED_USER_IDS=guests, FILE_QUOTA_MB="100", GOOGLE_SERVICE_ACCOUNT=world.google.key
    )
    me = world.person()
    await me.say("Hello")
    stalls.clear()
    began = time.monotonic()
    with TreeMemory(worker.pid) as memory:
        try:
            await scenario(me)
            failed = ""
        except AssertionError as error:
            failed = f"  FAILED: {error!s:.300}"
        await asyncio.sleep(0.5)
    print(
        f"{scenario.__name__:15} peak {memory.peak:3.0f} MB, the worker alone {memory.own_peak:3.0f} MB, "
        f"afterwards {own_megabytes(worker.pid):3.0f} MB, stall {1000 * stalls.longest():3.0f} ms, "
        f"{time.monotonic() - began:3.0f} s{failed}",
        flush=True,
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    names = f"{', '.join(each.__name__ for each in USUAL)}; slow: {', '.join(each.__name__ for each in SLOW)}"
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=names)
    parser.add_argument("--postgres", help="an empty database on this machine")
    options = parser.parse_args()
    for scenario in [SCENARIOS[name] for name in options.scenarios] or USUAL:
        with tempfile.TemporaryDirectory() as folder:
            world = World(Path(folder), options.postgres)
            try:
                await measure(world, scenario)
            finally:
                await world.close()


if __name__ == "__main__":
    asyncio.run(main())
