import pytest

from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP, OWNER
from tools.lists import editing
from tools.lists.panels import ClearTicked, OpenList, TickItem


async def shown(person):
    return (await person.use(call("show_lists")))["output"]["lists"]


async def test_a_list_is_kept_in_words(me):
    await me.use(call("change_list", name="Shopping list", action="add", items=["Milk", "eggs", "milk", "tea"]))
    await me.use(call("change_list", name="shopping", action="tick", items=["EGGS", "tea"]))
    await me.use(call("change_list", name="shopping", action="add", items=["tea"]))
    missing = await me.use(call("change_list", name="shopping", action="remove", items=["tea", "jam"]))
    assert "jam" in missing["error"]
    await me.use(call("change_list", name="shopping", action="remove", items=["*"]))
    assert await shown(me) == {"shopping": {}}
    await me.tap("Undo")
    assert await shown(me) == {"shopping": {"open": ["milk", "tea"], "ticked": ["eggs"]}}


async def test_the_ways_to_write_the_command(me):
    assert "/list shopping: milk" in await me.say("/list")
    for text in ["shopping milk, 1,5 l juice", "add jam", "todo add call at 5:30", "add tax to my to-do list"]:
        await me.say(f"/list {text}")
    await me.say("/list Camping trip: tent\npegs")
    await me.say("/list to do")
    assert me.messages[0].labels == ["⬜ call at 5:30", "⬜ tax"]
    assert await shown(me) == {
        "shopping": {"open": ["milk", "1,5 l juice", "jam"]},
        "to-do": {"open": ["call at 5:30", "tax"]},
        "camping trip": {"open": ["tent", "pegs"]},
    }


async def test_a_group_shares_its_list_and_a_double_tap_ticks_once(world, me):
    mine = world.person(OWNER, GROUP)
    theirs = world.person(FRIEND, GROUP)
    await me.say("/list shopping: a present")
    await mine.say("/list shopping: milk, eggs")
    message, milk = theirs.button("⬜ milk")
    theirs.press(message, milk)
    theirs.press(message, milk)
    await theirs.answer()
    assert message.labels == ["✅ milk", "⬜ eggs", "🗑 Clear ticked"]
    theirs.press(message, me.button("⬜ a present")[1])
    assert "has changed" in await theirs.answer()
    assert await theirs.tap("Clear ticked") == "🗑 shopping: milk"
    assert message.labels == ["⬜ eggs"]


async def test_a_long_list_has_pages_and_a_limit(me, monkeypatch):
    monkeypatch.setattr(editing, "MOST_ITEMS", 70)
    await me.say("/list to-do: " + ", ".join(f"job {number}" for number in range(70)))
    assert "up to 70 items" in await me.say("/list to-do: one more")
    assert "items of up to 200" in await me.say("/list to-do: " + "x" * 201)
    await me.say("/list")
    page = me.messages[0]
    assert "⬜ job 60" not in page.labels
    await me.tap("▶")
    await me.tap("job 67")
    assert "⬜ job 60" in page.labels
    assert "✅ job 67" in page.labels


@pytest.mark.parametrize(
    ("encoded", "data"),
    [
        ("list:7", OpenList(7)),
        ("list:7:0", OpenList(7, 0)),
        ("tick:7:1:0", TickItem(7, True, 0)),
        ("tick:7:0:16", TickItem(7, False, 16)),
        ("clear:7", ClearTicked(7)),
        ("clear:7:0012345678901234", ClearTicked(7, "0012345678901234")),
    ],
)
def test_buttons_keep_the_form_that_they_have_in_chats(encoded, data):
    assert data.encode() == encoded
    assert type(data).decode(encoded) == data


async def test_ticking_all_of_an_empty_list_says_that_it_is_empty(me):
    response = await me.use(call("change_list", name="camping", action="tick", items=["*"]))
    assert response["error"].startswith("That list has no items.")
