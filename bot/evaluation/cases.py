"""The cases of cases.toml, whose head explains them, and the judging of a turn against one."""

import json
import re
import tomllib
from datetime import datetime
from importlib.resources import files
from itertools import islice
from typing import Any, Literal

from dateutil.rrule import rrulestr
from pydantic import BaseModel

from bot.models.base import Call, Turn
from bot.models.local.examples import examples_of
from memory.json_types import JsonObject
from tools.calendar.arguments import read_span, read_times
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.listings import ShownLine
from tools.kit.repeats import check_rule, next_occurrence
from tools.kit.times import iso, period, reading

TIME_ARGUMENTS = ("when", "start", "end")


class FixedResult(BaseModel, extra="forbid"):
    """What a tool is taken to return, in place of running it."""

    tool: str
    about: str = ""  # A pattern that the call's arguments must hold.
    output: Any


class Exchange(BaseModel, extra="forbid"):
    """A message, and what its turn has to do."""

    say: str
    forward: tuple[str, str] | None = None  # Its sender and its text.
    results: list[FixedResult] = []
    calls: list[JsonObject] = []  # Each has the `tool`, beside the arguments that it wants.
    never: str = ""
    says: list[list[str]] = []
    avoids: list[str] = []


class Case(Exchange):
    id: str
    kind: str
    language: str = "en"
    chat: Literal["alone", "member", "group"] = "alone"
    only_if: str = ""
    earlier: list[tuple[str, str]] = []
    shown: dict[str, list[ShownLine]] = {}  # Listings, by their command.
    names: dict[str, list[str]] = {}
    facts: list[tuple[datetime, str]] = []
    then: list[Exchange] = []

    @property
    def exchanges(self) -> list[Exchange]:
        return [self, *self.then]


class Kind(BaseModel, extra="forbid"):
    about: str  # As the verdict names it.
    must_all_pass: bool = False


class Suite(BaseModel, extra="forbid"):
    now: datetime
    zone: str
    group: str
    members: list[str]
    real: list[str]
    reading: list[str]
    results: list[FixedResult]
    kinds: dict[str, Kind]
    cases: list[Case]


def load_suite() -> Suite:
    text = files(__package__).joinpath("cases.toml").read_text("utf-8")
    return Suite(**tomllib.loads(text))


def call_text(call: Call) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"


def judge(suite: Suite, exchange: Exchange, ctx: Context, turn: Turn) -> list[str]:
    """List what is wrong with a turn. A call that was refused and then put right does not count against it."""
    problems = _call_problems(suite, exchange, ctx, turn.calls)
    if ctx.quiet_task:  # Nobody sees its answer.
        return problems
    return problems + _answer_problems(exchange, turn)


def _call_problems(suite: Suite, exchange: Exchange, ctx: Context, calls: list[Call]) -> list[str]:
    problems = []
    for call in calls:
        if exchange.never and re.search(exchange.never, call_text(call)):
            problems.append(f"must not call {call_text(call)}")
    unmatched = [call for call in calls if call.result and "output" in call.result.response]
    for wanted in exchange.calls:
        match = next((call for call in unmatched if _call_matches(ctx, call, wanted)), None)
        if match:
            unmatched.remove(match)
        else:
            problems.append(f"no call like {json.dumps(wanted, ensure_ascii=False)}")
    harmless = {*suite.reading, *suite.real}
    problems += [f"needless {call_text(call)}" for call in unmatched if call.name not in harmless]
    return problems


def _answer_problems(exchange: Exchange, turn: Turn) -> list[str]:
    problems = []
    for choices in exchange.says:
        if not _contains_any(turn.answer, choices):
            problems.append(f"the answer lacks “{choices[0]}”")
    for words in exchange.avoids:
        if _contains_any(turn.answer, [words]):
            problems.append(f"the answer has “{words}”")
    if not turn.answer or turn.steps[-1].finish != "stop":
        problems.append("no whole answer")
    return problems


def _call_matches(ctx: Context, call: Call, wanted: JsonObject) -> bool:
    if call.name != wanted["tool"]:
        return False
    try:
        for name in wanted.keys() - {"tool", "repeat"}:
            if not _argument_matches(ctx, name, _as_read(ctx, call, name), wanted[name]):
                return False
        return _repeat_matches(ctx, call.arguments, wanted.get("repeat"))
    except (ToolError, ValueError, TypeError):  # A time, a rule or a number that cannot be read.
        return False


def _as_read(ctx: Context, call: Call, name: str) -> Any:
    """An argument's value. A start or an end is given as the calendar reads it, since it may be in words."""
    arguments = call.arguments
    if name not in ("start", "end"):
        return arguments.get(name)
    start = str(arguments.get("start", ""))
    end = str(arguments.get("end", ""))
    if examples_of(call.name).changes:
        first, last, _rule = read_times(ctx, start, end)
        return str(first if name == "start" else last)
    return iso(read_span(ctx, start, end)[name == "end"], ctx.user.zone)


def _argument_matches(ctx: Context, name: str, given: Any, wanted: Any) -> bool:
    choices = wanted if isinstance(wanted, list) else [wanted]
    if name in TIME_ARGUMENTS:
        moments = [reading(ctx, choice).start for choice in choices]
        return _first_time(ctx, str(given)) in moments
    if isinstance(choices[0], int | float):
        return float(given) in choices
    return _contains_any(str(given), choices)


def _first_time(ctx: Context, text: str) -> datetime:
    read = reading(ctx, text)
    due = next_occurrence(check_rule(read.rule, read.start), read.start, ctx.now.timestamp()) if read.rule else None
    return datetime.fromtimestamp(due, ctx.user.zone) if due else read.start


def _repeat_matches(ctx: Context, arguments: JsonObject, wanted: str | None) -> bool:
    """Compare two repeats by their first occurrences, since one repeat can be written in many ways."""
    when = arguments.get("when") or arguments.get("start")
    if not when or period(ctx, str(when)):
        return not wanted
    read = reading(ctx, str(when))
    first = _first_time(ctx, str(when)).astimezone(ctx.user.zone).replace(tzinfo=None)
    given = arguments.get("repeat") or read.rule
    if given:
        given = check_rule(given, read.start)
    return _first_occurrences(given, first) == _first_occurrences(wanted, first)


def _first_occurrences(rule: str | None, first: datetime) -> list[datetime]:
    if not rule:
        return []
    return list(islice(rrulestr(rule, dtstart=first, ignoretz=True), 12))


def _contains_any(text: str, choices: list[str]) -> bool:
    """Whether a choice begins a word of the text, in any case. A number must also end there: 14 is not in 140."""
    text = text.replace("’", "'")
    for choice in choices:
        pattern = rf"(?<![^\W_]){re.escape(choice)}"
        if choice[-1].isdigit():
            pattern += r"(?!\d)"
        if re.search(pattern, text, re.IGNORECASE):
            return True
    return False
