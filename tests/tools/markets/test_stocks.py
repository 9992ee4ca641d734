from datetime import date, timedelta

import pytest

from tests.support.feeds import DAY
from tests.support.gemini import call, calls
from tests.support.server import Status
from tools.kit.errors import ToolError
from tools.markets import history


async def price(person, symbol):
    response = await person.use(call("get_stock_price", symbol=symbol))
    return response.get("output", response)


async def test_a_price_is_found_by_ticker_or_name_with_its_change_since_the_last_close(world, me):
    world.feeds.shares["TEA"] = ("Other Corp", "USD", [1, 2])
    for symbol in ("ACME", " $acme", "Acme Anvils"):
        found = await price(me, symbol)
        assert found["symbol"] == "ACME"
        assert found["price"] == 110
        assert found["change"] == 10
        assert found["change_percent"] == 10
        assert "note" not in found
    assert (await price(me, "Tea"))["name"] == "Tea Ltd"
    assert (await price(me, "TEA"))["name"] == "Other Corp"
    assert "Acme Anvils (ACME)\n110.00 USD (+10.00%)\nAs of" in await me.say("/stock acme")
    assert "no share" in (await price(me, "NOPE"))["error"]
    assert "no share" in await me.say("/stock no such firm")
    assert "Name tickers" in await me.say("/stock")


async def test_pence_become_pounds_and_a_tiny_price_keeps_its_digits(world, me):
    world.feeds.shares["DUST-USD"] = ("Dust", "USD", [0.000001, 0.000001234])
    found = await price(me, "TEA.L")
    assert found["price"] == 2.605
    assert found["currency"] == "GBP"
    assert found["change"] == 0.105
    assert "2.605 GBP (+4.20%)" in await me.say("/stock TEA.L")
    assert "0.000001234 USD" in await me.say("/stock DUST-USD")


async def test_an_old_quote_is_not_given_as_current(world, me):
    world.feeds.quoted_at -= 3 * DAY
    assert "Not a live price" in (await price(me, "ACME"))["note"]
    assert "Last trade" in await me.say("/stock ACME")


async def test_a_price_is_cached_and_a_refusal_is_not(world, me):
    world.feeds.failure = Status(429, b"Too Many Requests")
    assert "Yahoo Finance is refusing" in await me.say("/stock ACME")
    assert "refusing" in (await price(me, "ACME"))["error"]
    world.feeds.failure = None
    world.feeds.requests.clear()
    assert (await price(me, "ACME"))["price"] == 110
    assert "110.00" in await me.say("/stock ACME")
    assert len(world.feeds.requests) == 1


async def test_finnhub_stands_in_for_united_states_listings(world, me):
    quote = {"c": 55, "pc": 50, "t": world.feeds.quoted_at}
    world.server.routes["/api/v1/quote"] = lambda r: quote if r.query == {"symbol": "ACME", "token": "k"} else {"c": 0}
    world.server.routes["/api/v1/search"] = lambda r: {"result": [{"symbol": "ACME"}]}
    world.feeds.failure = Status(429)
    await world.start(FINNHUB_API_KEY="k")
    assert "55.00 USD (+10.00%)" in await me.say("/stock ACME")
    assert "Finnhub" in me.text
    assert (await price(me, "Acme Anvils"))["source"] == "Finnhub"
    for unknown in ("TEA.L", "NOPE"):
        assert "Yahoo Finance is refusing" in await me.say(f"/stock {unknown}")


async def test_how_many_of_the_cheaper_share_is_one_turn(world, me):
    world.feeds.shares["BOLT"] = ("Bolt", "USD", [60, 62.5])

    def divide(asked):
        cheapest = min(result["output"]["price"] for result in asked.results)
        return call("calculate", expression=f"floor(500 / {cheapest})")

    both = calls(*(call("get_stock_price", symbol=symbol) for symbol in ("ACME", "BOLT")))
    assert (await me.use(both, divide))["output"]["result"] == "8"


