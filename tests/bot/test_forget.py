"""Forget and Erase reach every copy, and take nothing else."""

import asyncio
import io
import json
import time
import zipfile

import pytest
from sqlalchemy import text

from bot.privacy import commands as privacy
from memory.store.scope import scoped_tables
from tests.support.calendar import create, listed
from tests.support.features import REGISTRY
from tests.support.gemini import Reply, call, failure
from tests.support.stored import everything
from tests.support.world import FRIEND, GROUP, OWNER, STRANGER, until
from tools.kit.receipts import ReceiptData
from tools.kit.stored_data import StoredData

MAY = "2031-05-01T09:00"
FORWARDED = {"type": "hidden_user", "sender_user_name": "Landlord", "date": 1}
PLUGIN_WITH_A_TABLE = """
from sqlalchemy import BigInteger, Column, MetaData, Table, Text
from tools.kit.stored_data import StoredData

columns = [Column(name, BigInteger) for name in ("id", "scope", "author")]

class BirdData(StoredData):
    name = "birds"
    tables = (Table("birds", MetaData(), *columns, Column("text", Text)),)

DATA = BirdData()
"""


@pytest.fixture(autouse=True)
def agreeable(world):
    world.gemini.otherwise = "All right."


@pytest.fixture
def mine(world, me):
    return world.person(chat=GROUP)


@pytest.fixture
def theirs(world, me):
    return world.person(FRIEND, GROUP)


async def forget(person, words, button="Forget"):
    card = await person.say(f"/forget {words}")
    assert "Forgotten" in await person.tap(button)
    return card


async def erase(person):
    await person.say("/erase")
    assert "Erased" in await person.tap("Erase")


async def next_prompt(world, person):
    await person.say("Hello")
    return world.gemini.asked[-1].text


@pytest.mark.parametrize("way", ["forward", "failed turn", "undone fact", "translation"])
async def test_forget_reaches_words_that_only_the_history_holds(world, me, way):
    await me.say("my sister lives in Oslo")
    if way == "forward":
        await me.say("the door code is zq4821", forward_origin=FORWARDED)
    elif way == "failed turn":
        world.gemini.will(failure(400))
        await me.say("the door code is zq4821")
    elif way == "undone fact":
        await me.say("/remember the door code is zq4821")
        await me.tap("Undo")
    else:
        await me.say("/translate German the door code is zq4821")
    assert "zq4821" in await forget(me, "door code")
    assert "zq4821" not in await everything(world)
    assert "Oslo" in await next_prompt(world, me)


@pytest.mark.parametrize("said", ["Door code:\nzq4821", "Here is the door code. It is zq4821"])
async def test_forget_takes_a_code_that_follows_its_words(world, me, said):
    await me.say(said)
    world.gemini.will("It is zq4821.")
    await me.say("what was that again?")
    await forget(me, "door code")
    assert "zq4821" not in await everything(world)


@pytest.mark.parametrize(
    "said",
    [
        "my locker code is zq4821 and I am allergic to nuts",
        "my locker code, by the way, is zq4821, I'm allergic to nuts",
    ],
)
async def test_forget_takes_the_fact_that_the_message_made_of_it_and_no_other(world, me, said):
    facts = [call("remember", fact="The gym padlock opens with zq4821."), call("remember", fact="Allergic to nuts")]
    await me.use(*facts, saying=said)
    assert "padlock" in await forget(me, "locker code")
    assert "zq4821" not in await everything(world)
    assert "Allergic to nuts" in await me.say("/memories")


@pytest.mark.parametrize(("button", "stays"), [("Forget", True), ("similar ones too", False)])
async def test_a_close_paraphrase_is_offered_and_goes_only_if_chosen(me, button, stays):
    await me.say("/remember My therapist is Dr Okonkwo in Leeds")
    await me.say("/remember I see Dr Okonkwo in Leeds on Mondays")
    await me.say("/remember I keep bees")
    card = await forget(me, "therapist", button)
    assert "Mondays" in card
    assert "bees" not in card
    assert ("Mondays" in await me.say("/memories")) == stays


async def test_cancel_takes_every_button_off_the_card(me):
    await me.say("/remember My therapist is Dr Okonkwo in Leeds")
    await me.say("/remember I see Dr Okonkwo in Leeds on Mondays")
    await me.say("/forget therapist")
    card, _button = me.button("similar ones too")
    await me.tap("Cancel")
    assert card.buttons == []


