"""Reminders for another member, and for several in a group."""

import asyncio
import time

import pytest
from sqlalchemy import update

from memory.store.tables import members
from tests.support.family import LATER, LODGER, at_the_office, result, shown_in
from tests.support.gemini import call
from tests.support.schedule import listed, make_due
from tests.support.telegram import refusal
from tests.support.world import FRIEND, GROUP, OWNER
from tools.schedule import scheduler


async def remind_partner(family, **arguments):
    return await family.me.use(call("create_reminder", task="the parcel", when=LATER, who="friend", **arguments))


def called(message):
    return [int(entity["url"].partition("=")[2]) for entity in message.params.get("entities", [])]


async def test_it_rings_in_their_chat_and_language_and_the_sender_hears_when_it_is_done(world, family):
    family.partner.user["language_code"] = "de"
    await family.partner.say("/help")
    await remind_partner(family)
    assert "⏰ Friend: the parcel" in family.me.text
    assert (await listed(family.partner))[0]["set_by"] == "Owner"
    assert await listed(family.me_in_group) == []
    await make_due(world)
    ring = await family.partner.hears("the parcel")
    assert ring.text == "⏰ the parcel\nVon Owner"
    await family.partner.tap("Erledigt")
    assert ring.text.startswith("✅ the parcel\nFriend, ")
    await family.me.hears("✅ Friend has done this: the parcel")
    assert "parcel" not in shown_in(world, GROUP)


async def test_a_snoozed_ring_of_a_series_comes_back_to_the_recipient(world, family):
    await remind_partner(family, repeat="FREQ=DAILY")
    await make_due(world)
    await family.partner.hears("the parcel")
    assert "From Owner: the parcel" in await family.partner.tap("Snooze 10")
    assert [each["who"] for each in await listed(family.me)] == ["Friend", "Friend"]


async def test_either_can_cancel_it(family):
    for person in (family.me, family.partner):
        await remind_partner(family)
        await person.say("/reminders")
        await person.tap("Cancel 1")
        assert "Nothing is scheduled" in await person.say("/reminders")
    assert "Friend cancelled your reminder: the parcel" in family.me.text


async def test_whoever_was_told_that_it_is_done_hears_of_its_undo(world, family):
    await remind_partner(family)
    await make_due(world)
    ring = await family.partner.hears("the parcel")
    await family.partner.tap("Done")
    await family.partner.tap("Undo")
    assert ring.text == "⏰ the parcel\nFrom Owner"
    assert "↩️ Undone: ✅ Friend has done this: the parcel" in family.me.text


async def test_an_unknown_or_doubtful_name_lists_the_members(world, family):
    twin = world.person(LODGER, GROUP)
    twin.user |= {"first_name": "Friend", "last_name": "Two", "username": "second"}
    await twin.say("/help")
    for name in ("my partner", "Friend"):
        refused = await result(family.me, "create_reminder", task="x", when=LATER, who=name)
        assert "I can remind: Friend, Friend Two (@second)" in refused
    for name in ("friend two", "@Second", "Friend Two (@second)"):
        assert "'who': 'Friend Two'" in await result(family.me, "create_reminder", task="x", when=LATER, who=name)
    assert "Friend Two: milk" in await family.me.say("/remind @second in 2 hours milk")
    assert "one person at a time" in await result(family.me, "create_reminder", task="x", when=LATER, who="everyone")


async def test_a_name_at_the_start_of_remind_is_not_guessed_at(world, family):
    world.gemini.will("For whom?")
    assert await family.me.say("/remind Friend to school at 8am") == "For whom?"


async def test_after_leaving_it_is_neither_seen_nor_rung_and_the_sender_is_told(world, family):
    await remind_partner(family, repeat="FREQ=DAILY")
    await family.me_in_group.leave()
    assert await listed(family.partner) == []
    await make_due(world)
    await family.me.hears("I did not remind Friend, since you no longer share a group: the parcel")
    assert "parcel" not in shown_in(world, FRIEND)
    assert await listed(family.me) == []


async def test_a_second_shared_group_keeps_it(world, family):
    for user in (OWNER, FRIEND):
        await at_the_office(world, user)
    await remind_partner(family)
    await family.partner_in_group.leave()
    await make_due(world)
    await family.partner.hears("the parcel")


async def test_an_outage_delays_it_and_is_not_taken_for_a_leave(world, family, monkeypatch):
    def interfere(method, params):
        if method == "getChatMember":
            raise refusal(502, "Bad Gateway")

    monkeypatch.setattr(scheduler, "POSTPONED_SECONDS", 0.1)
    await remind_partner(family)
    await world.db.execute(update(members).values(seen_at=time.time() - 90_000))
    await make_due(world, ago=-1)
    world.telegram.interfere = interfere
    await world.start()
    await asyncio.sleep(1.5)
    assert "parcel" not in shown_in(world, FRIEND)
    world.telegram.interfere = lambda method, params: None
    await family.partner.hears("the parcel")


async def test_a_chat_that_takes_no_messages_is_reported_when_it_is_set_and_when_it_rings(world, family):
    def interfere(method, params):
        if params.get("chat_id") == str(FRIEND):
            raise refusal(403, "Forbidden: bot can't initiate conversation with a user")

    await remind_partner(family)
    world.telegram.interfere = interfere
    assert "until they send me /start" in (await remind_partner(family))["error"]
    await make_due(world)
    await family.me.hears("I could not remind Friend")


@pytest.mark.parametrize(
    ("who", "shown", "users"),
    [
        ("everyone", "Owner, Friend ⏰ bins", [OWNER, FRIEND]),
        ("Friend and me", "Friend, Owner ⏰ bins", [FRIEND, OWNER]),
        ("Friend, @granny", "Friend @granny ⏰ bins", [FRIEND]),
        ("@granny @grandpa", "@granny @grandpa ⏰ bins", []),
    ],
)
async def test_in_a_group_it_can_call_several(world, family, who, shown, users):
    await family.me_in_group.use(call("create_reminder", task="bins", when=LATER, who=who))
    await make_due(world)
    assert called(await family.me_in_group.hears(shown)) == users


async def test_remind_takes_everyone_in_a_group(family):
    assert "⏰ Everyone: dinner" in await family.me_in_group.say("/remind everyone in 2 hours dinner")
