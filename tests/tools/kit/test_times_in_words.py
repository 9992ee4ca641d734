"""Every tool that takes a time takes the user's own phrase for it."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.models.local.small.times import time_phrase
from tests.support.calendar import create, listed, output
from tests.support.gemini import call
from tools.kit.phrases import read_period
from tools.kit.phrases.finding import find_times

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2027, 3, 10, 9, 30, tzinfo=BERLIN)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("today", "03-10 00", "03-11 00"),
        ("10 March", "03-10 00", "03-11 00"),
        ("Tomorrow afternoon", "03-11 12", "03-11 18"),
        ("tonight", "03-10 17", "03-11 00"),
        ("on Friday", "03-12 00", "03-13 00"),
        ("in 3 days", "03-13 00", "03-14 00"),
        ("this weekend", "03-13 00", "03-15 00"),
        ("next week", "03-15 00", "03-22 00"),
        ("the next two weeks", "03-10 00", "03-24 00"),
        ("next month", "04-01 00", "05-01 00"),
        ("in June", "06-01 00", "07-01 00"),
    ],
)
def test_a_period_is_read(text, start, end):
    edges = read_period(text, WEDNESDAY, lambda: BERLIN).edges()
    assert [f"{edge:%m-%d %H}" for edge in edges] == [start, end]


@pytest.mark.parametrize("text", ["", "next Friday", "tomorrow at 5pm", "in 2 hours", "every day", "03/04", "soon"])
def test_what_is_no_period_or_is_in_doubt_is_not_read_as_one(text):
    assert read_period(text, WEDNESDAY, lambda: BERLIN) is None


@pytest.mark.parametrize(
    ("message", "phrase"),
    [
        ("Push tomorrow's dentist to 4pm.", "tomorrow 4pm"),
        ("move my 3pm meeting to 5", "at 5 pm"),
        ("shift Friday's lunch to Monday", "Monday"),
        ("move the alarm to 6 tomorrow", "tomorrow at 6 am"),
        ("put off the weekly report until tomorrow morning", "tomorrow morning at 9am"),
        ("rename the sun cream reminder", ""),
    ],
)
def test_the_time_that_something_moves_to_is_found(message, phrase):
    assert time_phrase(find_times(message, moves=True), message, moves=True, needs_clock=True) == phrase


@pytest.mark.parametrize(
    ("arguments", "start", "end"),
    [
        ({"start": "4 March 2031"}, "2031-03-04", "2031-03-05"),
        ({"start": "4 March 2031", "end": "6 March 2031"}, "2031-03-04", "2031-03-07"),
        ({"start": "4 March 2031 at 3pm", "end": "5"}, "2031-03-04T15:00", "2031-03-04T17:00"),
        ({"start": "4 March 2031 at 11pm", "end": "1am"}, "2031-03-04T23:00", "2031-03-05T01:00"),
        ({"start": "2031-03-04T10:00", "end": "45 minutes"}, "2031-03-04T10:00", "2031-03-04T10:45"),
    ],
)
async def test_an_event_takes_phrases(me, arguments, start, end):
    created = await create(me, "Visit", **arguments)
    assert (created["start"], created["end"]) == (start, end)


async def test_a_repeat_can_be_in_words(me):
    assert (await create(me, "Choir", "every Monday at 7pm"))["repeat"] == "FREQ=WEEKLY;BYDAY=MO"
    assert (await create(me, "Gym", "2031-03-04T10:00", repeat="every week"))["repeat"] == "FREQ=WEEKLY"
    reminder = await output(me, "create_reminder", task="bins", when="2031-03-04T19:00", repeat="every other Tuesday")
    assert reminder["repeat"] == "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU"


async def test_a_move_keeps_the_day_or_the_time_that_it_leaves_out(me):
    visit = await create(me, "Visit", "2031-03-04T10:00")
    assert (await output(me, "update_calendar_event", id=visit["id"], start="4pm"))["start"] == "2031-03-04T16:00"
    await output(me, "update_calendar_event", id=visit["id"], start="6 March 2031")
    assert (await listed(me, "6 March 2031", ""))[0]["start"] == "2031-03-06T16:00"
    reminder = await output(me, "create_reminder", task="bins", when="2031-03-04T19:00")
    assert (await output(me, "update_reminder", id=reminder["id"], when="8pm"))["due"] == "2031-03-04T20:00"


async def test_a_bare_length_is_from_now_and_a_bare_day_is_asked_about(me):
    assert "due" in await output(me, "create_reminder", task="oven", when="45 minutes")
    assert "no time of day" in (await me.use(call("create_reminder", task="oven", when="tomorrow")))["error"]


async def test_what_is_unambiguous_is_taken_in_another_form(me):
    await me.use(call("change_list", name="shopping", action="Add", items="tea, green"))
    assert "tea, green" in me.text
