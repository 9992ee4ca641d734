"""Linking a Google calendar with a code, and what /accounts does with it."""

import json
import re
import time

import pytest
from sqlalchemy import update

from memory.store.tables.subjects.calendar import calendar_codes
from tests.support.calendar import create, titles
from tests.support.google_calendar import ADDRESS, refusal, timed
from tests.support.world import until
from tools.calendar import feed_store, google_account
from tools.calendar.checks import check_google
from tools.kit.errors import ToolError

MINE = "owner@example.org"
SHARED = "family@group.calendar.google.com"


def code_in(google, calendar=MINE):
    (code,) = re.findall(r"\d{6}", str(google.shown(calendar)))
    return code


def other_than(code):
    return f"{(int(code) + 1) % 10**6:06}"


async def test_the_steps_name_the_address_and_a_code_links_the_calendar(google, me):
    await me.say("/connect")
    assert ADDRESS in await me.tap("Google")
    assert ADDRESS in await me.say(f"/connect google {MINE}")
    google.roles[MINE] = "writer"
    google.add(MINE, summary="Dentist", **timed("2031-03-04T10:00"))
    asked = await me.say("/connect Google https://calendar.google.com/calendar/embed?src=Owner%40example.org&ctz=UTC")
    code = code_in(google)
    assert code not in asked
    assert await titles(me) == []
    assert "Connected" in await me.say(code)
    assert len(me.messages) == 1
    assert google.shown(MINE) == [("2031-03-04T10:00", "Dentist")]
    assert code not in await me.say("/calendar")
    assert await titles(me) == ["Dentist"]


async def test_without_a_key_users_are_told_who_can_set_it_up(me):
    assert "scrubjay setup google" in await me.say("/connect google")


@pytest.mark.parametrize("typed", ["primary", ADDRESS, f"{MINE} my-password"])
async def test_what_is_no_calendars_id_is_refused(google, me, typed):
    assert "/connect google" in await me.say(f"/connect google {typed}")
    assert google.requests == []


async def test_a_code_allows_three_tries_and_is_only_its_askers(google, me, friend):
    google.roles[MINE] = "writer"
    await me.say(f"/connect google {MINE}")
    code = code_in(google)
    assert "not waiting" in await friend.say(f"/connect {code}")
    assert "Tries left: 2" in await me.say(f"/connect {other_than(code)}")
    await me.say(f"/connect {other_than(code)}")
    await me.say(f"/connect {other_than(code)}")
    assert google.events(MINE) == []
    assert "not waiting" in await me.say(f"/connect {code}")


async def test_a_code_expires_and_its_event_is_removed(world, google, me):
    google.roles[MINE] = "writer"
    await me.say(f"/connect google {MINE}")
    code = code_in(google)
    await world.db.execute(update(calendar_codes).values(at=time.time() - 16 * 60))
    assert "run out" in await me.say(f"/connect {code}")
    await world.start()
    await until(lambda: not google.events(MINE))


async def test_codes_cannot_be_asked_for_without_end(google, friend):
    google.roles[MINE] = "writer"
    for _attempt in range(10):
        await friend.say(f"/connect google {MINE}")
    assert len(google.events(MINE)) == 1
    assert "too many" in await friend.say(f"/connect google {MINE}")


async def test_a_calendar_links_to_one_space(google, link, me, friend):
    google.roles[MINE] = "writer"
    await friend.say(f"/connect google {MINE}")
    friends_code = code_in(google)
    await me.say(f"/connect google {MINE}")
    (own_code,) = set(re.findall(r"\d{6}", str(google.shown(MINE)))) - {friends_code}
    await me.say(f"/connect {own_code}")
    assert friends_code not in await me.say("/calendar")
    assert "another chat" in await friend.say(f"/connect {friends_code}")
    assert "another chat" in await friend.say(f"/connect google {MINE}")


async def test_a_groups_calendar_is_written_to_from_private_and_goes_when_its_member_leaves(google, link, family):
    await link(family.partner_in_group, SHARED)
    await create(family.me, "Swimming", "2031-03-04T16:00", space="Family")
    assert "👥 Family" in family.me.text
    assert "Owner added: 📅 Swimming" in family.me_in_group.text
    await family.me.tap("Undo")
    assert google.events(SHARED) == []
    assert "Undone" in family.me_in_group.text
    await create(family.me_in_group, "Choir", "2031-03-04T18:00")
    await family.partner_in_group.leave()
    assert await titles(family.me) == []
    assert len(google.events(SHARED)) == 1


async def test_one_of_several_takes_new_events_and_each_can_be_moved_or_disconnected(google, link, family):
    me = family.me
    await link(me, MINE)
    await link(me, SHARED)
    await create(me, "First", "2031-03-04T10:00")
    await me.say("/accounts")
    await me.tap("2. Put new events here")
    await create(me, "Second", "2031-03-05T10:00")
    assert google.shown(MINE) == [("2031-03-04T10:00", "First")]
    assert google.shown(SHARED) == [("2031-03-05T10:00", "Second")]
    await me.say("/accounts")
    message, button = me.button("2. Move to Family")
    family.partner.press(message, button)
    await family.partner.answer()
    assert await titles(family.partner) == []
    assert "Everyone in that group" in await me.tap("2. Move to Family")
    assert await titles(family.partner) == ["Second"]
    await family.partner.say("/accounts")
    assert family.partner.messages[0].labels == ["Disconnect"]
    await me.say("/accounts")
    await me.tap("2. Make it private")
    assert await titles(family.partner) == []
    await me.tap("1. Disconnect")
    assert await titles(me) == ["Second"]
    assert len(google.events(MINE)) == 1


async def test_the_check_names_each_fault_of_the_key(world, google, tmp_path):
    async def check(key):
        world.env["GOOGLE_SERVICE_ACCOUNT"] = key
        return await check_google(world.settings)

    (tmp_path / "key.json").write_text(google.key)
    assert ADDRESS in await check(str(tmp_path / "key.json"))
    with pytest.raises(ToolError, match="not a service account's JSON key"):
        await check('{"installed": {}}')
    with pytest.raises(ToolError, match="refuses the key"):
        await check(json.dumps(json.loads(google.key) | {"client_email": "gone@example.org"}))

    def switched_off(_request):
        raise refusal(403, "accessNotConfigured")

    google.interfere = switched_off
    with pytest.raises(ToolError, match="enable it"):
        await check(google.key)


async def test_erase_gives_no_more_codes_and_keeps_no_calendars_id(world, google, me, friend, monkeypatch):
    monkeypatch.setattr(google_account, "MOST_CODES_A_DAY", 1)
    google.roles[MINE] = "writer"
    await friend.say(f"/connect google {MINE}")
    await friend.say("/erase")
    await friend.tap("Erase")
    assert MINE not in str(await feed_store.all_codes(world.db))
    assert "too many" in await friend.say(f"/connect google {SHARED}")
    assert "too many" in await me.say(f"/connect google {MINE}")
