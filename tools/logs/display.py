"""A log's entries as users are shown them, and the figure that goes with each."""

from datetime import UTC, datetime, timedelta

from babel.dates import format_skeleton
from babel.numbers import format_decimal

from memory.store.database import Reader
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.times import locale_for, show

from . import store
from .store import Log, LogEntry
from .units import Measure, implied_unit, is_money, measure_of

MOST_LOOKED_BACK = 5  # for the value before


def what_of(ctx: Context, entry: LogEntry, longest_note: int | None = None) -> str:
    """Such as "3.50 € coffee"."""
    value = "" if entry.value is None else _figure(ctx, entry.log, entry.value, entry.unit)
    note = " ".join(entry.note.split())
    if longest_note and len(note) > longest_note:
        note = f"{note[:longest_note]}…"
    # "1 500 g" would read as one figure.
    between = " · " if value and note[:1].isdigit() else " "
    return f"{value}{between}{note}".strip()


def line_of(ctx: Context, entry: LogEntry) -> str:
    return f"{entry.log}: {what_of(ctx, entry)}, {show(entry.at, ctx.user.zone)}"


async def figures_beside(ctx: Context, reader: Reader, entry: LogEntry) -> list[str]:
    """The total of an entry's month if its log adds up, the value before it if that is a level, and else both."""
    measure = measure_of(entry.log, entry.unit)
    nearby = await store.latest_entries(ctx, reader, Log(entry.space, entry.log), MOST_LOOKED_BACK, until=entry.at)
    earlier = next((each for each in nearby if each.id != entry.id and each.value is not None), None)
    if entry.value is None:
        expects_value = earlier or measure is Measure.AMOUNT
        return [_("It has no value, so it is in no total or chart.")] if expects_value else []
    lines = []
    if measure is not Measure.LEVEL:
        lines.append(await month_total(ctx, reader, entry))
    if measure is not Measure.AMOUNT and earlier:
        value = _figure(ctx, entry.log, earlier.value or 0, earlier.unit)
        lines.append(_("Before that: {value}, {time}", value=value, time=show(earlier.at, ctx.user.zone)))
    return lines


async def month_total(ctx: Context, reader: Reader, entry: LogEntry) -> str:
    local = datetime.fromtimestamp(entry.at, ctx.user.zone or UTC)
    start = local.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    end = (start + timedelta(days=32)).replace(day=1)
    totals = await store.totals_between(ctx, reader, Log(entry.space, entry.log), start.timestamp(), end.timestamp())
    implied = implied_unit(set(totals), ctx.user.zone)
    if implied:
        totals[implied] += totals.pop("", 0)
    total = " + ".join(_figure(ctx, entry.log, value, unit) for unit, value in totals.items())
    month = format_skeleton("yMMMM", datetime(start.year, start.month, 1), locale=locale_for(ctx.user.zone))
    return _("Total for {month}: {total}", month=month, total=total or 0)


def _figure(ctx: Context, log: str, value: float, unit: str) -> str:
    pattern = "#,##0.00##" if is_money(log, unit) else "#,##0.######"
    return f"{format_decimal(round(value, 6), pattern, locale_for(ctx.user.zone))} {unit}".strip()
