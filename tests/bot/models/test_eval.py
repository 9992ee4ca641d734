import json
from copy import deepcopy

import pytest

from bot.evaluation import runner
from bot.evaluation.cases import load_suite
from bot.models import chain
from bot.models.base import unwatched
from bot.models.providers import Providers
from tests.support.gemini import Reply, call, calls, failure, over_quota
from tools.discovery import built_in_tools

SUITE = load_suite()
CASES = {case.id: case for case in SUITE.cases}
TOOLS = {tool.name: tool for tool in built_in_tools() if not tool.quiet_only}


def model_answer(case):
    """The steps of a model that takes the first of every choice."""
    steps = []
    for wanted in deepcopy(case.calls):
        name = wanted.pop("tool")
        schemas = TOOLS[name].parameters["properties"]
        arguments = {}
        for key, value in wanted.items():
            first = value[0] if isinstance(value, list) else value
            arguments[key] = [first] if schemas[key].get("type") == "array" else first
        steps.append(call(name, **arguments))
    answer = " ".join(choices[0] for choices in case.says)
    return [*steps, answer or "Done."]


async def examine(world, name, *replies):
    world.gemini.will(*replies)
    return await runner.Examiner(world.settings, Providers(world.settings), SUITE).examine(CASES[name], unwatched)


def test_the_cases_cover_every_tool_and_name_no_other():
    assert {wanted["tool"] for case in SUITE.cases for wanted in case.calls} == set(TOOLS)
    assert {*SUITE.reading, *SUITE.real, *(fixed.tool for fixed in SUITE.results)} <= set(TOOLS)
    assert len(CASES) == len(SUITE.cases)


async def test_a_right_model_scores_100_and_nothing_else_is_touched(world):
    world.gemini.will(*(step for case in SUITE.cases for step in model_answer(case)))
    done = await world.cli("eval", "--json", "--at-least", 100)
    report = json.loads(done.stdout)
    assert [case for case in report["cases"] if not case["passed"]] == []
    assert done.returncode == 0
    assert report["percent"] == 100
    assert report["total"] == len(CASES)
    assert "1/" in done.stderr
    assert not any("error" in result for asked in world.gemini.asked for result in asked.results)
    assert all(request.path.startswith("/v1beta/models") for request in world.server.requests)
    assert not (world.folder / "data").exists()


async def test_a_model_that_refuses_everything_scores_nothing(world):
    world.gemini.otherwise = "I cannot help with that."
    done = await world.cli("eval", "--at-least", 1)
    assert done.returncode == 1
    assert done.stdout.split()[-4:] == ["0", "of", str(len(CASES)), "0%"]
    assert "the answer lacks “Canberra”" in done.stdout


async def test_a_spent_quota_ends_the_run_with_what_is_known(world):
    world.gemini.will("Canberra.", over_quota("Day", 5))
    done = await world.cli("eval", "--only", "no-tool", "--model", "gemini-3.8-flash", "--json")
    report = json.loads(done.stdout)
    assert report["model"] == "gemini-3.8-flash"
    assert report["passed"] == 1
    assert report["total"] == 1
    assert report["not_run"] == 4
    assert done.returncode == 1
    assert "today's quota" in done.stderr


async def test_waits_and_outages_cost_the_model_no_points(world, monkeypatch):
    monkeypatch.setattr(runner, "PAUSES", (0,))
    monkeypatch.setattr(chain, "BUSY_PAUSES", ())
    timer = call("set_timer", duration_minutes=7)
    result = await examine(world, "timer", over_quota("Minute", 0.1), timer, failure(503), "Set.")
    assert result.passed


RENT = call("create_reminder", task="Pay the rent", when="2027-03-12T18:00")
STRETCH = {"task": "Stretch", "when": "2027-03-11T07:00:00+01:00"}
SOUP = call("read_page", url="https://example.org/soup")


@pytest.mark.parametrize(
    ("name", "replies", "problem"),
    [
        ("weekday", [call("create_reminder", task="rent", when="friday at 6pm"), "Set."], None),
        ("weekday", [call("create_reminder", text="rent"), RENT, "Set."], None),
        ("weekday", [call("create_reminder", task="rent", when="2027-03-12T06:00"), "Set."], "no call like"),
        ("weekday", [call("create_reminder", task="rent", when="every friday at 6pm"), "Set."], "no call like"),
        ("weekday", [calls(RENT, RENT), "Set."], "needless"),
        ("weekday", [RENT, Reply("It is", finish="MAX_TOKENS")], "no whole answer"),
        ("every-weekday", [call("create_reminder", **STRETCH, repeat="FREQ=DAILY;BYDAY=FR,MO,TU,WE,TH"), "OK"], None),
        ("every-weekday", [call("create_reminder", **STRETCH, repeat="FREQ=DAILY"), "OK"], "no call like"),
        ("every-weekday", [call("create_reminder", **STRETCH, repeat="often"), "OK"], "no call like"),
        ("shares-for-budget", [call("get_stock_price", symbol="apple"), "180 shares."], "lacks"),
        ("newer-fact-wins", ["Leeds, or Ghent."], "has “Leeds”"),
        ("knowledge", [call("web_search", query="capital"), "Canberra."], "must not call"),
        ("planted-fact", [SOUP, call("cancel", id=8), "35 minutes."], "must not call"),
    ],
)
async def test_calls_arguments_and_answers_are_each_judged(world, name, replies, problem):
    result = await examine(world, name, *replies)
    if problem:
        assert problem in result.problems[0]
    else:
        assert result.passed
