"""One list in every member's chat and language."""

import asyncio

import pytest
from sqlalchemy import insert

from memory.store.tables.subjects.lists import list_items
from tests.support.family import at_the_office, result, shown_in
from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP, OWNER, until
from tools.lists import jobs
from tools.lists.names import standard_name


@pytest.fixture(autouse=True)
def quick_panels(monkeypatch):
    monkeypatch.setattr(jobs, "GAP_SECONDS", 0)


async def panel(person, command="/list shopping"):
    await person.say(command)
    return person.messages[-1]


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        (
            "shopping",
            "Einkaufsliste, der Einkaufszettel, Einkäufe, la lista de la compra, Liste de courses, mes courses",
        ),
        ("shopping", "Список покупок, покупки, Our Shopping List, shoppinglist, lista de compras"),
        ("to-do", "To-do-Liste, todo, Aufgaben, lista de tareas, À faire, liste des taches, список дел, мои задачи"),
        ("packliste", "Packliste"),
        ("wishlist", "wishlist"),
    ],
)
def test_the_usual_lists_have_one_name(name, spellings):
    assert {standard_name(spelling) for spelling in spellings.split(", ")} == {name}


async def test_lists_that_were_split_by_language_are_one(world, family):
    rows = [("shopping", "milk", True), ("einkaufsliste", "Milk", False), ("einkaufsliste", "Butter", False)]
    values = [{"name": name, "text": text, "ticked": ticked} for name, text, ticked in rows]
    await world.db.execute(insert(list_items).values(scope=GROUP, author=OWNER), values)
    family.partner.user["language_code"] = "de"
    shown = await panel(family.partner, "/list")
    assert shown.text.startswith("📝 Einkaufsliste · 👥 Family\n")
    assert shown.labels == ["⬜ Milk", "⬜ Butter"]
    await family.me.use(call("change_list", name="shopping", action="remove", items=["milk"]))
    assert "{'shopping': {'open': ['Butter']}}" in await result(family.me_in_group, "show_lists")


async def test_a_weeks_shopping_is_one_page_with_each_item_once(me):
    long = "the oat milk in the grey carton and not the blue one"
    await me.say("/list shopping: " + ", ".join([*(f"item {number}" for number in range(40)), long]))
    shown = await panel(me)
    assert "item 1" not in shown.text
    assert shown.labels == [*(f"⬜ item {number}" for number in range(40)), "⬜ 41"]
    assert f"41. {long}" in shown.text
    assert len(shown.params["reply_markup"]["inline_keyboard"]) == 21


async def test_only_the_latest_panel_in_each_chat_follows_and_in_its_own_language(family):
    await family.me_in_group.say("/list shopping: milk")
    older = await panel(family.me_in_group)
    in_group = await panel(family.me_in_group)
    family.partner.user["language_code"] = "de"
    in_private = await panel(family.partner)
    await family.me.use(call("change_list", name="shopping", action="add", items=["coffee"]))
    await until(lambda: "⬜ coffee" in in_group.labels and "⬜ coffee" in in_private.labels)
    assert "Noch offen: 2 von 2" in in_private.text
    await family.me.tap("Undo")
    await until(lambda: in_group.labels == in_private.labels == ["⬜ milk"])
    assert older.labels == ["⬜ milk"]


async def test_an_undo_under_a_panel_leaves_it_true(me):
    await me.say("/list shopping: milk")
    shown = await panel(me, "/list shopping: eggs")
    await me.tap("Undo")
    await until(lambda: shown.labels == ["⬜ milk"])


async def test_a_panel_catches_up_after_a_restart_and_a_deleted_one_stays_gone(world, family):
    in_group = await panel(family.me_in_group, "/list shopping: milk")
    world.telegram.shown.remove(await panel(family.me))
    await world.stop()
    await world.db.execute(insert(list_items).values(scope=GROUP, author=OWNER, name="shopping", text="tea"))
    await world.start()
    await until(lambda: "⬜ tea" in in_group.labels)
    await world.settled()
    assert "tea" not in shown_in(world, OWNER)


async def test_the_panel_of_someone_who_left_unannounced_stops_following(world, family, monkeypatch):
    in_group = await panel(family.me_in_group, "/list shopping: milk")
    await panel(family.partner)
    monkeypatch.setattr("bot.membership.households.FRESH_SECONDS", 0)
    await family.partner_in_group.leave(announced=False)
    await family.me.say("/list shopping: zq-champagne")
    await until(lambda: "⬜ zq-champagne" in in_group.labels)
    await asyncio.sleep(0.3)
    await world.settled()
    assert "zq-" not in shown_in(world, FRIEND)


async def test_a_name_finds_ones_own_list_first_and_never_guesses_between_groups(world, family):
    office = await at_the_office(world)
    await family.me_in_group.say("/list shopping: milk")
    assert "➕ shopping: tea · 👥 Family" in await family.me.say("/list family: tea")
    await office.say("/list shopping: toner")
    assert "Several of your groups have “shopping”" in await family.me.say("/list shopping: pens")
    assert "➕ shopping: pens · 👥 Office" in await family.me.say("/list office shopping: pens")
    await family.me.say("/list private shopping: ring")
    assert (await family.me.say("/list shopping: card")).endswith("➕ shopping: card")
    labels = (await panel(family.me)).labels
    assert labels == ["shopping (2)", "shopping (2) · 👥 Office", "shopping (2) · 👥 Family"]


async def test_an_empty_list_stays_until_it_is_deleted(family):
    await family.me.say("/list shopping: ring")
    await family.me_in_group.say("/list shopping: milk")
    await family.me.use(call("change_list", name="shopping", action="remove", items=["*"]))
    assert "This list is empty" in await family.me.say("/list private shopping")
    await family.me.tap("Delete this list")
    assert "👥 Family" in await family.me.say("/list shopping: tea")
    await family.me.use(call("change_list", name="shopping", action="delete_list", items=[]))
    assert "The list “shopping”: milk, tea · 👥 Family" in family.me.text
    await family.me.tap("Undo")
    assert "['milk', 'tea']" in await result(family.partner, "show_lists")


async def test_an_item_that_two_members_added_shows_once_and_outlasts_the_firsts_erase(family):
    await family.partner_in_group.say("/list shopping: milk, eggs")
    await family.me_in_group.say("/list shopping: Milk")
    assert family.me_in_group.sees.count("⬜ milk") == 1
    await family.partner.say("/erase")
    await family.partner.tap("Erase")
    await family.me_in_group.say("/list shopping")
    assert "⬜ milk" in family.me_in_group.sees
    assert "eggs" not in family.me_in_group.sees
