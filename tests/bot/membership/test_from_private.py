"""A group's things, read and changed from a member's private chat."""

from datetime import datetime

from sqlalchemy import select

from memory.store.tables import metadata
from tests.support.calendar import event, ics
from tests.support.family import DAY, LATER, at_the_office, next_request, result, shown_in
from tests.support.gemini import call
from tests.support.schedule import BERLIN, make_due
from tests.support.world import FRIEND, GROUP


def told(world):
    return [message.text for message in world.telegram.shown if message.params.get("disable_notification")]


async def test_the_group_hears_in_one_silent_line_of_each_change_and_of_no_private_clash(world, family):
    me = family.me
    await me.use(call("create_calendar_event", title="zq-therapy", start=LATER))
    added = await me.use(call("create_calendar_event", title="Swimming", who="Mia", start=LATER, space="FAMILY"))
    assert "📅 Mia: Swimming, Thu, 1 May 2031, 09:00–10:00 · 👥 Family\n⚠️ Clashes with zq-therapy" in me.text
    assert added["output"]["space"] == "Family"
    await me.use(call("update_calendar_event", id=added["output"]["id"], start="2031-05-01T11:00"))
    await me.use(call("delete_calendar_event", id=added["output"]["id"]))
    assert (await me.tap("Undo")).count("👥 Family") == 1
    reminder = await me.use(call("create_reminder", task="Bins", when=LATER, space="Family"))
    await me.use(call("update_reminder", id=reminder["output"]["id"], when="2031-05-01T10:00"))
    await me.use(call("cancel", id=reminder["output"]["id"]))
    assert told(world) == [
        "Owner added: 📅 Mia: Swimming, Thu, 1 May 2031, 09:00–10:00",
        "Owner changed: 📅 Mia: Swimming, Thu, 1 May 2031, 11:00–12:00",
        "Owner removed: 📅 Mia: Swimming, Thu, 1 May 2031, 11:00–12:00",
        "↩️ Undone: Owner removed: 📅 Mia: Swimming, Thu, 1 May 2031, 11:00–12:00",
        "Owner added: ⏰ Bins, Thu, 1 May 2031, 09:00",
        "Owner changed: ⏰ Bins, Thu, 1 May 2031, 10:00",
        "Owner removed: ⏰ Bins, Thu, 1 May 2031, 10:00",
    ]
    assert "zq-" not in shown_in(world, GROUP)


async def test_a_change_in_the_group_itself_is_not_told_twice(world, family):
    await family.me_in_group.use(call("create_calendar_event", title="Swimming", start=LATER, space="Family"))
    assert told(world) == []
    assert "👥" not in family.me_in_group.text


async def test_the_calendar_the_briefing_and_the_reminders_name_the_group(family):
    today = datetime.now(BERLIN).date()
    await family.partner_in_group.use(call("create_calendar_event", title="Swimming", who="Mia", start=str(today)))
    await family.partner_in_group.use(call("create_reminder", task="Bins", when=f"{today}T23:59:59"))
    assert "• Mia: Swimming · 👥 Family" in await family.me.say("/calendar")
    briefing = await family.me.say("/briefing")
    assert "All day Mia: Swimming · 👥 Family" in briefing
    assert "23:59 Bins · 👥 Family" in briefing
    assert "23:59 · 👥 Family" in await family.me.say("/reminders")


async def test_a_named_space_narrows_a_listing(world, family):
    office = await at_the_office(world)
    for person, task in ((family.me, "mine"), (family.me_in_group, "ours"), (office, "work")):
        await person.use(call("create_reminder", task=task, when=LATER))
    for space, tasks in (("", ["mine", "ours", "work"]), ("Private", ["mine"]), ("office", ["work"])):
        listing = await family.me.use(call("list_reminders", space=space))
        assert [each["task"] for each in listing["output"]["reminders"]] == tasks
    assert "We are both in: Family, Office" in await result(family.me, "list_reminders", space="Club")
    assert "I see only its own" in await result(office, "list_reminders", space="private")
    assert "never say that they are empty" in world.gemini.asked[-1].text
    assert "Family" not in world.gemini.asked[-1].text


async def test_a_reminder_for_the_group_rings_there(world, family):
    await family.me.say("/remind Family: in 2 hours bins out")
    await make_due(world)
    assert (await family.me_in_group.hears("Owner ⏰ bins out")).buttons


async def test_a_private_briefing_leaves_the_groups_alone(family):
    await family.me_in_group.say("/briefing 7:30")
    await family.me.say("/briefing 8:00")
    await family.me.say("/briefing off")
    assert "07:30" in await family.me_in_group.say("/reminders")


async def test_a_calendar_file_stays_private_and_is_exported_apart(family):
    await family.me_in_group.upload("a.ics", ics(event("same", ":20310501T090000Z", title="Ours")))
    await family.me.upload("a.ics", ics(event("same", ":20310501T090000Z", title="zq-mine")))
    assert "zq-" not in await result(family.partner, "list_calendar_events", **DAY)
    await family.me.say("/calendar export")
    assert b"Ours" not in family.me.messages[0].file
    await family.me.say("/calendar export Family")
    assert b"Ours" in family.me.messages[0].file


