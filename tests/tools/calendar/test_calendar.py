"""Events made in the chat."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from memory.store.tables.subjects.calendar import events
from tests.support.calendar import create, event, ics, listed, output, starts, titles
from tests.support.gemini import call, calls
from tests.support.world import FRIEND, GROUP
from tools.calendar.occurrences import expand
from tools.calendar.parsers.ics import read_calendar


async def change(person, event_id, **arguments):
    return await output(person, "update_calendar_event", id=event_id, **arguments)


async def test_an_event_is_created_changed_and_deleted_with_undo(me, friend):
    lunch = await create(me, "Lunch", "2031-03-07T13:00", place="Canteen", notes="Bring cash", alert_minutes=10)
    assert "📅 Lunch (Canteen), Fri, 7 Mar 2031, 13:00–14:00\n🔔 Alert: 10 minutes before" in me.text
    assert not await listed(friend)
    assert "no such event" in (await friend.use(call("delete_calendar_event", id=lunch["id"])))["error"]
    moved = await change(me, lunch["id"], start="2031-03-07T14:30", place="none", alert_minutes=-1)
    assert await listed(me) == [moved]
    assert moved["end"] == "2031-03-07T15:30"
    assert moved["notes"] == "Bring cash"
    assert "place" not in moved
    assert "alert_minutes" not in moved
    await output(me, "delete_calendar_event", id=lunch["id"])
    assert not await listed(me)
    await me.tap("Undo")
    assert await listed(me) == [moved]


async def test_bad_times_and_rules_are_refused(me):
    for arguments, words in [
        ({"start": "2031-02-30T10:00"}, "cannot read"),
        ({"start": "9999-12-31T23:00"}, "runs from the year"),
        ({"start": "2031-03-07T10:00", "end": "2031-03-07T09:00"}, "after the start"),
        ({"start": "2031-03-07", "end": "2031-03-07T09:00"}, "both as dates"),
        ({"start": "2031-03-07T10:00", "repeat": "FREQ=MINUTELY"}, "too often"),
        ({"start": "2031-03-07T10:00", "repeat": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"}, "never"),
    ]:
        assert words in (await me.use(call("create_calendar_event", title="Bad", **arguments)))["error"]
    assert not await listed(me)


async def test_clashes_are_named_even_within_one_step_and_weeks_into_a_series(me):
    await create(me, "Holiday", "2031-03-07")
    first = call("create_calendar_event", title="Dentist", start="2031-03-07T13:00")
    await me.use(calls(first, call("create_calendar_event", title="Call", start="2031-03-07T13:30")))
    assert me.text.count("Clashes with") == 1
    assert "clashes" not in await create(me, "Straight after", "2031-03-07T14:30")
    gym = await create(me, "Gym", "2031-02-21T12:15", repeat="FREQ=WEEKLY")
    assert [clash["title"] for clash in gym["clashes"]] == ["Dentist"]


async def test_all_day_events_keep_their_dates_in_any_zone(me):
    await create(me, "Trip", "2031-03-07", end="2031-03-10")
    assert "Fri, 7 Mar 2031 – Sun, 9 Mar 2031" in me.text
    await create(me, "Bins", "2031-03-01", repeat="FREQ=WEEKLY;BYDAY=MO;UNTIL=20310310")
    await me.say("/timezone Pacific/Honolulu")
    assert await starts(me) == ["2031-03-03", "2031-03-07", "2031-03-10"]
    assert await titles(me, "2031-03-09", "2031-03-10") == ["Trip"]


async def test_one_occurrence_or_the_whole_series_changes(me):
    await create(me, "Stand-up", "2031-03-27T09:00", repeat="FREQ=DAILY;UNTIL=20310401T090000")
    ids = [each["id"] for each in await listed(me)]
    await me.use(calls(*(call("delete_calendar_event", id=name) for name in ids[1:3])))
    await change(me, ids[3], start="2031-03-30T16:00")
    await change(me, ids[4], title="Demo")
    await change(me, ids[0], series=True, start="2031-03-27T10:00", place="Hall")
    found = await listed(me)
    assert [(each["start"][5:], each["title"], each["place"]) for each in found] == [
        ("03-27T10:00", "Stand-up", "Hall"),
        ("03-30T16:00", "Stand-up", "Hall"),
        ("03-31T10:00", "Demo", "Hall"),
        ("04-01T10:00", "Stand-up", "Hall"),
    ]
    assert "no such occurrence" in (await me.use(call("delete_calendar_event", id=ids[0])))["error"]
    await output(me, "delete_calendar_event", id=found[1]["id"])
    assert len(await listed(me)) == 3
    await output(me, "delete_calendar_event", id=found[0]["id"], series=True)
    assert "🔁 daily" in me.text
    assert not await listed(me)


async def test_a_series_changes_its_day_only_with_its_rule(me):
    yoga = await create(me, "Yoga", "2031-03-03T18:00", repeat="FREQ=WEEKLY;BYDAY=MO;COUNT=2")
    refused = await me.use(call("update_calendar_event", id=yoga["id"], start="2031-03-04T18:00"))
    assert "give a new repeat" in refused["error"]
    await change(me, yoga["id"], repeat="FREQ=WEEKLY;BYDAY=TU;COUNT=2")
    assert await starts(me) == ["2031-03-04T18:00", "2031-03-11T18:00"]
    await change(me, yoga["id"], start="2031-03-04")
    assert await starts(me) == ["2031-03-04", "2031-03-11"]
    await change(me, f"{yoga['id']}@2031-03-11", series=True, repeat="none")
    assert await starts(me) == ["2031-03-11"]


async def test_ending_a_series_drops_the_exceptions_past_its_end(me):
    swim = await create(me, "Swim", "2031-03-03T18:00", repeat="FREQ=WEEKLY")
    for day in ("2031-03-10", "2031-03-24"):
        await change(me, f"{swim['id']}@{day}T18:00:00", start=f"{day}T19:00")
    await change(me, swim["id"], repeat="FREQ=WEEKLY;UNTIL=20310315")
    assert await starts(me) == ["2031-03-03T18:00", "2031-03-10T19:00"]


async def test_free_time_lies_between_events_and_within_the_day(me):
    await create(me, "Birthday", "2031-03-07")
    await create(me, "Work", "2031-03-07T08:30", end="2031-03-07T17:00", repeat="FREQ=DAILY")
    await create(me, "Party", "2031-03-07T19:00", end="2031-03-08T01:00")
    found = await output(me, "find_free_time", start="2031-03-07", end="2031-03-09", minutes=60)
    assert found == {
        "hours": "8 to 20",
        "free": [
            {"start": "2031-03-07T17:00", "end": "2031-03-07T19:00"},
            {"start": "2031-03-08T17:00", "end": "2031-03-08T20:00"},
        ],
    }


async def test_a_long_list_says_where_it_stops_and_can_be_searched(me):
    await create(me, "Pill", "2031-03-01T08:00", repeat="FREQ=DAILY")
    await create(me, "Dentist", "2032-02-01T10:00")
    year = {"start": "2031-03-01", "end": "2032-03-01"}
    assert "more did not fit" in (await output(me, "list_calendar_events", **year))["more"]
    assert [each["title"] for each in await listed(me, **year, search="dent")] == ["Dentist"]


async def test_the_command_pages_through_a_group_s_own_calendar(world, me):
    group = world.person(chat=GROUP)
    day = datetime.now(ZoneInfo("Europe/Berlin")).date()
    await create(me, "Private", str(day))
    await create(group, "*Soon*", f"{day}T23:00", end=f"{day + timedelta(days=1)}T01:00")
    await create(group, "Next week", str(day + timedelta(days=8)))
    shown = await world.person(FRIEND, GROUP).say("/calendar")
    assert "• 23:00–… *Soon*" in shown
    assert "• …–01:00 *Soon*" in shown
    assert "Private" not in shown
    assert "Next week" not in shown
    await group.tap("Later")
    assert "• Next week" in group.button("Later")[0].text
    await group.tap("Earlier")
    assert group.button("Later")[0].text == shown


async def test_an_alert_follows_its_event(me):
    moved = await create(me, "Moved", "in 2 hours", alert_minutes=1)
    deleted = await create(me, "Deleted", "in 63 seconds", alert_minutes=1)
    await output(me, "delete_calendar_event", id=deleted["id"])
    restored = await create(me, "Restored", "in 64 seconds", alert_minutes=1)
    await change(me, restored["id"], start="in 3 hours")
    await me.tap("Undo")
    await change(me, moved["id"], start="in 65 seconds")
    await me.hears("🔔 Moved")
    rung = [message.text.split(",")[0] for message in me.telegram.shown if message.text.startswith("🔔")]
    assert rung == ["🔔 Restored", "🔔 Moved"]


async def test_alerts_missed_while_down_come_once_and_not_to_someone_removed(world, me, friend):
    first = (datetime.now(UTC) - timedelta(days=3, hours=1)).isoformat()
    for person in (me, friend):
        await create(person, "Pill", first, repeat="FREQ=DAILY", alert_minutes=5)
    await world.stop()
    await world.db.execute(update(events).values(written=time.time() - 5 * 86400))
    await world.start(ALLOWED_USER_IDS=None)
    assert "Late: this was due" in (await me.hears("🔔 Pill")).text
    await world.settled()
    await world.start()
    await me.say("/calendar")
    assert [message.chat for message in me.telegram.shown if message.text.startswith("🔔")] == [me.id]


@given(
    st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]).map(ZoneInfo),
    st.datetimes(datetime(2020, 1, 1), datetime(2024, 12, 31)),
    st.sampled_from(["DAILY", "WEEKLY", "WEEKLY;BYDAY=MO,SU", "MONTHLY", "MONTHLY;BYDAY=-1FR", "YEARLY"]),
    st.integers(1, 5),
    st.integers(1, 4000),
)
def test_skipping_ahead_gives_what_counting_through_does(zone, first, rule, interval, days):
    first = first.replace(microsecond=0, tzinfo=zone, fold=0)
    rule = f"FREQ={rule};INTERVAL={interval}"
    (series,) = read_calendar(ics(event("a", f";TZID={zone}:{first:%Y%m%dT%H%M%S}", f"RRULE:{rule}"))).events
    start = datetime(first.year, first.month, first.day, tzinfo=zone) + timedelta(days=days)
    end = start + timedelta(days=100)
    counted = rrulestr(rule, dtstart=first).between(start, end, inc=True)
    expected = [each.timestamp() for each in counted if each < end]
    found = expand([series.outlined()], start.timestamp(), end.timestamp(), zone)
    assert [each.start for each in found] == expected
