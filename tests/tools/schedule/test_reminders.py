import re
import time
from dataclasses import replace
from datetime import datetime

import pytest
from sqlalchemy import select, update

from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import call
from tests.support.schedule import BERLIN, MAY, listed, make_due, still_to_come
from tests.support.telegram import refusal
from tests.support.world import FRIEND, GROUP, OWNER, until
from tools.schedule import jobs, ringing
from tools.schedule.buttons import OfferMoves


async def test_snooze_counts_once_and_leaves_the_series_alone(world, me):
    await me.use(call("create_reminder", task="Pill", when=MAY, repeat="FREQ=DAILY"))
    await make_due(world)
    await until(lambda: me.messages[-1].text == "⏰ Pill")
    snooze = me.button("Snooze 10")
    me.press(*snooze)
    me.press(*snooze)
    await me.answer()
    snoozed, series = await listed(me)
    assert series["due"] == MAY
    assert series["repeat"] == "FREQ=DAILY"
    assert snoozed["repeat"] is None
    snoozed_until = datetime.fromisoformat(snoozed["due"]).replace(tzinfo=BERLIN).timestamp()
    assert abs(snoozed_until - time.time() - 600) < 60
    assert not snooze[0].buttons


async def test_what_rang_can_be_moved_by_the_agent_or_ticked_off(world, me):
    await me.say("/remind in 1 second Tea")
    ring = await until(lambda: next((m for m in me.messages if m.text == "⏰ Tea"), None))

    def move(asked):
        return call("update_reminder", id=int(re.search(r"\(id (\d+)\): Tea", asked.text)[1]), when=MAY)

    assert (await me.use(move))["output"]["due"] == MAY
    await me.tap("Undo")
    await me.tap("Done")
    assert ring.text.startswith("✅ Tea\nOwner, ")
    assert ring.labels == ["Undo"]
    assert await world.db.value(select(schedule.c.kind)) == "done"


async def test_a_repeat_missed_many_times_arrives_once_and_late(world, me):
    await me.use(call("create_reminder", task="Water", when="2020-01-01T09:00", repeat="FREQ=HOURLY;INTERVAL=24"))
    await me.say("/remind in 5 hours Bread")
    await world.stop()
    await make_due(world, ago=2)
    await world.db.execute(update(schedule).where(schedule.c.text == "Water").values(due=time.time() - 9e6))
    await world.start()
    await me.hears("⏰ Bread\nLate: this was due")
    assert (await me.answer()).count("⏰ Water\nLate: this was due") == 1
    assert [reminder["due"][11:] for reminder in await still_to_come(me)] == ["09:00"]


async def test_bad_requests_are_refused_and_store_nothing(world, monkeypatch):
    monkeypatch.setattr(jobs, "REMINDER_KIND", replace(jobs.REMINDER_KIND, limit=1))
    await world.start()
    me = world.person()
    for arguments, words in [
        ({"when": "2001-01-01T09:00"}, "in the past"),
        ({"when": "2031-02-30T09:00"}, "date that exists"),
        ({"when": "2031-05-01"}, "time of day"),
        ({"when": "9999-12-31T23:59"}, "too far"),
        ({"when": "2001-01-01T09:00", "repeat": "FREQ=DAILY;COUNT=3"}, "never"),
        ({"task": "x" * 1001}, "1000 characters"),
    ]:
        response = await me.use(call("create_reminder", **{"task": "Tea", "when": MAY} | arguments))
        assert words in response["error"]
    assert "too often" in (await me.use(call("schedule_task", instruction="Go", when="every 5 minutes")))["error"]
    assert "too often" in await me.say("/remind every 5 seconds blink")
    assert "no such date" in await me.say("/remind 30 Feb 9am blink")
    assert "Timer: 1.5 minutes" in (await me.use(call("set_timer", duration_minutes=1.5)))["output"]["task"]
    assert "limit of 1" in await me.say("/remind in 1 hour blink")
    assert len(await listed(me)) == 1


async def test_remind_asks_for_a_zone_and_hands_over_what_it_cannot_read(world):
    await world.start(DEFAULT_TIMEZONE=None)
    me = world.person()
    assert "time zone" in await me.say("/remind every Monday at 9am plan")
    assert "09:00 🔁 weekly (Mon)" in await me.say("Lisbon")
    world.gemini.will("Which day?")
    assert await me.say("/remind 03/04 at 9 pay") == "Which day?"
    assert "03/04 at 9 pay" in world.gemini.asked[0].words


