from tests.support.gemini import call
from tests.support.schedule import MAY, listed
from tests.support.world import FRIEND


async def test_watches_share_a_fresh_quote_ring_once_and_pause_without_access(world):
    await world.start(WATCH_INTERVAL_SECONDS="1")
    me = world.person()
    friend = world.person(FRIEND)
    assert "already past" in (await me.use(call("watch_price", symbol="ACME", above=100)))["error"]
    await me.use(call("watch_price", symbol="Acme Anvils", above=120))
    await me.use(call("watch_price", symbol="ACME", below=50))
    await friend.use(call("watch_price", symbol="ACME", above=115))
    await world.stop()
    world.feeds.shares["ACME"][2][-1] = 121.5
    world.feeds.requests.clear()
    await world.start(ALLOWED_USER_IDS=None, WATCH_INTERVAL_SECONDS="300")
    await me.hears("ACME ≥ 120 USD\nAcme Anvils: 121.50 USD")
    assert len(world.feeds.requests) == 1
    assert "121" not in await friend.answer()
    assert [watch["task"] for watch in await listed(me)] == ["ACME ≤ 50 USD"]


async def test_a_watch_is_listed_as_one_and_cannot_be_changed(me):
    added = await me.use(call("watch_price", symbol="ACME", below=50))
    assert added["output"]["kind"] == "watch"
    assert "📈 ACME ≤ 50 USD" in await me.say("/reminders")
    response = await me.use(call("update_reminder", id=added["output"]["id"], when=MAY))
    assert "cancel it and set another" in response["error"]