async def test_a_paraphrase_with_no_word_in_common_is_offered_by_its_meaning(world, me):
    world.gemini.vector = lambda text, size: [1, 0] * (size // 2) if "bees" in text else [0, 1] * (size // 2)
    for fact in ("I was fired", "Lost the job", "I keep bees"):
        await me.say(f"/remember {fact}")
    await until(lambda: len(world.gemini.embedded) == 3)
    await world.start()
    card = await me.say("/forget fired")
    assert "Lost the job" in card
    assert "bees" not in card


@pytest.mark.parametrize("word", ["current", "chat", "card", "schedule", "undo", "message"])
async def test_forget_takes_nothing_for_the_apps_own_words(world, me, word):
    await me.use(call("get_current_datetime"), saying="what time is it in Ouagadougou")
    await me.say("/remind 2031-05-01 09:00 water the fern")
    undo = me.button("Undo")
    await me.use(call("forget", words="Ouagadougou"), saying="drop that, please")
    await me.say(f"/remember My {word} is blue")
    await forget(me, word)
    prompt = await next_prompt(world, me)
    for kept in ("get_current_datetime", "water the fern", "drop that"):
        assert kept in prompt
    me.press(*undo)
    assert "Undone" in await me.answer()


async def test_forget_spares_news_that_came_after_its_card_and_takes_repeats(world, me):
    await me.say("/remember my locker code is zq4821")
    await me.say("/forget locker code")
    await me.say("/remember my new locker code is xk9933")
    await me.say("I wrote zq4821 on my hand")
    await me.tap("Forget")
    assert "zq4821" not in await everything(world)
    assert "xk9933" in await me.say("/memories")


@pytest.mark.parametrize(("command", "label"), [("/erase", "Erase"), ("/forget ferret", "Forget")])
async def test_other_members_waiting_messages_are_answered(world, friend, mine, theirs, command, label):
    await theirs.say("/remember my ferret is xylophonist")
    asker = friend if command == "/erase" else theirs
    await asker.say(command)
    card = asker.button(label)
    world.gemini.will(call("list_reminders"), Reply("The first.", wait=1), "The second.")
    mine.post("@scrubjay_test_bot one")
    await until(lambda: len(world.gemini.asked) == 2)  # After a call, no message joins the turn.
    mine.post("@scrubjay_test_bot two")
    asker.press(*card)
    assert "The second." in await mine.answer()
    assert ("The first." in mine.text) == (command == "/erase")
    assert "xylophonist" not in world.gemini.asked[-1].text
    assert "xylophonist" not in await everything(world)


async def test_erase_leaves_other_members_their_undo_and_their_retry(world, friend, mine, theirs):
    await theirs.say("/list shopping: figs")
    await mine.say("/remind 2031-05-01 09:00 water the fern")
    world.gemini.will(failure(400))
    await mine.say("capital of Peru?")
    await erase(friend)
    assert "Undone" in await mine.tap("Undo")
    assert await mine.tap("Retry") == "All right."


@pytest.mark.parametrize(
    ("erased", "staying", "gone", "kept"),
    [(OWNER, FRIEND, "anchovy", "baklava"), (FRIEND, OWNER, "baklava", "anchovy")],
)
async def test_erase_takes_only_the_users_version_of_a_file(world, mine, theirs, erased, staying, gone, kept):
    await mine.use(call("save_file", name="budget.csv", content="item,cost\nanchovy,1"))
    await theirs.use(call("save_file", name="budget.csv", content="item,cost\nbaklava,2"))
    await erase(world.person(erased))
    reader = world.person(staying, GROUP)
    assert gone not in await everything(world)
    assert kept in str(await reader.use(call("read_file", name="budget.csv")))
    assert kept in str(await reader.use(call("query_table", sql="select item from budget")))


async def test_a_file_that_two_members_sent_outlasts_the_erase_of_one(friend, mine, theirs):
    for person in (theirs, mine):
        await person.use(call("save_file", name="plan.txt", content="the plan"))
    await erase(friend)
    assert "the plan" in str(await mine.use(call("read_file", name="plan.txt")))


async def test_erase_takes_a_members_words_out_of_a_text_that_was_built_on(world, friend, mine, theirs):
    reminder = (await mine.use(call("create_reminder", task="shopping", when=MAY)))["output"]
    await theirs.use(call("update_reminder", id=reminder["id"], task="shopping, xylophon cream"))
    await mine.use(call("update_reminder", id=reminder["id"], task="shopping, xylophon cream and bread"))
    await erase(friend)
    assert "shopping, and bread" in await mine.say("/reminders")
    assert "xylophon" not in await everything(world)


async def test_a_deleted_file_does_not_come_back_with_an_erase(friend, mine, theirs):
    await mine.use(call("save_file", name="notes.md", content="one"))
    await theirs.use(call("save_file", name="notes.md", content="two"))
    await theirs.use(call("delete_file", name="notes.md"))
    await erase(friend)
    assert (await mine.use(call("list_files")))["output"]["files"] == []


async def test_erase_takes_what_a_member_wrote_into_anothers_reminder_and_event(world, friend, mine, theirs):
    reminder = (await mine.use(call("create_reminder", task="pick up a friend", when=MAY)))["output"]
    await theirs.use(call("update_reminder", id=reminder["id"], task="fetch me at the xylophon"))
    await theirs.use(call("update_reminder", id=reminder["id"], task="fetch me at the xylophon clinic"))
    event = await create(mine, "Lunch", "2031-03-03T12:00", repeat="FREQ=DAILY;COUNT=2")
    await theirs.use(call("update_calendar_event", id=event["id"], series=True, place="Xylophon Street"))
    second = (await listed(mine))[1]
    await theirs.use(call("update_calendar_event", id=second["id"], title="Xylophon lunch"))
    await mine.use(call("update_calendar_event", id=event["id"], series=True, notes="Bring cake"))
    await erase(friend)
    assert "xylophon" not in await everything(world)
    assert "pick up a friend" in await mine.say("/reminders")
    assert [(each["title"], each["notes"]) for each in await listed(mine)] == [("Lunch", "Bring cake")] * 2


@pytest.mark.parametrize("how", ["removed", "dropped from the settings"])
async def test_someone_without_access_can_still_export_and_erase_and_nothing_else(world, me, friend, how):
    await friend.say("/remember my ferret is xylophonist")
    if how == "removed":
        await me.say("/users")
        await me.tap("Remove")
    else:
        await world.start(ALLOWED_USER_IDS=None)
    friend.post("/memories")
    await friend.hears("private assistant")
    await friend.say("/export")
    assert friend.messages[0].file
    await erase(friend)
    assert "xylophonist" not in await everything(world)
    assert await friend.say("/remember I am back", date=int(time.time())) == ""
    stranger = world.person(STRANGER)
    stranger.post("/erase")
    await stranger.hears("private assistant")


@pytest.mark.parametrize("table", scoped_tables(), ids=lambda table: table.name)
def test_a_table_with_a_scope_has_exactly_one_owner(table):
    owners = [data.name for data in REGISTRY.of(StoredData).values() if table in data.tables]
    assert len(owners) == 1


async def test_a_plugins_table_is_exported_and_erased_by_default(world, db):
    await db.execute(text("CREATE TABLE birds (id BIGINT, scope BIGINT, author BIGINT, text TEXT)"))
    await db.execute(text(f"INSERT INTO birds VALUES (1, {FRIEND}, {FRIEND}, 'wren'), (2, {OWNER}, {OWNER}, 'kite')"))
    (world.folder / "plugins").mkdir()
    (world.folder / "plugins/birds.py").write_text(PLUGIN_WITH_A_TABLE)
    await world.start(PLUGINS_DIR=str(world.folder / "plugins"))
    friend = world.person(FRIEND)
    await friend.say("/export")
    archive = zipfile.ZipFile(io.BytesIO(friend.messages[0].file))
    assert json.loads(archive.read("birds.jsonl")) == {"id": 1, "scope": FRIEND, "author": FRIEND, "text": "wren"}
    await erase(friend)
    assert [row.text for row in await db.rows(text("SELECT text FROM birds"))] == ["kite"]


async def test_an_export_leaves_out_the_queues_and_the_records_of_calls(me):
    await me.use(call("remember", fact="I row"))
    await me.say("/persona A pirate")
    await me.say("/erase")
    await me.say("/export")
    archive = zipfile.ZipFile(io.BytesIO(me.messages[0].file))
    assert archive.namelist() == ["users.jsonl", "usage.jsonl", "chats.jsonl", "turns.jsonl", "memories.jsonl"]


@pytest.mark.parametrize(("holder", "step"), [(ReceiptData, "erase"), (privacy, "scrub_disk")])
async def test_an_erase_that_is_cut_off_is_finished_after_the_next_start(world, friend, monkeypatch, holder, step):
    reached = asyncio.Event()

    async def hang(*_arguments):
        reached.set()
        await asyncio.Event().wait()

    await friend.say("/remember my ferret is xylophonist")
    await friend.say("/erase")
    with monkeypatch.context() as patch:
        patch.setattr(holder, step, hang)
        friend.press(*friend.button("Erase"))
        await until(reached.is_set)
        await world.stop()
    await world.start()
    assert "Erased" in await friend.answer()
    assert "xylophonist" not in await everything(world)


async def test_an_erase_ends_the_users_other_cards(me):
    await me.say("/erase")
    earlier_card = me.button("Erase")
    await erase(me)
    me.press(*earlier_card)
    assert "expired" in await me.answer()


async def test_forget_takes_an_earlier_persona_out_of_its_undo_record(world, me):
    await me.say("/persona My door code is zq4821")
    await me.say("/persona A pirate")
    await forget(me, "door code")
    assert "zq4821" not in await everything(world)


async def test_forget_takes_a_request_that_waits_for_the_time_zone(world):
    await world.start(DEFAULT_TIMEZONE=None)
    me = world.person()
    await me.say("/remember the door code is zq4821")
    await me.say("/remind tomorrow 9am change the door code zq4821")
    await forget(me, "door code")
    assert "⏰" not in await me.say("/timezone Osaka")
    assert "zq4821" not in await everything(world)
