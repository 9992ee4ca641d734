import pytest

from tests.support.gemini import call
from tests.support.server import Status

RATES = r"/v2/rate/(\w+)/EUR"


@pytest.fixture
async def holdings(world, me):
    """Shares in dollars and in pence."""
    rates = {"USD": 0.5, "GBP": 2}
    world.server.routes[RATES] = lambda request, source: {"rate": rates[source], "date": "2020-05-04"}
    await me.use(call("set_holding", symbol="Acme Anvils", shares=10))
    await me.use(call("set_holding", symbol="tea.l", shares=100))


@pytest.mark.parametrize("command", ["/stock", "/briefing"])
async def test_holdings_are_totalled_in_the_local_currency_with_no_model(world, me, holdings, command):
    world.gemini.asked.clear()
    shown = await me.say(command)
    assert "Total: 1,071.00 EUR (+71.00, +7.10%), at the exchange rates of Mon, 4 May 2020" in shown
    assert "10 × ACME: 1,100.00 USD (+100.00, +10.00%)" in shown
    assert "100 × TEA.L: 260.50 GBP (+10.50, +4.20%)" in shown
    assert not world.gemini.asked


async def test_without_rates_each_currency_has_its_total(world, me, holdings):
    def down(request, source):
        raise Status(503)

    world.server.routes[RATES] = down
    assert "Total: 1,100.00 USD (+100.00, +10.00%) + 260.50 GBP" in await me.say("/stock")


async def test_a_delisted_share_is_named_as_missing_and_can_be_removed(world, me, holdings):
    del world.feeds.shares["TEA.L"]
    await world.start()  # Prices are cached.
    assert "Not in the total: TEA.L" in await me.say("/stock")
    await me.use(call("set_holding", symbol="TEA.L", shares=0))
    assert await me.say("/stock") == "💼 10 × ACME: 1,100.00 USD (+100.00, +10.00%)"


async def test_a_share_that_is_only_followed_has_a_price_and_no_value(me):
    await me.use(call("set_holding", symbol="ACME"))
    assert "Following ACME" in me.text
    assert await me.say("/stock") == "💼 ACME: 110.00 USD (+10.00%)"


async def test_a_new_number_of_shares_replaces_the_old_and_can_be_undone(me, holdings):
    await me.use(call("set_holding", symbol="ACME", shares=2.5))
    assert "2.5 × ACME" in str(await me.use(call("get_stock_price")))
    await me.tap("Undo")
    assert "10 × ACME" in await me.say("/stock")


async def test_a_portfolio_stays_in_its_chat(family):
    await family.me.use(call("set_holding", symbol="ACME", shares=10))
    assert "Name tickers" in await family.me_in_group.say("/stock")
    assert "Name tickers" in await family.partner.say("/stock")


@pytest.mark.parametrize("names", ["ACME TEA.L", "acme tea.l", "ACME and TEA.L", "Acme Anvils, Tea Ltd"])
async def test_several_prices_are_shown_at_once(me, names):
    blocks = (await me.say(f"/stock {names}")).split("\n\n")
    assert [block.splitlines()[0] for block in blocks] == ["Acme Anvils (ACME)", "Tea Ltd (TEA.L)"]


async def test_a_name_in_capitals_is_one_company(me):
    assert (await me.say("/stock ACME ANVILS")).count("Acme Anvils") == 1


async def test_an_unknown_ticker_costs_only_its_own_line(me):
    shown = await me.say("/stock ACME NOPE")
    assert "110.00 USD" in shown
    assert "⚠️ NOPE" in shown
