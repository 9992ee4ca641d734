"""Forget and Erase reach every copy, and take nothing else."""

import time

import pytest

from tests.support.calendar import create, listed
from tests.support.gemini import Reply, call, failure
from tests.support.stored import everything
from tests.support.world import FRIEND, GROUP, STRANGER, until

MAY = "2031-05-01T09:00"
FORWARDED = {"type": "hidden_user", "sender_user_name": "Landlord", "date": 1}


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


@pytest.mark.parametrize("command", ["/erase", "/forget"])
async def test_other_members_waiting_messages_are_answered(world, friend, mine, theirs, command):
    await theirs.say("/remember my ferret is xylophonist")
    asker = friend if command == "/erase" else theirs
    await asker.say(command if command == "/erase" else "/forget ferret")
    card = asker.button(command[1:].title())
    world.gemini.will(Reply("The first.", wait=1), "The second.")
    mine.post("@scrubjay_test_bot one")
    await until(lambda: world.gemini.asked)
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


@pytest.mark.parametrize("erased", ["first", "second"])
async def test_erase_takes_only_the_users_version_of_a_file(world, me, friend, mine, theirs, erased):
    await mine.use(call("save_file", name="budget.csv", content="item,cost\nanchovy,1"))
    await theirs.use(call("save_file", name="budget.csv", content="item,cost\nbaklava,2"))
    await erase(me if erased == "first" else friend)
    gone, kept, reader = ("anchovy", "baklava", theirs) if erased == "first" else ("baklava", "anchovy", mine)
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
