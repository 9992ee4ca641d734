import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import select

from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import call
from tests.support.schedule import BERLIN, MAY, fall_due, listed


def zone_where_it_is(hour):
    """A zone in which the clock now shows this hour, or the next."""
    zones = (ZoneInfo(f"Etc/GMT{offset:+d}") for offset in range(-12, 12))
    return next(zone for zone in zones if datetime.now(zone).hour == hour)


async def ring(world, person, task="tablet"):
    await person.say(f"/remind in 1 hour {task}")
    await fall_due(world, "reminder")
    message, _button = person.button("Done")
    return message


async def record(person):
    response = await person.use(call("list_reminders", done_days=7))
    return response["output"]["done"]


async def test_done_shows_who_and_is_kept_for_a_year(world, family):
    message = await ring(world, family.me_in_group)
    await family.partner_in_group.tap("Done")
    assert message.text.startswith("✅ tablet\nFriend, ")
    assert message.labels == ["Undo"]
    assert await world.db.value(select(schedule.c.due)) > time.time() + 365 * 86400

    await family.me_in_group.say("/new")
    (done,) = await record(family.me_in_group)
    assert done["done_by"] == "Friend"
    assert datetime.fromisoformat(done["done_at"]).replace(tzinfo=BERLIN).timestamp() > time.time() - 300
    assert await record(family.lodger) == []


async def test_of_two_who_tap_done_the_first_is_recorded(world, family):
    await ring(world, family.me_in_group)
    shown = family.me_in_group.button("Done")
    await family.partner_in_group.tap("Done")
    family.me_in_group.press(*shown)
    assert await family.me_in_group.answer() == ""
    assert [done["done_by"] for done in await record(family.me)] == ["Friend"]


async def test_done_from_private_shows_in_the_group(world, family):
    message = await ring(world, family.me_in_group)
    await family.partner.say("/reminders")
    await family.partner.tap("Done 1")
    assert message.text.startswith("✅ tablet\nFriend, ")


async def test_erase_takes_the_doers_name_out_of_the_record(world, family):
    await ring(world, family.me_in_group)
    await family.partner_in_group.tap("Done")
    await family.partner.say("/erase")
    await family.partner.tap("Erase")
    assert [done["done_by"] for done in await record(family.me)] == ["someone"]


async def test_undoing_done_opens_the_ring_again(world, me):
    message = await ring(world, me)
    labels = message.labels
    await me.tap("Done")
    await me.tap("Undo")
    assert message.text == "⏰ tablet"
    assert message.labels == labels
    assert "open since" in await me.say("/reminders")
    assert await record(me) == []


async def test_undoing_done_from_private_puts_the_groups_ring_back(world, family):
    message = await ring(world, family.me_in_group)
    text = message.text
    await family.partner.say("/reminders")
    await family.partner.tap("Done 1")
    await family.partner.tap("Undo")
    assert message.text == text
    await family.me_in_group.tap("Done")
    assert message.text.startswith("✅ tablet\nOwner, ")


async def test_done_on_a_cancelled_ring_says_that_it_is_gone(world, me):
    await ring(world, me)
    shown = me.button("Done")
    await me.say("/reminders")
    await me.tap("Cancel 1")
    me.press(*shown)
    assert await me.answer() == "That is no longer scheduled."


@pytest.mark.parametrize(
    "word", ["Done!", "erledigt", "¡Hecho!", "c’est fait", "готово", "✅", "ok done, thanks", "done ✅"]
)
async def test_the_word_done_needs_no_model(world, me, word):
    message = await ring(world, me)
    assert (await me.say(word)).startswith("✅ tablet")
    assert not message.buttons
    assert not world.gemini.asked


async def test_a_reply_names_its_ring_and_a_bare_word_asks_which(world, me):
    first = await ring(world, me, "tablet")
    await ring(world, me, "bins")
    await ring(world, me, "parcel")
    assert (await me.say("yes", reply_to_message=first.as_json())).startswith("✅ tablet")
    assert await me.say("done") == "Which one is done?"
    assert (await me.tap("parcel")).startswith("✅ parcel")
    assert [entry["task"] for entry in await listed(me)] == ["bins"]


@pytest.mark.parametrize("words", ["not done", "done?", "yes", "done with the bins, but not the tablet"])
async def test_other_words_go_to_the_agent(world, me, words):
    await ring(world, me)
    world.gemini.will("I see.")
    assert await me.say(words) == "I see."


async def test_done_after_other_talk_goes_to_the_agent(world, me):
    await ring(world, me)
    world.gemini.will("Press the red button.", "Good.")
    await me.say("How do I reset the router?")
    assert await me.say("done") == "Good."


async def test_a_ring_that_is_done_ahead_of_its_time_does_not_ring(world):
    zone = zone_where_it_is(10)
    await world.start(DEFAULT_TIMEZONE=zone.key)
    me = world.person()
    today = datetime.now(zone).date()
    series = await me.use(call("create_reminder", task="tablet", when=f"{today}T20:00", repeat="FREQ=DAILY"))
    await me.use(call("update_reminder", id=series["output"]["id"], done=True))
    assert (await listed(me))[0]["due"] == f"{today + timedelta(1)}T20:00"
    assert (await record(me))[0]["due"] == f"{today}T20:00"
    assert "error" in await me.use(call("update_reminder", id=series["output"]["id"], done=True))


@pytest.mark.parametrize(("hour", "offered"), [(10, True), (21, False)])
async def test_this_evening_is_offered_until_it_has_begun(world, hour, offered):
    await world.start(DEFAULT_TIMEZONE=zone_where_it_is(hour).key)
    message = await ring(world, world.person())
    assert ("This evening" in message.labels) == offered


async def test_snoozing_until_the_evening_and_until_tomorrow(world):
    zone = zone_where_it_is(10)
    await world.start(DEFAULT_TIMEZONE=zone.key)
    me = world.person()
    message = await ring(world, me)
    await me.tap("This evening")
    assert (await listed(me))[0]["due"] == f"{datetime.now(zone).date()}T19:00"
    assert not message.buttons

    await fall_due(world, "reminder")
    await me.tap("Tomorrow")
    assert await world.db.value(select(schedule.c.due)) == pytest.approx(time.time() + 86400, abs=60)


async def test_a_double_tap_skips_one_ring(me):
    await me.use(call("create_reminder", task="pill", when=MAY, repeat="FREQ=DAILY"))
    await me.say("/reminders")
    shown = me.button("Skip")
    assert "Skipped: pill" in await me.tap("Skip")
    me.press(*shown)
    await me.answer()
    assert (await listed(me))[0]["due"] == "2031-05-02T09:00"


async def test_a_later_ring_is_skipped_by_its_day(me):
    made = await me.use(call("create_reminder", task="pill", when=MAY, repeat="FREQ=DAILY"))
    series = made["output"]["id"]
    await me.use(call("update_reminder", id=series, skip=True, when="2031-05-02"))
    assert (await listed(me))[0]["due"] == MAY
    await me.use(call("update_reminder", id=series, skip=True))
    assert (await listed(me))[0]["due"] == "2031-05-03T09:00"
    assert "no ring then" in (await me.use(call("update_reminder", id=series, skip=True, when="2031-04-01")))["error"]


async def test_what_does_not_repeat_cannot_be_skipped(me):
    made = await me.use(call("create_reminder", task="pill", when=MAY))
    assert "does not repeat" in (await me.use(call("update_reminder", id=made["output"]["id"], skip=True)))["error"]