async def test_a_groups_file_is_read_by_name_and_written_by_name_only_by_one_of_its_writers(family):
    await family.partner_in_group.use(call("save_file", name="plan.md", content="theirs"))
    assert "'space': 'Family'" in await result(family.me, "read_file", name="plan.md")
    assert "give that as space" in await result(family.me, "delete_file", name="plan.md")
    await family.me.say("/new")
    await family.me.use(call("save_file", name="plan.md", content="zq-mine"))
    assert "theirs" in await result(family.partner, "read_file", name="plan.md")
    assert "zq-mine" in await result(family.me, "read_file", name="plan.md")
    await family.partner.say("/new")
    await family.partner.use(call("save_file", name="plan.md", content="second"))
    assert "👥 Family" in family.partner.text
    assert "second" in await result(family.me, "read_file", name="plan.md", space="Family")


async def test_an_upload_never_replaces_a_groups_file_and_a_table_is_ones_own_first(family):
    await family.me_in_group.upload("costs.csv", b"item,price\nrent,900\n")
    assert "is in the space Family" in await result(family.me, "query_table", sql="select * from costs")
    await family.me.upload("costs.csv", b"item,price\nzq-ring,5\n")
    assert "zq-ring" in await result(family.me, "query_table", sql="select * from costs")
    assert "rent" in await result(family.me, "query_table", sql="select * from costs", space="Family")
    assert "rent" in await result(family.partner, "query_table", sql="select * from costs")


async def test_a_groups_fact_is_kept_listed_and_corrected_from_private(family):
    kept = await family.me.use(call("remember", fact="The bins go out on Monday", space="Family"))
    assert "Monday (Owner, " in await family.partner.say("/memories")
    assert family.partner.text.endswith("· 👥 Family")
    correction = {"fact": "The bins go out on Friday", "replaces": f"#{kept['output']['id']}"}
    assert "Give that as space" in await result(family.partner, "remember", **correction)
    await family.partner.use(call("remember", **correction, space="Family"), saying="family: the bins go out on Friday")
    assert "Monday" not in await family.me_in_group.say("/memories")
    assert "Friday" in family.me_in_group.text


async def test_a_private_turn_about_the_group_stays_private(world, family):
    await family.me.use(
        call("change_list", name="shopping", action="add", items=["cake"], space="Family"), saying="zq-surprise"
    )
    for person in (family.partner, family.me_in_group):
        assert "zq-" not in await next_request(person, "What about the surprise?")


async def test_forget_in_the_group_clears_the_members_why(family):
    await family.partner_in_group.say("/remember the wifi password is zq4471")
    assert "zq4471" in await next_request(family.me)
    await family.partner_in_group.say("/forget wifi password")
    await family.partner_in_group.tap("Forget")
    assert "zq4471" not in await family.me.say("/why")
    assert "zq4471" not in await next_request(family.me)


async def test_forget_from_private_shows_the_groups_rows_and_can_keep_to_one_space(family):
    await family.partner_in_group.say("/remember the gate code is zq4471")
    await family.me.say("/remember the gate code is zq4471")
    assert "👥" not in await family.me.say("/forget private: gate code")
    await family.me.tap("Forget")
    assert "zq4471" in await family.partner.say("/memories")
    assert "zq4471 · 👥 Family" in await family.me.say("/forget gate code")
    await family.me.tap("Forget")
    assert "zq4471" not in await family.partner.say("/memories")


async def test_erase_takes_a_members_words_from_the_others_traces_and_undo(world, family):
    await family.partner_in_group.say("/remember my pet is called zq-Biscuit")
    await family.partner_in_group.say("/list shopping: zq-kibble")
    await family.partner_in_group.say("/home Lisbon")
    await family.me.use(
        call("change_list", name="shopping", action="remove", items=["zq-kibble"]), saying="remove zq-kibble"
    )
    await family.partner.say("/erase")
    await family.partner.tap("Erase")
    assert "zq-" not in await family.me.say("/why")
    assert "nothing left to undo" in await family.me.tap("Undo")
    assert "not set" in await family.me_in_group.say("/home")
    for name in ("members", "groups", "panels", "lists"):
        table = metadata.tables[name]
        assert not await world.db.rows(select(table).where(table.c.author == FRIEND))


async def test_a_group_has_a_home_of_its_own(family):
    await family.me.say("/home Osaka")
    assert "/home@scrubjay_test_bot Lisbon" in await family.me_in_group.say("/weather")
    assert await family.me_in_group.say("/home Lisbon") == "🏠 The group's home: Lisbon, Portugal"
    assert "Lisbon" in await family.partner_in_group.say("/weather")
    assert "🌤 Lisbon" in await family.partner_in_group.say("/briefing")
    assert "Osaka" in await family.me.say("/weather")
    await family.me_in_group.tap("Undo")
    assert "not set" in await family.partner_in_group.say("/home")


async def test_hints_in_a_group_show_commands_that_work_there(family):
    for command in ("/help", "/list", "/remind", "/calendar", "/briefing", "/remindrs"):
        hints = [word for word in (await family.me_in_group.say(command)).split() if word.startswith("/")]
        assert all("@scrubjay_test_bot" in hint for hint in hints if hint != "/remindrs."), hints
    assert await family.me_in_group.say("/remember type /new first") == "🧠 type /new first"
    assert "@" not in await family.me.say("/list")
