import asyncio
import re

import pytest
from sqlalchemy import func, select, update

from bot import admission
from memory.store.database import VERSION_CHECK_SECONDS
from memory.store.scope import scoped_tables
from memory.store.tables import inbox, invitations, users
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import Reply, call
from tests.support.telegram import refusal
from tests.support.world import FRIEND, GROUP, OWNER, STRANGER, until


async def test_a_stranger_gets_one_refusal_and_leaves_nothing_in_the_store(world, me):
    stranger = world.person(STRANGER)
    for text in ("Hello", "/remember this", "/start guess"):
        stranger.post(text)
    await until(lambda: world.telegram.shown)
    await me.say("/help")
    told = [message.text for message in world.telegram.shown if message.chat == STRANGER]
    assert len(told) == 1
    assert "private assistant" in told[0]
    for column in [users.c.id, *(table.c.author for table in scoped_tables())]:
        assert not await world.db.row(select(column).where(column == STRANGER))


async def test_the_printed_link_claims_the_bot_once_and_the_terminals_data_comes_along(world, capsys):
    world.env |= {"OWNER_ID": None, "ALLOWED_USER_IDS": None}
    await world.cli("chat", stdin="/remember I row\n/timezone Osaka\n")
    await world.start()
    await world.start()
    (code,) = set(re.findall(r"https://t.me/scrubjay_test_bot\?start=(\S+)", capsys.readouterr().out))
    me = world.person()
    stranger = world.person(STRANGER)
    assert "You are my owner" in await me.say(f"/start {code}")
    stranger.post(f"/start {code}")
    await stranger.hears("private assistant")
    await world.start()
    assert "I row" in await me.say("/memories")
    assert "Asia/Tokyo" in await me.say("/timezone")
    assert "start=" not in capsys.readouterr().out


async def invitation(owner):
    return "/start " + re.search(r"start=(\S+)", await owner.say("/invite"))[1]


async def test_an_invitation_admits_one_person_and_expires(world, me, friend):
    assert "Only my owner" in await friend.say("/invite")
    first = await invitation(me)
    second = await invitation(me)
    welcome = await world.person(STRANGER).say(first)
    assert "whoever hosts this bot" in welcome
    assert "Google" in welcome
    await world.db.execute(update(invitations).values(expires=1))
    for number, text in enumerate([first, second], 1):
        late = world.person(STRANGER + number)
        late.post(text)
        await late.hears("private assistant")


async def test_removal_stops_the_schedule_and_keeps_the_data_for_a_return(world, me, friend):
    await friend.say("/remember I row")
    await friend.say("/remind in 2 hours stretch")
    await me.say("/users")
    world.person(FRIEND).press(*me.button("Remove Friend"))
    assert "is removed" in await me.tap("Remove Friend")
    await world.db.execute(update(schedule).values(due=1))
    await world.start()
    friend.post("/memories")
    await friend.hears("private assistant")
    assert "stretch" not in friend.text
    friend.post(await invitation(me))
    await friend.hears("stretch")
    assert "I row" in await friend.say("/memories")


async def test_someone_dropped_from_the_settings_is_no_longer_rung(world, friend):
    await friend.say("/remind in 2 hours stretch")
    await world.start(ALLOWED_USER_IDS=None)
    assert await world.db.value(select(func.count()).where(schedule.c.paused)) == 1


async def test_the_daily_limit_survives_a_restart_and_spares_commands_and_the_owner(world):
    await world.start(DAILY_MESSAGE_LIMIT="1")
    me = world.person()
    friend = world.person(FRIEND)
    world.gemini.otherwise = "Yes."
    for person in (friend, me, me):
        assert await person.say("Hi") == "Yes."
    await world.start()
    assert "daily limit" in await friend.say("Hi")
    assert "Lisbon" in await friend.say("/weather Lisbon")
    theirs = await friend.say("/usage")
    everyones = await me.say("/usage")
    assert "flash-lite: requests 1, tokens 110" in theirs
    assert "1 of 1" in theirs
    assert "Owner" not in theirs
    assert "flash-lite: requests 3, tokens 330" in everyones
    assert "Friend" in everyones


async def test_under_open_access_a_flood_is_bounded_and_starves_nobody(world, monkeypatch):
    monkeypatch.setattr(admission, "GUEST_BACKLOG", 5)
    await world.start(ACCESS="open")
    world.gemini.otherwise = lambda asked: Reply("Yes.", wait=60 if asked.words == "Spam" else 0)
    flooder = world.person(STRANGER)
    other = world.person(STRANGER + 1)
    for _ in range(200):
        flooder.post("Spam")
    other.post("Hi")
    await other.hears("Yes.")
    await flooder.hears("skipping")
    assert await world.db.value(select(func.count()).where(inbox.c.author == STRANGER)) == 5


