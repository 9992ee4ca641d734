"""Following what is changed in a Google calendar."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.calendar import create, listed, output, starts, titles
from tests.support.google_calendar import refusal, timed
from tools.calendar import jobs
from tools.calendar.backends import google as backend

MINE = "owner@example.org"
THREE_DAYS = ["RRULE:FREQ=DAILY;COUNT=3"]


@pytest.fixture
async def me(world, google, link):
    await world.start()
    await link(world.person(), MINE)
    return world.person()


async def listing(person):
    return await output(person, "list_calendar_events", start="2031-03-01", end="2031-05-01")


async def test_a_series_follows_its_moved_and_cancelled_occurrences(google, me):
    series = google.add(MINE, summary="Stand-up", recurrence=THREE_DAYS, **timed("2031-03-29T10:00"))
    assert await starts(me) == ["2031-03-29T10:00", "2031-03-30T10:00", "2031-03-31T10:00"]
    google.change(MINE, f"{series}_20310330T080000Z", **timed("2031-03-30T15:00"))
    google.change(MINE, f"{series}_20310331T080000Z", status="cancelled")
    assert await starts(me) == ["2031-03-29T10:00", "2031-03-30T15:00"]
    google.change(MINE, series, summary="Renamed")
    assert await titles(me) == ["Renamed", "Stand-up"]
    google.change(MINE, series, status="cancelled")
    assert await titles(me) == []


async def test_a_bare_id_is_a_cancelled_occurrence_only_while_the_series_has_it(google, me, monkeypatch):
    series = google.add(MINE, summary="Gym", recurrence=THREE_DAYS, **timed("2031-03-04T10:00"))
    await starts(me)
    monkeypatch.setattr("tests.support.google_calendar.OF_CANCELLED", ("id", "status"))
    google.change(MINE, f"{series}_20310305T090000Z", status="cancelled")
    assert await starts(me) == ["2031-03-04T10:00", "2031-03-06T10:00"]
    google.change(MINE, series, **timed("2031-03-04T11:00"))
    google.change(MINE, series, **timed("2031-03-04T10:00"))
    assert len(await starts(me)) == 3


async def test_a_full_listing_in_many_batches_keeps_series_whole_and_drops_what_is_gone(google, me, monkeypatch):
    gone = google.add(MINE, summary="Old", **timed("2031-03-03T09:00"))
    assert await titles(me) == ["Old"]
    monkeypatch.setattr(backend, "BATCH", 3)
    series = google.add(MINE, summary="Gym", recurrence=THREE_DAYS, **timed("2031-03-04T10:00"))
    for day in range(10, 14):
        google.add(MINE, summary="Visit", **timed(f"2031-03-{day}T09:00"))
    google.change(MINE, f"{series}_20310305T090000Z", status="cancelled")
    google.change(MINE, gone, status="cancelled")
    google.sync_tokens.clear()
    google.access_tokens.clear()
    await me.say("/calendar refresh")
    assert len(me.messages) == 1
    assert await titles(me) == ["Gym"] * 2 + ["Visit"] * 4


async def test_a_sync_with_no_change_is_one_request(google, me):
    await titles(me)
    google.requests.clear()
    await titles(me)
    assert len(google.requests) == 1


async def test_a_rate_limit_is_waited_out(google, me):
    def limit_once(_request):
        google.interfere = lambda request: None
        raise refusal(403, "rateLimitExceeded")

    google.add(MINE, summary="New", **timed("2031-03-04T09:00"))
    google.interfere = limit_once
    assert await titles(me) == ["New"]


async def test_data_that_google_is_known_to_hold_is_read(google, me):
    day = {"start": {"date": "2031-03-04"}, "end": {"date": "2031-03-04"}}
    nine = timed("2031-03-10T09:00")
    odd_zone = {name: when | {"timeZone": "GMT+01:00"} for name, when in nine.items()}
    google.add(MINE, summary="No length", **day)
    google.add(MINE, summary="Trip", start={"date": "2031-03-06"}, end={"date": "2031-03-08"})
    google.add(MINE, summary="Backwards", **timed("2031-03-09T09:00", hours=-1))
    google.add(MINE, summary="Zone", **odd_zone)
    google.add(
        MINE, summary="Until", recurrence=["RRULE:FREQ=DAILY;UNTIL=20310312", "EXDATE;VALUE=DATE:20310311"], **nine
    )
    google.add(MINE, summary="Yearly", recurrence=["RRULE:FREQ=YEARLY;BYMONTHDAY=4"], **day)
    google.add(MINE, summary="Dates", recurrence=["RRULE:DATE;VALUE=DATE:20310420"], **day)
    google.add(MINE, summary="Declined", attendees=[{"self": True, "responseStatus": "declined"}], **nine)
    google.add(MINE, summary="Office", eventType="workingLocation", **day)
    result = await listing(me)
    assert "warnings" not in result
    assert sorted((each["title"], each["start"], each["end"]) for each in result["events"]) == [
        ("Backwards", "2031-03-09T09:00", "2031-03-09T09:00"),
        ("Dates", "2031-03-04", "2031-03-05"),
        ("Dates", "2031-04-20", "2031-04-21"),
        ("No length", "2031-03-04", "2031-03-05"),
        ("Trip", "2031-03-06", "2031-03-08"),
        ("Until", "2031-03-10T09:00", "2031-03-10T10:00"),
        ("Until", "2031-03-12T09:00", "2031-03-12T10:00"),
        ("Yearly", "2031-03-04", "2031-03-05"),
        ("Zone", "2031-03-10T09:00", "2031-03-10T10:00"),
    ]


async def test_a_bad_event_costs_only_itself_and_is_named_until_it_is_mended(google, me):
    bad = google.add(MINE, summary="Broken", recurrence=["RRULE:FREQ=SOMETIMES"], **timed("2031-03-04T09:00"))
    google.add(MINE, summary="Fine", **timed("2031-03-05T09:00"))
    assert "“Broken”" in await me.say("/calendar refresh")
    assert await titles(me) == ["Fine"]
    google.change(MINE, bad, recurrence=None)
    assert "warnings" not in await listing(me)
    assert await titles(me) == ["Broken", "Fine"]


async def test_while_google_is_down_the_last_copy_is_shown_as_such(google, me):
    def down(_request):
        raise refusal(503, "backendError")

    await create(me, "Lunch", "2031-03-07T13:00")
    google.interfere = down
    result = await listing(me)
    assert len(result["events"]) == 1
    assert "out of date" in result["warnings"][0]
    assert "out of date" in await me.say("/accounts")


async def test_a_lost_permission_is_told_once_with_the_fix(world, google, me, monkeypatch):
    monkeypatch.setattr(jobs, "GATHER_SECONDS", 0)
    google.roles[MINE] = None
    await listed(me)
    assert "/connect google" in (await me.hears("no longer reach")).text
    await listed(me)
    await world.start()
    await listed(me)
    assert sum("no longer reach" in message.text for message in world.telegram.shown) == 1
    google.roles[MINE] = "writer"
    assert "warnings" not in await listing(me)


async def test_its_events_clash_and_take_up_free_time(google, me):
    google.add(MINE, summary="Dentist", **timed("2031-03-04T10:00"))
    google.add(MINE, summary="Maybe", transparency="transparent", **timed("2031-03-04T10:00", hours=3))
    (clash,) = (await create(me, "Call", "2031-03-04T10:30"))["clashes"]
    assert clash["title"] == "Dentist"
    free = await output(me, "find_free_time", start="2031-03-04", end="2031-03-05")
    assert [gap["start"] for gap in free["free"]] == ["2031-03-04T08:00", "2031-03-04T11:30"]


async def test_an_alert_follows_a_move_that_was_made_in_google(world, google, me, monkeypatch):
    await create(me, "Dentist", "2031-03-04T10:00", alert_minutes=10)
    start = datetime.now(UTC) + timedelta(minutes=10, seconds=2)
    times = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": (start + timedelta(hours=1)).isoformat()}}
    google.change(MINE, google.events(MINE)[0]["id"], **times)
    monkeypatch.setattr(jobs, "FRESH_SECONDS", 0.2)
    await world.start()
    await me.hears("🔔 Dentist")


async def test_deleting_the_later_part_of_a_split_series_leaves_the_earlier(google, me):
    series = google.add(MINE, summary="Gym", recurrence=THREE_DAYS, **timed("2031-03-04T10:00"))
    await starts(me)
    later = google.add(MINE, id=f"{series}_R20310307T090000", recurrence=THREE_DAYS, **timed("2031-03-07T10:00"))
    google.change(MINE, later, status="cancelled")
    assert await titles(me) == ["Gym"] * 3
