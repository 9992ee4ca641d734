"""Changing a connected calendar, and Undo. What holds for both kinds of server is tested on both."""

import random
from types import SimpleNamespace

import pytest
import recurring_ical_events
from icalendar import Calendar

from tests.support.calendar import create, event, ics, listed, starts
from tests.support.gemini import call
from tests.support.google_calendar import refusal, timed
from tests.support.radicale import PASSWORDS

MINE = "owner@example.org"
HOME = "/owner/home/"


@pytest.fixture
async def at_google(world, google, link):
    await world.start()
    await link(world.person(), MINE)
    return SimpleNamespace(shown=lambda: google.shown(MINE))


@pytest.fixture
async def at_caldav(world, radicale):
    def shown():
        calendar = Calendar.from_ical(radicale.send("GET", HOME))
        occurrences = recurring_ical_events.of(calendar).between(2031, 2032)
        return sorted((each.start.isoformat()[:16], each["SUMMARY"]) for each in occurrences)

    await world.start()
    await world.person().say(f"/connect caldav {radicale.url} owner {PASSWORDS['owner']}")
    return SimpleNamespace(shown=shown)


@pytest.fixture(params=["at_google", "at_caldav"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def me(world):
    return world.person()


async def change(person, name, **arguments):
    """Make a change, and tap its card if it has one."""
    result = await person.use(call(f"{name}_calendar_event", **arguments))
    if "Confirm" in person.sees:
        await person.tap("Confirm")
    return result


async def in_the_chat(person):
    return sorted((each["start"], each["title"]) for each in await listed(person))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("start", ["2031-03-27T10:00", "2031-03-27"])
async def test_after_each_edit_and_each_undo_the_server_and_the_chat_agree(server, me, seed, start):
    choices = random.Random(f"{seed}{start}")
    await create(me, "Gym", start, repeat="FREQ=DAILY;COUNT=6")
    for step in range(6):
        before = server.shown()
        occurrence = choices.choice(await listed(me))
        day = choices.randint(25, 31)
        new_start = f"2031-03-{day}T{choices.randint(8, 20):02}:00" if "T" in start else f"2031-03-{day}"
        name, arguments = choices.choice(
            [
                ("delete", {}),
                ("update", {"start": new_start}),
                ("update", {"title": f"Own {step}"}),
                ("update", {"start": new_start, "series": True}),
                ("update", {"title": f"All {step}", "series": True}),
                ("update", {"repeat": f"FREQ=DAILY;COUNT={choices.randint(6, 8)}", "series": True}),
            ]
        )
        result = await change(me, name, id=occurrence["id"], **arguments)
        assert "error" not in result
        receipt = me.button("Undo")
        assert await in_the_chat(me) == server.shown()
        if choices.random() < 0.5:
            me.press(*receipt)
            assert "Undone" in await me.answer()
            assert server.shown() == before
            assert await in_the_chat(me) == before


async def test_deleting_a_series_can_be_undone_with_its_exceptions(server, me):
    await create(me, "Gym", "2031-03-04T10:00", repeat="FREQ=DAILY;COUNT=3")
    first, second, third = await listed(me)
    await change(me, "update", id=second["id"], start="2031-03-05T15:00")
    await change(me, "delete", id=third["id"])
    await change(me, "delete", id=first["id"], series=True)
    assert server.shown() == []
    await me.tap("Undo")
    assert server.shown() == [("2031-03-04T10:00", "Gym"), ("2031-03-05T15:00", "Gym")]
    assert await in_the_chat(me) == server.shown()


async def test_changes_are_undone_one_after_another(server, me):
    lunch = await create(me, "Lunch", "2031-03-04T13:00", who="Mia", alert_minutes=15, notes="a, b;\nc")
    await change(me, "update", id=lunch["id"], start="2031-03-05", who="none", alert_minutes=-1, notes="none")
    assert await listed(me) == [{"id": lunch["id"], "title": "Lunch", "start": "2031-03-05", "end": "2031-03-06"}]
    await me.tap("Undo")
    assert await listed(me) == [lunch]
    await me.tap("Undo")
    assert server.shown() == []


async def test_a_write_that_is_run_again_after_a_kill_happens_once(server, me, cut_after_next_write):
    cut_after_next_write()
    await create(me, "Gym", "2031-03-07T13:00", repeat="FREQ=DAILY;COUNT=2")
    first = (await listed(me))[0]
    cut_after_next_write()
    await change(me, "update", id=first["id"], series=True, start="2031-03-06T13:00")
    assert server.shown() == [("2031-03-06T13:00", "Gym"), ("2031-03-07T13:00", "Gym")]
    cut_after_next_write()
    await change(me, "delete", id=first["id"], series=True)
    assert server.shown() == []
    await me.tap("Undo")
    assert await starts(me) == ["2031-03-06T13:00", "2031-03-07T13:00"]


async def test_a_change_after_reading_synced_events_waits_for_a_tap(at_google, google, me):
    google.add(MINE, summary="Invitation", **timed("2031-03-04T10:00"))
    (invitation,) = await listed(me)
    listing = call("list_calendar_events", start="2031-03-04", end="2031-03-05")
    await me.use(listing, call("delete_calendar_event", id=invitation["id"]))
    assert len(at_google.shown()) == 1
    await me.tap("Confirm")
    assert at_google.shown() == []


async def test_google_keeps_the_fields_that_the_bot_does_not_know(at_google, google, me):
    unknown = {"colorId": "5", "attendees": [{"email": "a@example.org"}], "description": "<b>Bring</b> it"}
    event_id = google.add(MINE, summary="Review", **unknown, **timed("2031-03-04T10:00"))
    await change(me, "update", id=(await listed(me))[0]["id"], start="2031-03-04T12:00", who="Mia")
    assert unknown.items() <= google.find(MINE, event_id).items()
    assert at_google.shown() == [("2031-03-04T12:00", "Review")]


@pytest.mark.parametrize("name", ["update", "delete"])
async def test_an_edit_in_google_at_the_same_moment_is_not_overwritten(at_google, google, me, name):
    def edit_first(request):
        if request.method != "GET":
            google.change(MINE, google.events(MINE)[0]["id"], summary="Theirs")

    lunch = await create(me, "Lunch", "2031-03-04T13:00")
    google.interfere = edit_first
    arguments = {"title": "Mine"} if name == "update" else {}
    assert "changed since" in (await change(me, name, id=lunch["id"], **arguments))["error"]
    assert at_google.shown() == [("2031-03-04T13:00", "Theirs")]


async def test_a_google_event_that_gets_a_time_takes_up_that_time(at_google, google, me):
    visit = await create(me, "Visit", "2031-03-04")
    await change(me, "update", id=visit["id"], start="2031-03-04T10:00")
    assert "transparency" not in google.events(MINE)[0]


async def test_deleting_the_one_accepted_occurrence_leaves_its_declined_series(at_google, google, me):
    declined = {"attendees": [{"self": True, "responseStatus": "declined"}], "recurrence": ["RRULE:FREQ=DAILY;COUNT=3"]}
    series = google.add(MINE, summary="Review", **declined, **timed("2031-03-04T10:00"))
    google.change(MINE, f"{series}_20310305T090000Z", attendees=[{"self": True, "responseStatus": "accepted"}])
    (accepted,) = await listed(me)
    await change(me, "delete", id=accepted["id"])
    assert len(at_google.shown()) == 2
    assert await listed(me) == []


async def test_undo_leaves_an_event_that_was_changed_in_google_since(at_google, google, me):
    await create(me, "Lunch", "2031-03-04T13:00")
    google.change(MINE, google.events(MINE)[0]["id"], attendees=[{"email": "a@example.org"}])
    assert "changed since" in await me.tap("Undo")
    assert len(at_google.shown()) == 1


async def test_a_deleted_event_that_google_will_not_restore_is_made_again(at_google, google, me):
    google.restores_deleted = False
    lunch = await create(me, "Lunch", "2031-03-04T13:00")
    await change(me, "delete", id=lunch["id"])
    await me.tap("Undo")
    assert at_google.shown() == [("2031-03-04T13:00", "Lunch")]
    assert await in_the_chat(me) == at_google.shown()


async def test_a_write_that_google_does_not_confirm_has_no_receipt(at_google, google, me):
    def fail_writes(request):
        if request.method != "GET":
            raise refusal(500, "backendError")

    google.interfere = fail_writes
    assert "did not confirm" in (await change(me, "create", title="Lunch", start="2031-03-04T13:00"))["error"]
    assert "Undo" not in me.sees
    assert await listed(me) == []


async def test_a_calendar_that_may_only_be_read_takes_no_events(at_google, google, me):
    google.add(MINE, summary="Theirs", **timed("2031-03-04T10:00"))
    google.roles[MINE] = "reader"
    (theirs,) = await listed(me)
    assert "read-only" in (await change(me, "delete", id=theirs["id"]))["error"]
    await create(me, "Lunch", "2031-03-04T13:00")
    assert len(await listed(me)) == 2
    assert len(at_google.shown()) == 1


async def test_caldav_keeps_unknown_lines_and_refuses_an_edit_made_at_the_same_moment(at_caldav, radicale, me):
    path = f"{HOME}a b@c.ics"
    radicale.send("PUT", path, ics(event("Phone", ":20310328T080000Z", "X-KEPT:yes")))
    (phone,) = await listed(me)
    await change(me, "update", id=phone["id"], title="Renamed")
    assert "X-KEPT:yes" in radicale.send("GET", path)
    radicale.interfere = lambda method: "412 Precondition Failed" if method == "PUT" else None
    assert "changed since" in (await change(me, "update", id=phone["id"], place="Home"))["error"]
    assert "SUMMARY:Renamed" in radicale.send("GET", path)


async def test_an_edit_of_another_field_in_google_at_the_same_moment_stays(at_google, google, me):
    def move_first(request):
        if not request.query:
            google.interfere = lambda request: None
            google.change(MINE, google.events(MINE)[0]["id"], **timed("2031-03-04T15:00"))

    gym = await create(me, "Gym", "2031-03-04T13:00", repeat="FREQ=DAILY;COUNT=2")
    google.interfere = move_first
    await change(me, "update", id=gym["id"], repeat="FREQ=DAILY;COUNT=3", series=True)
    assert at_google.shown() == [("2031-03-04T15:00", "Gym"), ("2031-03-05T15:00", "Gym")]


async def test_changes_to_occurrences_in_google_are_undone_one_after_another(at_google, me):
    await create(me, "Gym", "2031-03-04T10:00", repeat="FREQ=DAILY;COUNT=3")
    first, second, _third = await listed(me)
    await change(me, "delete", id=first["id"])
    earlier_receipt = me.button("Undo")
    await change(me, "update", id=second["id"], who="Mia")
    await me.tap("Undo")
    me.press(*earlier_receipt)
    assert "Undone" in await me.answer()
    assert len(at_google.shown()) == 3


async def test_a_far_move_of_an_occurrence_in_google_has_its_receipt_after_a_kill(at_google, me, cut_after_next_write):
    await create(me, "Gym", "2031-03-04T10:00", repeat="FREQ=DAILY;COUNT=2")
    second = (await listed(me))[1]
    cut_after_next_write()
    await change(me, "update", id=second["id"], start="2031-03-20T10:00")
    await me.tap("Undo")
    assert at_google.shown() == [("2031-03-04T10:00", "Gym"), ("2031-03-05T10:00", "Gym")]