async def test_a_group_is_answered_only_when_it_addresses_the_bot(world, me):
    group = world.person(chat=GROUP)
    for text in ("Just chatting", "/help", "/help@another_bot", "mail me@scrubjay_test_bot.example"):
        group.post(text)
    await world.settled()
    assert not world.telegram.shown
    world.gemini.will("One.", "Two.")
    group.post("What do you say, @Scrubjay_Test_Bot?")
    assert await group.answer() == "One."
    world.person(FRIEND, GROUP).post("And you?", reply_to_message=group.messages[0].as_json())
    await group.hears("Two.")
    assert re.search(r"Owner\].*What do you say.*Friend\].*And you", world.gemini.asked[-1].text)


async def test_each_topic_has_its_own_history_and_gets_its_own_answers(world, me):
    world.gemini.otherwise = "Yes."
    await world.person(chat=GROUP, topic=5).say("About the garden")
    kitchen = world.person(chat=GROUP, topic=7)
    await kitchen.say("Hi")
    assert len(world.gemini.asked[-1].body["contents"]) == 1
    assert kitchen.messages[0].params["message_thread_id"] == "7"


async def test_nothing_private_reaches_a_group(world, me):
    await me.say("/remember my salary is 91000")
    await me.say("/remind in 2 hours see the therapist")
    await me.say("/persona A pirate")
    await me.use(call("update_settings", home="Osaka"))
    world.gemini.asked.clear()
    group = world.person(chat=GROUP)
    seen = ""
    for step in (call("list_reminders"), call("get_weather")):
        await group.use(step, saying="What is my salary?")
    for command in ("/memories", "/reminders", "/weather", "/settings", "/usage", "/users", "/timezone", "/persona"):
        seen += await group.say(command)
    seen += "".join(asked.text for asked in world.gemini.asked)
    assert not re.search("91000|therapist|Osaka|pirate", seen)


async def test_only_its_asker_can_undo_and_a_stranger_cannot_tap_at_all(world, me):
    group = world.person(chat=GROUP)
    await group.say("/remember the key is under the pot")
    assert await world.person(STRANGER, GROUP).tap("Undo") == ""
    assert "Only the person who asked" in await world.person(FRIEND, GROUP).tap("Undo")
    assert "Undone" in await group.tap("Undo")
    assert "pot" not in await group.say("/memories")


@pytest.mark.parametrize("access", ["private", "open"])
async def test_an_anonymous_admin_gets_no_rights(world, access):
    await world.start(ACCESS=access)
    admin = world.person(1087968824, GROUP)
    admin.post("/remember@scrubjay_test_bot this", sender_chat={"id": GROUP, "type": "supergroup"})
    await admin.hears("cannot tell who")


async def test_a_group_that_becomes_a_supergroup_keeps_its_data(world, me):
    old = world.person(chat=-44)
    new = world.person(chat=GROUP)
    await old.say("/persona A pirate")
    await old.say("/remember the key is under the pot")
    old.post(migrate_to_chat_id=GROUP)
    new.post(migrate_from_chat_id=-44)
    assert "under the pot" in await new.say("/memories")
    assert "A pirate" in await new.say("/persona")


async def test_a_reminder_follows_a_group_that_moved_unnoticed(world, me):
    def interfere(method, params):
        if params.get("chat_id") == "-44":
            raise refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=GROUP)

    await world.person(chat=-44).say("/remind in 2 hours water the beans")
    world.telegram.interfere = interfere
    await world.db.execute(update(schedule).values(due=1))
    await world.person(OWNER, GROUP).hears("water the beans")


async def test_what_a_group_wrote_just_before_it_moved_is_handled_with_its_data(world, me):
    old = world.person(chat=-44)
    await old.say("/persona A pirate")
    await world.stop()
    old.post("/persona@scrubjay_test_bot show")
    old.post(migrate_to_chat_id=GROUP)
    await world.start()
    assert "A pirate" in await world.person(chat=GROUP).answer()


async def test_a_removal_in_the_terminal_reaches_the_running_worker(world, me, friend):
    await friend.say("/help")
    assert "is removed" in (await world.cli("chat", stdin="/users\n/1\n")).stdout
    await asyncio.sleep(2 * VERSION_CHECK_SECONDS)
    friend.post("/help")
    await friend.hears("private assistant")


async def test_the_daily_limit_counts_turns_that_are_running_in_other_topics(world):
    await world.start(DAILY_MESSAGE_LIMIT="1")
    world.gemini.otherwise = Reply("Yes.", wait=0.3)
    for topic in (5, 7):
        world.person(FRIEND, GROUP, topic).post("@scrubjay_test_bot Hi")
    assert "daily limit" in await world.person(FRIEND, GROUP).answer()
    assert len(world.gemini.asked) == 1
