import pytest

from tests.support.gemini import call


@pytest.mark.parametrize("kind", ["bar", "line"])
async def test_a_result_is_sent_as_a_chart_and_given_to_the_model(me, kind):
    await me.upload("sales.csv", b"month,amount\nMay,3\nJune,4\n")
    response = await me.use(call("query_table", sql="select month, amount from sales", chart=kind))
    assert response["output"]["rows"] == [["May", 3], ["June", 4]]
    assert me.messages[0].file.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("select note from expenses", "columns of numbers"),
        ("select note, value from expenses where value > 9", "1 to 31"),
        (
            "with recursive n(i) as (select 1 union select i + 1 from n limit 32) select i, i from n, expenses",
            "1 to 31",
        ),
    ],
)
async def test_a_result_that_makes_no_chart_is_refused_with_a_hint(me, sql, hint):
    await me.say("/log expenses 3 tea")
    response = await me.use(call("query_table", sql=sql, chart="bar"))
    assert hint in response["error"]
