"""Events in another zone, the alerts of all-day events, and nights in the briefing."""

from datetime import datetime, time, timedelta

import pytest
from sqlalchemy import update

from memory.store.tables.subjects.calendar import events
from tests.support.gemini import call
from tests.support.schedule import BERLIN
from tools.calendar.store import ALERTED_MARK


async def starts(person, start, end):
    response = await person.use(call("list_calendar_events", start=start, end=end))
    return [event["start"] for event in response["output"]["events"]]


async def test_a_series_in_another_zone_keeps_that_zones_clock(me):
    weekly = {"start": "2031-03-25T17:00", "repeat": "FREQ=WEEKLY", "timezone": "Osaka"}
    await me.use(call("create_calendar_event", title="Call", **weekly))
    assert "17:00 in Asia/Tokyo" in me.text
    assert await starts(me, "2031-03-25", "2031-04-02") == ["2031-03-25T09:00", "2031-04-01T10:00"]


async def test_an_unknown_zone_is_refused(me):
    assert "error" in await me.use(call("create_calendar_event", title="Call", start="2031-03-25T17:00", timezone="Qq"))


@pytest.mark.parametrize(
    ("start", "minutes", "line"),
    [
        ("2031-05-01", 10080, "Alert: 1 week before, at 09:00"),
        ("2031-05-01", 0, "Alert: at 09:00"),
        ("2031-05-01", 360, "Alert: 6 hours before"),
        ("2031-05-01T15:00", 2880, "Alert: 2 days before"),
        ("2031-05-01T15:00", 90, "Alert: 90 minutes before"),
    ],
)
async def test_an_alert_is_shown_in_its_largest_unit(me, start, minutes, line):
    await me.use(call("create_calendar_event", title="Birthday", start=start, alert_minutes=minutes))
    assert me.text.endswith(line)


@pytest.mark.parametrize("days", [0, 7])
async def test_an_all_day_events_alert_is_due_at_nine(world, me, days):
    yesterday = datetime.combine(datetime.now(BERLIN).date() - timedelta(1), time(), BERLIN)
    start = str(yesterday.date() + timedelta(days))
    await me.use(call("create_calendar_event", title="Birthday", start=start, alert_minutes=1440 * days))
    await world.stop()
    async with world.db.transaction() as tx:
        await tx.execute(update(events).values(written=0))
        await tx.set_mark(ALERTED_MARK, (yesterday + timedelta(hours=8)).timestamp())
    await world.start()
    assert "09:00" in (await me.hears("🔔 Birthday")).text


@pytest.mark.parametrize(
    ("first_day", "last_day", "line"),
    [(-1, 0, "Until 06:00 Shift"), (0, 1, "22:00–06:00 Shift"), (-1, 1, "All day Shift")],
)
async def test_the_briefing_shows_when_a_night_ends(me, first_day, last_day, line):
    today = datetime.now(BERLIN).date()
    start = f"{today + timedelta(first_day)}T22:00"
    end = f"{today + timedelta(last_day)}T06:00"
    await me.use(call("create_calendar_event", title="Shift", start=start, end=end))
    assert line in await me.say("/briefing")