async def test_moving_a_series_one_ring_of_it_or_ending_the_repeat(world, me):
    rule = "FREQ=WEEKLY;BYDAY=TH;BYHOUR=9;COUNT=2"
    id = (await me.use(call("create_reminder", task="Swim", when=MAY, repeat=rule)))["output"]["id"]
    moved = await me.use(call("update_reminder", id=id, when="2031-05-01T18:00"))
    assert moved["output"]["due"] == "2031-05-01T18:00"
    assert moved["output"]["repeat"] == "FREQ=WEEKLY;BYDAY=TH;COUNT=2"
    assert "not part of the repeat" in (await me.use(call("update_reminder", id=id, when="2031-05-02T18:00")))["error"]
    await me.use(call("update_reminder", id=id, when="in 1 second", next_only=True))
    await until(lambda: any(message.text == "⏰ Swim" for message in me.messages))
    assert [reminder["due"] for reminder in await still_to_come(me)] == ["2031-05-08T18:00"]
    assert (await me.use(call("update_reminder", id=id, repeat="none")))["output"]["repeat"] is None


async def test_reminders_pages_moves_and_cancels_with_no_model(world, me, friend):
    for day in range(1, 12):
        me.post(f"/remind 2031-05-{day:02} 09:00 job {chr(96 + day)}")
    await me.answer()
    await me.say("/reminders")
    page = me.messages[0]
    await me.tap("▶")
    assert page.text.startswith("11. ⏰ job k")
    entry_id = OfferMoves.decode(page.buttons[0]["callback_data"]).entry_id
    assert "no longer scheduled" in await friend.say(f"/reminders {entry_id} in 1 hour")
    command = re.search("/reminders \\d+", await me.tap("Move 11"))[0]
    later = me.button("+1 day")
    me.press(*later)
    me.press(*later)
    await me.answer()
    assert "12 May 2031, 09:00" in world.telegram.shown[-1].text
    assert "1 Jun 2031, 18:00" in await me.say(f"{command} 1 June 2031 6pm")
    assert "Cancel: ⏰ job k" in await me.tap("Cancel 11")
    assert len(await world.db.rows(select(schedule))) == 10
    assert not world.gemini.asked


async def test_a_new_zone_takes_private_repeats_along_and_says_so(world, me):
    group = world.person(OWNER, GROUP)
    await group.use(call("create_reminder", task="Ours", when=MAY, repeat="FREQ=DAILY"))
    await me.use(call("create_reminder", task="Daily", when=MAY, repeat="FREQ=DAILY;UNTIL=20310503"))
    await me.use(call("create_reminder", task="Once", when=MAY))
    assert "keep their time of day" in await me.say("/timezone Asia/Tokyo")
    undo = me.button("Undo")
    daily, _ours, once = await listed(me)
    assert daily["due"] == MAY
    assert daily["repeat"] == "FREQ=DAILY;UNTIL=20310503T145959Z"
    assert once["due"] == "2031-05-01T16:00"
    assert (await listed(group))[0]["due"] == "2031-05-01T16:00"
    me.press(*undo)
    await me.answer()
    assert [reminder["due"] for reminder in await listed(me)] == [MAY, MAY, MAY]


async def test_a_groups_reminder_calls_the_member_it_names(world, me, friend):
    group = world.person(OWNER, GROUP)
    named = {"type": "text_mention", "offset": 26, "length": 6, "user": friend.user}
    await group.say("/remind Friend to cook in 1 hour", entities=[named])
    await group.say("/remind @ann_b in 1 hour to shop")
    await group.say("/remind me in 1 hour to sweep for Friend", entities=[named])
    assert "cannot tell who" in (await group.use(call("create_reminder", task="x", when=MAY, who="Zed")))["error"]
    await make_due(world)
    await group.hears("@ann_b ⏰ shop")
    assert (await group.hears("Friend ⏰ cook")).params["entities"][0]["url"] == f"tg://user?id={FRIEND}"
    assert (await group.hears("Owner ⏰ sweep")).params["entities"][0]["url"] == f"tg://user?id={OWNER}"


