"""Finding a time, alone and together."""

import pytest

from tests.support.calendar import create, output
from tests.support.family import DAY, at_the_office
from tests.support.world import FRIEND


async def gaps(person, **arguments):
    found = await output(person, "find_free_time", **(DAY | arguments))
    return [f"{gap['start'][11:]}-{gap['end'][11:]}" for gap in found["free"]]


async def test_a_member_is_counted_once_they_allow_it_and_named_until_then(world, family):
    await create(family.partner, "zq-therapy", "2031-05-01T10:00")
    await create(await at_the_office(world, FRIEND), "zq-review", "2031-05-01T14:00")
    assert (await output(family.me_in_group, "find_free_time", **DAY))["not_counted"] == ["Owner", "Friend"]
    assert await gaps(family.me_in_group) == ["08:00-20:00"]
    await family.partner.say("/settings")
    await family.partner.tap("Share busy times: off")
    assert await gaps(family.me_in_group) == ["08:00-10:00", "11:00-20:00"]
    assert "zq-" not in world.gemini.asked[-1].text
    assert (await output(family.me_in_group, "find_free_time", **DAY))["not_counted"] == ["Owner"]
    await family.partner_in_group.leave()
    assert await gaps(family.me_in_group) == ["08:00-20:00"]


async def test_in_private_it_counts_all_that_the_user_sees_and_for_a_group_its_members_too(family):
    await create(family.me, "Mine", "2031-05-01T08:00")
    await create(family.me_in_group, "Ours", "2031-05-01T12:00")
    await create(family.partner, "Theirs", "2031-05-01T19:00")
    await output(family.partner, "update_settings", share_busy=True)
    assert await gaps(family.me) == ["09:00-12:00", "13:00-20:00"]
    assert await gaps(family.me, space="Family") == ["09:00-12:00", "13:00-19:00"]


@pytest.mark.parametrize(
    ("arguments", "free"),
    [
        ({"start": "2031-05-01T18:00", "end": "2031-05-01T23:00"}, ["18:00-23:00"]),
        ({"start": "2031-05-01T21:00", "end": "2031-05-02"}, ["21:00-00:00"]),
        ({"start": "2031-05-01T22:00", "end": "2031-05-02T02:00"}, ["22:00-02:00"]),
        ({"start": "2031-05-01T06:00", "end": "2031-05-01T22:00"}, ["06:00-22:00"]),
        ({"start": "2031-05-01T00:00", "end": "2031-05-01T23:59"}, ["08:00-20:00"]),
        ({"from_hour": 20}, ["20:00-00:00"]),
        ({"from_hour": 18, "to_hour": 22}, ["18:00-22:00"]),
        ({"to_hour": 7}, ["00:00-07:00"]),
    ],
)
async def test_the_hours_that_were_asked_for_are_not_cut(me, arguments, free):
    assert await gaps(me, **arguments) == free
