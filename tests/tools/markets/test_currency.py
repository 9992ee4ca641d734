import pytest

from tests.support.gemini import call
from tests.support.server import Status


async def test_money_is_converted_at_a_dated_rate(world, me):
    def rate(request, target):
        rates = {"USD": 1.005, "JPY": 171.234, "XAU": 0.00025}
        if target not in rates:
            raise Status(503 if target == "GBP" else 404)
        return {"date": request.query.get("date", "2026-03-02"), "rate": rates[target]}

    async def convert(target, **more):
        return await me.use(call("convert_currency", amount=1, source="eur", target=target, **more))

    world.server.routes["/v2/rate/EUR/(.+)"] = rate
    assert (await convert("USD"))["output"] == {
        "result": "1.01",
        "currency": "USD",
        "rate": 1.005,
        "rate_date": "2026-03-02",
    }
    assert (await convert("JPY"))["output"]["result"] == "171"
    assert (await convert("XAU"))["output"]["result"] == "0.00025"
    assert (await convert("USD", on="2020-05-04"))["output"]["rate_date"] == "2020-05-04"
    for target, words in {"BTC": "no rate", "../x": "three-letter", "GBP": "not answering"}.items():
        assert words in (await convert(target))["error"]


@pytest.mark.parametrize(
    ("direct", "reverse", "result"),
    [
        (0.00069, 1458.3, "6857.30"),
        (0.000001, 1_850_000, "5.41"),
        (0.0, 25_000_000, "0.40"),
        (0.012437, 80.41, "124370.00"),
        (0.86007, 1.1627, "8600700.00"),
        (0.00069, None, "6900.00"),
    ],
)
async def test_the_finer_of_a_rate_and_its_reverse_is_used(world, me, direct, reverse, result):
    def rate(request, base):
        value = direct if base == "KRW" else reverse
        if value is None:
            raise Status(503)
        return {"date": request.query["date"], "rate": value}

    world.server.routes["/v2/rate/(...)/..."] = rate
    converted = await me.use(call("convert_currency", amount=10_000_000, source="KRW", target="USD", on="2020-05-04"))
    assert converted["output"]["result"] == result
    assert converted["output"]["rate_date"] == "2020-05-04"
