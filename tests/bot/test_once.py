"""A call acts once in a turn, and a tap does what its card showed or nothing."""

import pytest

from tests.support.calendar import create, listed, starts
from tests.support.gemini import call, calls
from tests.support.world import FRIEND, GROUP

FERN = call("create_reminder", task="water the fern", when="2031-05-01T09:00")
FORWARDED = {"type": "hidden_user", "sender_user_name": "Landlord", "date": 1}
OUTDATED = "have changed since that card"
TALLY = """
from pathlib import Path
from tools import tool

@tool
def tally():
    with Path("tally").open("a") as file:
        file.write("|")

@tool(approval=lambda ctx: card())
def pay():
    return "Paid."

async def card():
    return f"Pay {Path('price').read_text()}?"
"""


async def reminders(person):
    return (await person.use(call("list_reminders")))["output"]["reminders"]


async def cards(world, person, *steps):
    """Have the model ask for these after a forward, and return the button of each card."""
    world.gemini.will(*steps, "Over to you.")
    await person.say("please do it", forward_origin=FORWARDED)
    return [(message, message.buttons[0]) for message in person.messages if message.buttons]


async def tap(person, card):
    person.press(*card)
    return await person.answer()


@pytest.mark.parametrize(
    "steps",
    [
        [FERN] * 5,
        [calls(*[FERN] * 30)],
        [
            FERN,
            call("list_reminders"),
            call("create_reminder", when="2031-05-01T09:00", task="water the fern ", who=""),
        ],
    ],
)
async def test_a_repeated_call_acts_once_and_is_told_so(me, steps):
    last = await me.use(*steps)
    assert "not done again" in last["note"]
    assert me.text.count("water the fern") == 1
    assert len(await reminders(me)) == 1


async def test_the_same_call_acts_again_in_the_next_turn_and_a_read_is_made_again(me):
    await me.use(FERN)
    listing = await me.use(call("list_reminders"), FERN, call("list_reminders"))
    assert len(listing["output"]["reminders"]) == 2


async def test_a_call_that_failed_may_be_made_again(me):
    tick = call("change_list", name="shopping", action="tick", items=["milk"])
    result = await me.use(tick, call("change_list", name="shopping", action="add", items=["milk"]), tick)
    assert result == {"output": {"list": "shopping", "tick": ["milk"]}}


async def test_parallel_calls_see_each_others_writes(me):
    await me.use(calls(*(call("change_list", name="shopping", action="add", items=["milk", f"{n}"]) for n in range(8))))
    shown = await me.use(call("show_lists"))
    assert shown["output"]["lists"]["shopping"]["open"].count("milk") == 1


async def test_a_repeated_call_shows_one_card(world, me):
    assert len(await cards(world, me, *[call("remember", fact="I row")] * 3)) == 1


async def test_a_plugin_that_is_repeated_runs_once_and_its_card_is_held_to(world):
    (world.folder / "plugins").mkdir()
    (world.folder / "plugins/tally.py").write_text(TALLY)
    (world.folder / "price").write_text("5")
    await world.start(PLUGINS_DIR=str(world.folder / "plugins"))
    me = world.person()
    await me.use(calls(call("tally"), call("tally")), call("tally"))
    assert (world.folder / "tally").read_text() == "|"
    await me.use(call("pay"))
    (world.folder / "price").write_text("500")
    assert OUTDATED in await me.tap("Confirm")


async def test_remove_all_does_not_take_what_was_added_after_its_card(world, me):
    await me.say("/list shopping: milk")
    (card,) = await cards(world, me, call("change_list", name="shopping", action="remove", items=["*"]))
    await me.say("/list shopping: insulin")
    assert OUTDATED in await tap(me, card)
    await me.say("/list shopping")
    assert "insulin" in me.sees


async def test_the_second_card_for_a_file_does_not_overwrite_the_first(world, me):
    await me.use(call("save_file", name="notes.md", content="zero"))
    first, second = await cards(
        world, me, *(call("save_file", name="notes.md", content=text) for text in ("one", "two"))
    )
    assert "notes.md" in await tap(me, first)
    assert OUTDATED in await tap(me, second)
    assert "one" in str(await me.use(call("read_file", name="notes.md")))


async def test_cards_for_different_parts_of_one_row_all_work(world, me):
    await create(me, "Gym", "2031-03-03T09:00", repeat="FREQ=DAILY;COUNT=3")
    deletions = [call("delete_calendar_event", id=each["id"]) for each in (await listed(me))[:2]]
    settings = [call("update_settings", units="imperial"), call("update_settings", timezone="Europe/Paris")]
    for card in await cards(world, me, *deletions, *settings):
        assert OUTDATED not in await tap(me, card)
    assert await starts(me) == ["2031-03-05T09:00"]


async def test_clear_ticked_does_not_take_what_was_ticked_on_another_panel(world, me):
    mine = world.person(chat=GROUP)
    theirs = world.person(FRIEND, GROUP)
    await mine.say("/list shopping: milk, eggs")
    await mine.tap("milk")
    clear = mine.button("Clear ticked")
    await theirs.use(call("change_list", name="shopping", action="tick", items=["eggs"]))
    assert "removed nothing" in await tap(mine, clear)
    assert "milk, eggs" in await mine.tap("Clear ticked")


@pytest.mark.parametrize("label", ["Undo", "Cancel 1"])
async def test_a_button_from_after_a_backup_does_not_act_on_a_new_row(world, me, new_postgres, label):
    await me.say("/remember my boat is Halcyon")
    await world.cli("backup", "copy.zip")
    for number in range(2):
        await me.say("/remind in 2 days buy socks")
        await me.say("/reminders")
        old_button = me.button(label)
        await world.stop()
        await world.move_to(DATA_DIR=str(world.folder / f"restored{number}"), DATABASE_URL=new_postgres())
        await world.cli("restore", "copy.zip")
        await world.start()
        await me.say("/remind in 3 days heart pills")
        await tap(me, old_button)
        assert "heart pills" in await me.say("/reminders")
        await me.tap("Cancel 1")
