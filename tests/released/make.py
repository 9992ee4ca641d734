"""Makes a release's fixture, by using its bot among the stand-ins until every table has rows of every kind.

Run it in a clean checkout of the release's commit, and name the folder after that release's newest migration:

    git worktree add ../release COMMIT && cd ../release
    PYTHONPATH=. uv run python ../scrubjay/tests/released/make.py ../scrubjay/tests/released/0001

A fixture is made once and never changes. The script is for the newest release, so extend it for the next one.
"""

import asyncio
import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import text

from tests.support.calendar import create, event, ics, listed, output
from tests.support.gemini import Reply, call, failure
from tests.support.outside import Web
from tests.support.telegram import refusal
from tests.support.world import FRIEND, GROUP, OWNER, STRANGER, World, until

FORWARD = {"type": "hidden_user", "sender_user_name": "Harbour office", "date": 1}


async def choose_settings(me, friend):
    await me.say("/timezone Europe/Berlin")
    await me.say("/persona Speak like a lighthouse keeper")
    await output(friend, "update_settings", home="Osaka", units="imperial")
    await friend.say("/settings")
    await friend.tap("Learn facts")


async def fill_memory(world, me, friend, group):
    world.gemini.will("Good to know.")
    await me.say("The boiler was mended by Ms Vasquez 🔧")
    await me.say("/new")
    await me.say("/remember My boat is called Petrel")
    await me.say("/remember I live on Alder Street")
    await output(me, "remember", fact="I live on Birch Lane", replaces="Alder Street")
    await me.say("/remember My locker code is zq4821")
    await friend.say("/remember My cat is called Müsli")
    await group.say("/remember The club meets on Thursdays")
    imported = {"id": "note-1", "text": "The spare key is under the geranium"}
    Path("notes.jsonl").write_text(json.dumps(imported) + "\n")
    done = await world.cli("memory", "import", "--user", me.id, "notes.jsonl")
    assert done.returncode == 0, done.stderr


async def fill_schedule(world, me, group):
    await output(me, "create_reminder", task="renew the mooring", when="2091-05-01T09:00")
    await output(me, "create_reminder", task="put the bins out", when="2091-05-01T19:00", repeat="FREQ=WEEKLY")
    pills = await output(me, "create_reminder", task="take the pills", when="2091-05-02T08:00", repeat="FREQ=DAILY")
    await output(me, "update_reminder", id=pills["id"], when="2091-05-02T10:00", next_only=True)
    dentist = await output(me, "create_reminder", task="call the dentist", when="2091-06-01T11:00")
    await output(me, "cancel", id=dentist["id"])
    await output(me, "schedule_task", instruction="sum up the tides", when="2091-05-04T18:00", repeat="FREQ=WEEKLY")
    await output(me, "watch_price", symbol="ACME", above=500)
    await me.say("/briefing 7:30")
    await output(me, "set_timer", duration_minutes=0.02, label="drain the pasta")
    await until(lambda: any(message.text == "⏰ drain the pasta" for message in me.messages))
    await me.say("/reminders")
    await world.person(FRIEND, GROUP).use(call("show_lists"))
    await output(group, "create_reminder", task="book the hall", when="2091-07-01T12:00", who="Friend")


async def fill_calendar(me, web):
    await create(me, "Eye test", "2091-03-06T15:00", place="High Street", alert_minutes=30)
    await create(me, "Choir", "2091-03-05T19:00", repeat="FREQ=WEEKLY;COUNT=4")
    found = await listed(me, "2091-03-10", "2091-03-24")
    await output(me, "update_calendar_event", id=found[0]["id"], start="2091-03-13T20:00")
    await output(me, "delete_calendar_event", id=found[1]["id"])
    address = web.serve("/club.ics", ics(event("regatta", ":20910317T090000Z", title="Regatta")), "text/calendar")
    await me.say(f"/calendar subscribe {address}")


