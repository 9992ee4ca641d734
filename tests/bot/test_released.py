"""What a release stored opens whole: in place, as its SQLite file or PostgreSQL database, and from a backup."""

import hashlib
import sqlite3
from base64 import b64encode
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, select

from memory.store.migrate import MIGRATIONS, migrate, upgrade
from memory.store.tables import groups
from tests.released.fixture import Fixture
from tests.support.calendar import listed, output
from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP, OWNER, STRANGER, until

# The SHA-256 of each released migration, with LF line ends.
RELEASED_MIGRATIONS = {
    "0001_the_first_schema.py": "19cf4ca60eb2cca781ba0f4fc056b24f1a289b6f6acb4151e3e4fd59810bd01c",
}


@pytest.fixture
def released():
    return Fixture("0001")


@pytest.fixture(params=["in place", "from a backup"])
def load(request, world, released):
    async def load():
        if request.param == "from a backup":
            released.write_backup(Path("backup.zip"))
            restored = await world.cli("restore", "backup.zip")
            assert restored.returncode == 0, restored.stderr
        elif world.env["DATABASE_URL"]:
            async with world.db.engine.begin() as connection:
                await connection.run_sync(released.fill_postgres)
        else:
            released.write_file(world.folder / "data/scrubjay.db")

    return load


@pytest.fixture
async def me(world, released, load):
    """The owner, once today's bot has started on the released data and finished what was left undone."""
    released.make_recent()
    await load()
    released.fill_chats(world.telegram)
    released.accept_signatures(world.gemini)
    world.gemini.otherwise = "All right."
    await world.start(DEFAULT_TIMEZONE=None)
    await world.settled()
    return world.person()


def stored_rows(connection, name, columns):
    """These columns of a table, in the form that a backup gives them."""
    schema = MetaData()
    schema.reflect(connection, only=[name])
    rows = [row._asdict() for row in connection.execute(select(*schema.tables[name].c[*columns]))]
    for row in rows:
        for column, value in row.items():
            if isinstance(value, bytes):
                row[column] = b64encode(value).decode()
    return rows


def schema_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(
            (name, (sql or "").split()) for name, sql in connection.execute("SELECT name, sql FROM sqlite_master")
        )


async def tap_old(person, words, label):
    """Tap a button on the oldest message that has these words and such a button."""
    for message in person.telegram.shown:
        buttons = [button for button in message.buttons if label in button["text"]]
        if message.chat == person.chat and words in message.text and buttons:
            person.press(message, buttons[0])
            return await person.answer()
    raise AssertionError(f"no message has {words!r} and a button {label!r}")


async def due_dates(person):
    listing = await output(person, "list_reminders")
    return {reminder["task"]: reminder["due"] for reminder in listing["reminders"]}


async def packing_list(person):
    return str(await person.use(call("read_file", name="packing.md")))


@pytest.mark.parametrize(("name", "digest"), RELEASED_MIGRATIONS.items())
def test_a_released_migration_keeps_its_bytes(name, digest):
    source = (MIGRATIONS / "versions" / name).read_bytes().replace(b"\r\n", b"\n")
    assert hashlib.sha256(source).hexdigest() == digest


def test_a_released_migration_still_builds_the_released_schema(tmp_path, released):
    released.write_file(tmp_path / "released.db")
    engine = create_engine(f"sqlite:///{tmp_path / 'built.db'}")
    with engine.begin() as connection:
        upgrade(connection, released.revision)
    engine.dispose()
    assert schema_of(tmp_path / "built.db") == schema_of(tmp_path / "released.db")


async def test_every_released_value_is_still_there(world, released, load):
    await load()
    await migrate(world.db)
    async with world.db.engine.connect() as connection:
        for table in released.tables:
            rows = released.rows(table)
            assert rows, f"the fixture has no {table}"
            stored = await connection.run_sync(stored_rows, table, list(rows[0]))
            assert [row for row in rows if row not in stored] == [], table


async def test_history_memories_and_settings_reach_the_model(world, me, friend):
    await me.say("Who mended the boiler?")
    prompt = world.gemini.asked[-1].text
    assert "Vasquez" in prompt
    assert "lighthouse keeper" in prompt
    assert "spending.csv" in prompt
    assert "Müsli" not in prompt
    facts = await me.say("/memories")
    assert "Petrel" in facts
    assert "Birch Lane" in facts
    assert "Alder Street" not in facts
    assert "geranium" in await me.say("/memories spare key")
    assert "Müsli" in await friend.say("/memories")
    assert "Asia/Tokyo" in await friend.say("/timezone")
    assert "Thursdays" in await world.person(OWNER, GROUP).say("/memories")


