"""A log's entries as users are shown them, and the figure that goes with each."""

import re
from datetime import UTC, datetime, timedelta
from enum import Enum, auto

from babel.dates import format_skeleton
from babel.numbers import format_decimal

from memory.store.database import Reader
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.times import locale_for, show

from . import store
from .parsing import AMOUNT_UNITS, LEVEL_UNITS, MONEY
from .store import Log, LogEntry

AMOUNT_NAMES = re.compile(r"expense|spend|cost|income|budget|ausgabe|kosten|gasto|d[ée]pense|расход|трат")
LEVEL_NAMES = re.compile(
    r"weight|height|temp|pressure|pulse|sugar|meter|gewicht|fieber|zähler|peso|poids|вес|давлен|температ"
)


class Measure(Enum):
    AMOUNT = auto()  # It adds up.
    LEVEL = auto()  # Only its course matters.
    UNKNOWN = auto()


def measure_of(entry: LogEntry) -> Measure:
    unit = entry.unit.casefold()
    if AMOUNT_NAMES.search(entry.log) or unit in MONEY:
        return Measure.AMOUNT
    if LEVEL_NAMES.search(entry.log) or unit in LEVEL_UNITS:
        return Measure.LEVEL
    return Measure.AMOUNT if unit in AMOUNT_UNITS else Measure.UNKNOWN


def what_of(ctx: Context, entry: LogEntry, longest_note: int | None = None) -> str:
    """Such as "3.50 € coffee"."""
    value = "" if entry.value is None else _figure(ctx, entry, entry.value, entry.unit)
    note = " ".join(entry.note.split())
    if longest_note and len(note) > longest_note:
        note = f"{note[:longest_note]}…"
    return f"{value} {note}".strip()


def line_of(ctx: Context, entry: LogEntry) -> str:
    return f"{entry.log}: {what_of(ctx, entry)}, {show(entry.at, ctx.user.zone)}"


async def figures_beside(ctx: Context, reader: Reader, entry: LogEntry) -> list[str]:
    """The total of an entry's month if its log adds up, the value before it if that is a level, and else both."""
    if entry.value is None:
        return []
    measure = measure_of(entry)
    log = Log(entry.space, entry.log)
    lines = []
    if measure is not Measure.LEVEL:
        lines.append(await month_total(ctx, reader, entry))
    if measure is not Measure.AMOUNT:
        nearby = await store.latest_entries(ctx, reader, log, 5, until=entry.at)
        for earlier in [each for each in nearby if each.id != entry.id and each.value is not None][:1]:
            value = _figure(ctx, earlier, earlier.value or 0, earlier.unit)
            lines.append(_("Before that: {value}, {time}", value=value, time=show(earlier.at, ctx.user.zone)))
    return lines


async def month_total(ctx: Context, reader: Reader, entry: LogEntry) -> str:
    local = datetime.fromtimestamp(entry.at, ctx.user.zone or UTC)
    start = local.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    end = (start + timedelta(days=32)).replace(day=1)
    totals = await store.totals_between(ctx, reader, Log(entry.space, entry.log), start.timestamp(), end.timestamp())
    total = " + ".join(_figure(ctx, entry, value, unit) for unit, value in totals.items())
    month = format_skeleton("yMMMM", datetime(start.year, start.month, 1), locale=locale_for(ctx.user.zone))
    return _("Total for {month}: {total}", month=month, total=total or 0)


def _figure(ctx: Context, entry: LogEntry, value: float, unit: str) -> str:
    is_money = unit.casefold() in MONEY or (not unit and AMOUNT_NAMES.search(entry.log))
    pattern = "#,##0.00##" if is_money else "#,##0.######"
    return f"{format_decimal(round(value, 6), pattern, locale_for(ctx.user.zone))} {unit}".strip()