async def fill_lists_and_files(me, group):
    await me.say("/list to-do: oil the hinges")
    await group.say("/list shopping: milk, eggs, flour")
    await group.tap("eggs")
    await me.use(call("save_file", name="packing.md", content="- wool socks"))
    await me.use(call("save_file", name="packing.md", content="- rain jacket"))
    await me.upload("spending.csv", b"item,amount\nrope,12.5\npaint,30.25\n", "text/csv")


async def leave_cards_waiting(world, me):
    await me.say("/forget locker code")
    world.gemini.will(call("remember", fact="The harbour gate shuts at dusk"), "It waits for your tap.")
    await me.say("From now on the harbour gate shuts at dusk.", forward_origin=FORWARD)


async def let_a_guest_in(world, me):
    """The guest has no time zone, so their reminder waits for one. A second invitation stays open."""
    guest = world.person(STRANGER)
    await guest.say(f"/start {await invite(me)}")
    await guest.say("/remind 2091-08-01 9am water the ferns")
    await invite(me)


async def invite(me):
    return re.search(r"start=([\w-]+)", await me.say("/invite"))[1]


async def leave_work_undone(world, me, friend, group):
    """A turn that failed after its tool ran, a file and an answer that were never sent, and a turn that is cut off."""
    world.gemini.will(call("change_list", name="to-do", action="add", items=["paint the oars"]), failure(400))
    await me.say("Note that the oars need paint")

    def block_friend(method, params):
        if method.startswith("send") and int(params["chat_id"]) == FRIEND:
            raise refusal(403, "Forbidden: bot was blocked by the user")

    world.telegram.interfere = block_friend
    world.gemini.will(call("save_file", name="haiku.txt", content="An old pond"), "Here is your haiku.")
    friend.post("Write me a haiku")
    await until(lambda: world.db.rows(text("SELECT id FROM outbox WHERE outgoing LIKE '%your haiku%'")))

    async def all_embedded():
        return not await world.db.rows(text("SELECT id FROM memories WHERE vector IS NULL"))

    await until(all_embedded, 120)
    world.gemini.will(call("change_list", name="shopping", action="add", items=["honey"]), Reply("Late.", wait=600))
    group.post("@scrubjay_test_bot we need honey")
    await until(lambda: not world.gemini.script)


async def use_the_bot(world, web):
    await world.start(DEFAULT_TIMEZONE=None)
    me = world.person()
    friend = world.person(FRIEND)
    group = world.person(OWNER, GROUP)
    await choose_settings(me, friend)
    await fill_memory(world, me, friend, group)
    await fill_schedule(world, me, group)
    await fill_calendar(me, web)
    await fill_lists_and_files(me, group)
    await let_a_guest_in(world, me)
    await leave_cards_waiting(world, me)
    await leave_work_undone(world, me, friend, group)
    await world.stop()


async def save(world, target):
    done = await world.cli("backup", "backup.zip")
    assert done.returncode == 0, done.stderr
    shutil.copyfile("backup.zip", target / "backup.zip")
    database = world.folder / "data/scrubjay.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (target / "scrubjay.db.gz").write_bytes(gzip.compress(database.read_bytes()))


def chats(world):
    """The bot's messages that have buttons, and the first id that Telegram has not used."""
    messages = [
        {"id": message.id, "chat": message.chat, "text": message.text, "buttons": message.buttons}
        for message in world.telegram.shown
        if message.buttons
    ]
    return {"next_id": next(world.telegram.ids), "messages": messages}


async def main(target):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as monkeypatch:
        os.chdir(folder)
        world = World(Path(folder))
        began = int(time.time())
        try:
            await use_the_bot(world, Web(world.server, monkeypatch))
            await save(world, target)
        finally:
            await world.close()
    assert not world.gemini.mistakes
    notes = {"commit": commit, "began": began, **chats(world)}
    (target / "chats.json").write_text(json.dumps(notes, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute()))
