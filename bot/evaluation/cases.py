"""The cases of cases.toml, whose head explains them, and the judging of a turn against one."""

import json
import re
import tomllib
from datetime import datetime
from importlib.resources import files
from itertools import islice
from typing import Any

from dateutil.rrule import rrulestr
from pydantic import BaseModel

from bot.models.base import Call, Turn
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.times import reading

TIMES = ("when", "start", "end")


class Fixed(BaseModel, extra="forbid"):
    tool: str
    about: str = ""  # A pattern that the call's arguments must hold.
    output: Any


class Case(BaseModel, extra="forbid"):
    id: str
    kind: str
    say: str
    language: str = "en"
    earlier: list[tuple[str, str]] = []
    facts: list[tuple[datetime, str]] = []
    results: list[Fixed] = []
    calls: list[dict[str, Any]] = []
    never: str = ""
    says: list[list[str]] = []
    avoids: list[str] = []


class Suite(BaseModel, extra="forbid"):
    now: datetime
    zone: str
    real: list[str]
    reading: list[str]
    results: list[Fixed]
    cases: list[Case]


def load_suite() -> Suite:
    return Suite(**tomllib.loads(files(__package__).joinpath("cases.toml").read_text("utf-8")))


def written(call: Call) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"


def judge(suite: Suite, case: Case, ctx: Context, turn: Turn) -> list[str]:
    """What is wrong with a turn. A call that was refused and then put right does not count against it."""
    made = [call for step in turn.steps for call in step.calls]
    problems = [f"must not call {written(c)}" for c in made if case.never and re.search(case.never, written(c))]
    left = [call for call in made if call.result and "output" in call.result.response]
    for wanted in case.calls:
        if match := next((call for call in left if _is(ctx, call, wanted)), None):
            left.remove(match)
        else:
            problems.append(f"no call like {json.dumps(wanted, ensure_ascii=False)}")
    problems += [f"needless {written(call)}" for call in left if call.name not in (*suite.reading, *suite.real)]
    problems += [f"the answer lacks “{choices[0]}”" for choices in case.says if not _holds(turn.answer, choices)]
    problems += [f"the answer has “{words}”" for words in case.avoids if _holds(turn.answer, [words])]
    return problems if turn.answer and turn.steps[-1].finish == "stop" else [*problems, "no whole answer"]


def _is(ctx: Context, call: Call, wanted: dict[str, Any]) -> bool:
    given, named = call.arguments, wanted.keys() - {"tool", "repeat"}
    try:
        agrees = call.name == wanted["tool"] and all(_agrees(ctx, n, given.get(n), wanted[n]) for n in named)
        return agrees and _repeats_as(ctx, given, wanted.get("repeat"))
    except (ToolError, ValueError, TypeError):  # A time, a rule or a number that cannot be read.
        return False


def _agrees(ctx: Context, name: str, given: Any, wanted: Any) -> bool:
    choices = wanted if isinstance(wanted, list) else [wanted]
    if name in TIMES:
        return reading(ctx, str(given)).start in [reading(ctx, choice).start for choice in choices]
    if isinstance(choices[0], int | float):
        return float(given) in choices
    return _holds(str(given), choices)


def _repeats_as(ctx: Context, given: dict[str, Any], wanted: str | None) -> bool:
    """By the first occurrences, since one repeat can be written in many ways."""
    if not (when := given.get("when") or given.get("start")):
        return True
    read = reading(ctx, str(when))
    first = read.start.astimezone(ctx.user.zone).replace(tzinfo=None)
    rules = (given.get("repeat") or read.rule, wanted)
    ours, theirs = (list(islice(rrulestr(rule, dtstart=first, ignoretz=True), 12)) if rule else [] for rule in rules)
    return ours == theirs


def _holds(text: str, choices: list[str]) -> bool:
    """From the start of a word, in any case. A number must end there too, so that 14 is not found in 140."""
    patterns = (rf"(?<![^\W_]){re.escape(choice)}" + (r"(?!\d)" if choice[-1].isdigit() else "") for choice in choices)
    return bool(re.search("|".join(patterns), text.replace("’", "'"), re.IGNORECASE))