async def test_the_schedule_calendar_and_files_are_listed(world, me):
    due = await due_dates(me)
    assert due["renew the mooring"] == "2091-05-01T09:00"
    assert due["put the bins out"] == "2091-05-01T19:00"
    assert due["take the pills"] == "2091-05-02T10:00"
    assert due["sum up the tides"] == "2091-05-04T18:00"
    assert "ACME ≥ 500 USD" in due
    assert "Briefing" in due
    assert "Friend: book the hall" in await world.person(OWNER, GROUP).say("/reminders")
    events = await listed(me, "2091-03-01", "2091-04-01")
    assert [(event["title"], event["start"]) for event in events] == [
        ("Choir", "2091-03-05T19:00"),
        ("Eye test", "2091-03-06T15:00"),
        ("Choir", "2091-03-13T20:00"),
        ("Regatta", "2091-03-17T10:00"),
        ("Choir", "2091-03-26T19:00"),
    ]
    assert "rain jacket" in await packing_list(me)
    assert "42.75" in str(await output(me, "query_table", sql="SELECT sum(amount) FROM spending"))


async def test_undo_takes_back_an_insert_an_update_a_delete_and_an_overwrite(me):
    assert "Undone" in await tap_old(me, "renew the mooring", "Undo")
    assert "Undone" in await tap_old(me, "take the pills, Wed, 2 May 2091, 10:00", "Undo")
    assert "Undone" in await tap_old(me, "Cancel: ⏰ call the dentist", "Undo")
    assert "Undone" in await tap_old(me, "in place of the earlier file", "Undo")
    assert "Undone" in await tap_old(me, "Birch Lane", "Undo")
    assert "Undone" in await tap_old(me, "🗑 Choir", "Undo")
    assert "Undone" in await tap_old(me, "oil the hinges", "Undo")
    due = await due_dates(me)
    assert "renew the mooring" not in due
    assert due["take the pills"] == "2091-05-02T08:00"
    assert due["call the dentist"] == "2091-06-01T11:00"
    assert "Alder Street" in await me.say("/memories")
    assert len(await listed(me, "2091-03-19", "2091-03-20")) == 1
    assert "oil the hinges" not in await me.say("/list to-do")
    assert "wool socks" in await packing_list(me)


async def test_old_buttons_tick_snooze_and_settle_their_cards(world, me):
    group = world.person(OWNER, GROUP)
    await tap_old(group, "shopping", "milk")
    in_group = group
    await in_group.say("/list shopping")
    shopping = in_group.sees
    assert "✅ milk" in shopping
    assert "✅ eggs" in shopping
    assert "⬜ flour" in shopping
    await tap_old(me, "drain the pasta", "Snooze 1 hr")
    assert "drain the pasta" in await due_dates(me)
    await tap_old(me, "harbour gate", "Confirm")
    await tap_old(me, "zq4821", "Forget")
    facts = await me.say("/memories")
    assert "harbour gate" in facts
    assert "zq4821" not in facts


async def test_work_that_was_left_undone_is_done_once(world, me, released):
    to_friend = [message for message in world.telegram.shown if message.chat == FRIEND]
    assert [message.file for message in to_friend if message.file] == [b"An old pond"]
    assert "Here is your haiku." in to_friend[-1].text
    in_group = world.person(OWNER, GROUP)
    await in_group.say("/list shopping")
    shopping = in_group.sees
    assert shopping.count("honey") == 1
    assert "All right." in await tap_old(me, "paint the oars", "Retry")
    assert "paint the oars" in str(world.gemini.asked[-1].results)
    await me.say("/list to-do")
    to_do = me.sees
    assert to_do.count("paint the oars") == 1
    assert "water the ferns" in await world.person(STRANGER).say("Lisbon")
    newcomer = world.person(STRANGER + 1)
    await newcomer.say(f"/start {released.rows('invitations')[0]['code']}")
    assert await newcomer.say("Hello") == "All right."


async def test_a_released_group_is_at_hand_in_private_before_anyone_writes_there_again(world, me):
    await world.person(OWNER, GROUP).join(announced=False)
    await world.start()
    await until(lambda: world.db.value(select(groups.c.title)))
    assert "shopping" in (await output(me, "show_lists"))["lists_by_space"]["Family"]