async def test_history_gives_figures_a_labelled_trend_and_a_chart(world, me):
    world.feeds.shares["TEA.L"] = ("Tea Ltd", "GBp", [100, 110, None, 130, 140])
    found = (await me.use(call("get_stock_history", symbol="TEA.L", period="5d")))["output"]
    assert found["currency"] == "GBP"
    assert found["change_percent"] == 40
    assert found["lowest_close"]["price"] == 1
    trend = found["trend"]
    assert trend["per_day"] == 0.1
    assert trend["extrapolation"]["price"] == 1.5
    assert "not a forecast" in trend["note"]
    chart = me.messages[0]
    assert chart.method == "sendPhoto"
    assert chart.file.startswith(b"\x89PNG")
    assert "Tea Ltd" in chart.text


async def test_history_fails_in_words_and_keeps_its_figures_without_a_chart(world, me, monkeypatch):
    async def no_room(*arguments, **options):
        raise ToolError("No memory.")

    monkeypatch.setattr(history, "in_child", no_room)
    world.feeds.shares["NEW"] = ("New", "USD", [5])
    for symbol, period, words in [("NEW", "1y", "too few"), ("NOPE", "1y", "no share"), ("ACME", "ages", "'6mo'")]:
        assert words in (await me.use(call("get_stock_history", symbol=symbol, period=period)))["error"]
    found = (await me.use(call("get_stock_history", symbol="ACME")))["output"]
    assert found["latest"]["price"] == 110
    assert "could not be drawn" in found["chart"]


async def test_all_of_a_history_has_every_day_back_to_before_1970(world, me):
    closes = [50.0] * 30_000
    closes[7] = 0.25
    closes[-8] = 900
    world.feeds.shares["OLD"] = ("Old Mills", "USD", closes)
    found = (await me.use(call("get_stock_history", symbol="OLD", period="max")))["output"]
    first = date(1970, 1, 1) + timedelta(world.feeds.quoted_at // DAY - 29_999)
    assert found["first_close"]["date"] == str(first)
    assert found["lowest_close"] == {"date": str(first + timedelta(7)), "price": 0.25}
    assert found["highest_close"]["price"] == 900
    assert me.messages[0].method == "sendPhoto"


def use_finnhub(world, prices):
    def quote(request):
        return {"c": prices.get(request.query["symbol"], 0), "t": world.feeds.quoted_at}

    world.server.routes["/api/v1/quote"] = quote
    world.server.routes["/api/v1/search"] = lambda request: {"result": [{"symbol": "BRK.B"}]}
    world.env["FINNHUB_API_KEY"] = "k"
    world.feeds.failure = Status(429)


async def test_a_share_class_is_found_at_either_source_however_it_is_spelled(world, me):
    world.feeds.shares["BRK-B"] = ("Berkshire", "USD", [400, 410])
    spellings = ("BRK-B", "BRK.B", "brk.b", "$BRK/B", "Berkshire")
    for symbol in spellings:
        assert (await price(me, symbol))["price"] == 410
    assert "output" in await me.use(call("get_stock_history", symbol="BRK.B"))
    use_finnhub(world, {"BRK.B": 420, "BTC.USD": 1, "OCDO.L": 1, "OCDO-L": 1})
    await world.start()
    for symbol in spellings:
        assert (await price(me, symbol))["price"] == 420
    for symbol in ("BTC-USD", "OCDO.L"):
        assert "Yahoo Finance is refusing" in (await price(me, symbol))["error"]
        assert world.feeds.requests[-1].path.endswith(f"/{symbol}")


@pytest.mark.parametrize("symbol", ["BRK-B", "BRK.B", "Berkshire"])
@pytest.mark.parametrize("rung_by", ["Finnhub", "Yahoo"])
async def test_a_watch_on_a_share_class_rings_from_the_other_source(world, symbol, rung_by):
    prices = {"BRK.B": 410}
    world.feeds.shares["BRK-B"] = ("Berkshire", "USD", [400, 410])
    use_finnhub(world, prices)
    world.feeds.failure = None if rung_by == "Finnhub" else Status(429)
    await world.start()
    me = world.person()
    await me.use(call("watch_price", symbol=symbol, above=450))
    await world.stop()
    prices["BRK.B"] = 460
    world.feeds.shares["BRK-B"][2][-1] = 460
    world.feeds.failure = Status(429) if rung_by == "Finnhub" else None
    await world.start()
    assert await me.hears("460.00 USD")
