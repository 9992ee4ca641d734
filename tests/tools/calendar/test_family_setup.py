"""docs/family.md, step by step, on a bot with the default settings."""

import re

from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP, OWNER, until

CALENDAR = "family@group.calendar.google.com"


async def open_link(person, text):
    (code,) = re.findall(r"start=([\w-]+)", text)
    return await person.say(f"/start {code}")


async def test_from_the_first_run_to_a_shared_list_and_a_linked_calendar(world, google, link):
    await world.spawn_worker(OWNER_ID=None, ALLOWED_USER_IDS=None, DEFAULT_TIMEZONE=None)
    await until(lambda: "docs/family.md" in world.log)
    me = world.person()
    partner = world.person(FRIEND)
    assert "/tools" in await open_link(me, world.log)
    assert "Europe/Lisbon" in await me.say("/home Lisbon")
    await open_link(partner, await me.say("/invite"))

    me_in_group = world.person(OWNER, GROUP)
    partner_in_group = world.person(FRIEND, GROUP)
    await partner_in_group.join(announced=False)
    assert "The group's home" in await me_in_group.say("/home Lisbon")
    await me_in_group.say("/list shopping: milk, eggs")
    assert "shopping · 👥 Family" in await partner.say("/list")

    assert "Reply to this message" in await partner_in_group.say("/calendar")
    partner_in_group.post("Lisbon", reply_to_message=partner_in_group.messages[0].as_json())
    assert "Europe/Lisbon" in await partner_in_group.answer()

    await link(me, CALENDAR)
    await me.say("/accounts")
    assert "Everyone in that group" in await me.tap("Move to Family")
    swimming = call("create_calendar_event", title="Swimming", start="2031-03-04T16:00", space="Family")
    await partner.use(swimming, saying="Put swimming in the family calendar, on 4 March 2031 at four")
    assert "Swimming" in str(google.events(CALENDAR))
