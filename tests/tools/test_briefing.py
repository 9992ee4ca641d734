import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import call
from tests.support.schedule import BERLIN, make_due
from tests.support.server import Status
from tests.support.world import GROUP, OWNER


async def test_the_briefing_loses_only_the_line_of_a_source_that_is_down(world, me):
    noon = datetime.now(BERLIN).replace(hour=12, minute=0) + timedelta(days=2)
    then = int(noon.astimezone(UTC).timestamp())
    await me.use(call("update_settings", home="Lisbon", timezone="Europe/Berlin"))
    await me.use(call("create_calendar_event", title="Lunch", start=f"{noon:%Y-%m-%d}T13:00"))
    await me.use(call("watch_price", symbol="ACME", below=50))
    await me.say("/remind at 6pm Bins", date=then)
    await me.say("/remind tomorrow 6pm Soup", date=then)
    asked = len(world.gemini.asked)
    world.feeds.failure = Status(500)
    text = await me.say("/briefing", date=then)
    assert "🌤 Open-Meteo is not" in text
    assert "📅 13:00 Lunch" in text
    assert "⏰ 18:00 Bins" in text
    assert "ACME: 110.00" in text
    world.feeds.failure = None
    assert "Lisbon, Portugal: 18°" in await me.say("/briefing")
    assert "Soup" not in text
    assert not re.search("Lisbon,|Lunch|Bins|ACME", await world.person(OWNER, GROUP).say("/briefing", date=then))
    assert len(world.gemini.asked) == asked


@pytest.mark.parametrize(("words", "shown"), [("6", "06:00 🔁 daily"), ("weekdays at 7:30", "07:30 🔁 weekly (Mon,")])
async def test_a_chat_has_one_standing_briefing(world, me, words, shown):
    assert "19:15 🔁 daily" in await me.say("/briefing daily at 19:15")
    assert shown in await me.say(f"/briefing {words}")
    assert "/briefing off" in await me.say("/briefing whenever")
    await make_due(world)
    await me.hears("No reminders today.")
    assert "Cancel: 🌅" in await me.say("/briefing off")
    assert not await world.db.rows(select(schedule))
