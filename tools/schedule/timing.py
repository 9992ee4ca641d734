"""From the time and repeat that were asked for to when an entry is due."""

import re
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.phrases import Reading, is_time_of_day
from tools.kit.repeats import check_rule, next_occurrence
from tools.kit.times import NO_TIME_OF_DAY, moved, reading, show, zone_of

from .entry import Entry, Repeat

YEARS = range(1900, 2200)
MOST_RUNS_A_DAY = 96  # Each run of a task spends the model's quota.
SHORTEST_DAY_SECONDS = 23 * 3600


class Timing(NamedTuple):
    due: float  # the first time
    repeat: Repeat | None = None


def read_day_and_time(ctx: Context, when: str) -> Reading:
    """Read a time, and refuse a date that has no time of day."""
    if re.fullmatch(r"[\d-]{8,10}", when.strip()):
        raise ToolError(NO_TIME_OF_DAY, text=when, hint="Give the time of day too.")
    return reading(ctx, when)


def read_new_time(ctx: Context, when: str, entry: Entry) -> Reading:
    """Read the time that an entry is moved to. What the words leave out stays, if it is due on a later day."""
    zone = ctx.user.zone
    if zone and entry.due and not entry.has_rung:
        due = datetime.fromtimestamp(entry.due, zone)
        if due.date() > ctx.now.astimezone(zone).date() or not is_time_of_day(when):
            when = moved(ctx, when, due)
    return read_day_and_time(ctx, when)


def timing_of(ctx: Context, when: Reading, rule: str = "") -> Timing:
    """Work out when an entry is first due and how it repeats. A `rule` takes the place of the one in `when`."""
    if when.start.year not in YEARS:
        raise ToolError(N_("The year {year} is too far from now."), year=when.start.year)
    if rule.strip().lower() in ("", "none"):
        rule = when.rule
    if rule:
        return _repeating(ctx, when, rule)
    due = when.start.timestamp()
    if due <= ctx.now.timestamp():
        raise ToolError(N_("{time} is in the past."), time=show(due, ctx.user.zone))
    return Timing(due)


def check_pace(timing: Timing) -> None:
    """Refuse a repeat that would run more than MOST_RUNS_A_DAY times in its first day."""
    if not timing.repeat:
        return
    later_runs = timing.repeat.rings_after(timing.due)
    one_too_many = next(islice(later_runs, MOST_RUNS_A_DAY - 1, None), None)
    if one_too_many is not None and one_too_many < timing.due + SHORTEST_DAY_SECONDS:
        raise ToolError(N_("That repeats too often. A task can run once in 15 minutes."))


def _repeating(ctx: Context, when: Reading, rule: str) -> Timing:
    zone = zone_of(ctx)
    start = when.start.astimezone(zone)
    checked_rule = check_rule(rule, start)
    due = next_occurrence(checked_rule, start, ctx.now.timestamp())
    if due is None:
        raise ToolError(N_("That repeat would never happen."))
    return Timing(due, Repeat(checked_rule, f"{start:%Y-%m-%dT%H:%M:%S}", zone.key, start.fold))