async def test_a_ring_moved_past_the_next_leaves_the_series_ringing_even_on_a_double_tap(world, me):
    await me.use(call("create_reminder", task="pill", when=MAY, repeat="FREQ=DAILY;INTERVAL=2"))
    await me.say("/reminders")
    await me.tap("Move")
    for _tap in range(2):
        me.press(*me.button("+1 w"))
    await me.answer()
    dues = [(reminder["due"][:10], reminder["repeat"]) for reminder in await listed(me)]
    assert dues == [("2031-05-03", "FREQ=DAILY;INTERVAL=2"), ("2031-05-08", None)]


@pytest.mark.parametrize("shift", ["+1 day", "+1 w"])
async def test_a_ring_moved_onto_another_of_its_series_rings_once_even_on_a_double_tap(world, me, shift):
    await me.use(call("create_reminder", task="pill", when=MAY, repeat="FREQ=DAILY"))
    await me.say("/reminders")
    await me.tap("Move")
    for _tap in range(2):
        me.press(*me.button(shift))
    await me.answer()
    assert any("it will ring once" in message.text for message in world.telegram.shown)
    assert [reminder["due"] for reminder in await listed(me)] == ["2031-05-02T09:00"]


async def test_a_ring_that_is_put_off_to_its_series_next_time_rings_once(world, me):
    await me.use(call("create_reminder", task="pill", when=MAY, repeat="FREQ=DAILY"))
    await make_due(world)
    ring = await until(lambda: world.db.value(select(schedule.c.id).filter_by(kind="open")))
    await me.use(call("update_reminder", id=ring, when="2031-05-02T09:00"))
    assert "it will ring once" in me.text
    assert len(await listed(me)) == 1


@pytest.mark.parametrize("who", ["Friend", "@ann_b"])
async def test_someone_in_no_group_can_remind_nobody_else(me, who):
    response = await me.use(call("create_reminder", task="bins", when=MAY, who=who))
    assert "only you" in response["error"]
    assert "only you" in await me.say("/remind @ann_b bins tomorrow 9am")
    assert await listed(me) == []
    assert "output" in await me.use(call("create_reminder", task="bins", when=MAY, who="me"))


@pytest.mark.parametrize(
    ("language", "phrase", "is_read"),
    [
        ("de", "Sport Mo 18:00", False),
        ("de", "18:00 Di Sport", False),
        ("de", "Sport Mi at 6pm", False),
        ("de", "Zahnarzt 10 am", False),
        ("de", "25.12.2031 14:00 monatlich Miete", False),
        ("es", "gimnasio lun 18:00", False),
        ("es", "gimnasio mar 5 18:00", False),
        ("es", "cita 5 de marzo 6pm", False),
        ("fr", "2h réunion", False),
        ("nl", "sporten ma 18:00", False),
        ("fi", "jumppa ke 18:00", False),
        ("en", "gym Th 18:00", False),
        ("en", "do the dishes 18:00", True),
        ("de", "tomorrow 9am call mum", True),
        ("de", "at 5pm call mum", True),
        ("de", "in 20 min Tee", True),
        ("de", "2031-05-01 09:00 Tee", True),
    ],
)
async def test_the_english_grammar_does_not_guess_at_another_language(world, me, language, phrase, is_read):
    world.gemini.otherwise = "The model has it."
    answer = await world.person(FRIEND, language=language).say(f"/remind {phrase}")
    assert answer.startswith("⏰" if is_read else "The model has it.")


async def test_a_ring_that_an_outage_holds_up_is_marked_late(world, me, monkeypatch):
    def outage(method, params):
        if method == "sendMessage" and len(tried) < 3:  # The fourth try comes after 3.5 s.
            tried.append(params["text"])
            raise refusal(502, "Bad Gateway")

    await me.use(call("create_reminder", task="Pill", when=MAY))
    monkeypatch.setattr(ringing, "LATE_SECONDS", 3)
    tried = []
    world.telegram.interfere = outage
    await make_due(world)
    assert (await me.hears("Late: this was due")).text.startswith("⏰ Pill\nLate")
    assert tried[0] == "⏰ Pill"
    assert me.button("Snooze")
