"""The chart of a log: the course of a level, or the sums of an amount by day or by month."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from babel.dates import format_skeleton

from tools.kit.charts import Chart, draw_chart
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.messages import File
from tools.kit.times import locale_for

from . import store
from .store import Log, LogEntry
from .units import Measure, implied_unit, measure_of

MOST_READ = 5000
MOST_POINTS = 365
MOST_DAYS = 30  # A log that spans more is summed by the month.
MOST_MONTHS = 12
DRAWING_SECONDS = 25


async def chart_of(ctx: Context, log: Log) -> File | None:
    """Draw the entries that have the log's usual unit. None if that would be a single bar or point."""
    latest = await store.latest_entries(ctx, ctx.db, log, MOST_READ)
    valued = [entry for entry in latest if entry.value is not None]
    if not valued:
        return None
    implied = implied_unit({entry.unit for entry in valued}, ctx.user.zone)
    unit, _count = Counter(entry.unit or implied for entry in valued).most_common(1)[0]
    entries = [entry for entry in valued if (entry.unit or implied) == unit]
    title = f"{log.name} ({unit})" if unit else log.name
    if measure_of(log.name, unit) is Measure.AMOUNT:
        chart = _sums(ctx, title, entries, is_whole=len(latest) < MOST_READ)
    else:
        chart = _course(ctx, title, entries[:MOST_POINTS])
    if len(chart.labels) < 2:
        return None
    return File("chart.png", await in_child(draw_chart, chart, seconds=DRAWING_SECONDS), "photo")


def _course(ctx: Context, title: str, entries: Sequence[LogEntry]) -> Chart:
    labels = [_local(ctx, entry).isoformat() for entry in entries]
    return Chart("line", title, labels, {title: [entry.value for entry in entries]}, str(locale_for(ctx.user.zone)))


def _sums(ctx: Context, title: str, entries: Sequence[LogEntry], *, is_whole: bool) -> Chart:
    """`entries` are the newest first. If they are not the whole log, their first period is left out as partial."""
    by_month = _local(ctx, entries[0]) - _local(ctx, entries[-1]) >= timedelta(days=MOST_DAYS)
    sums: defaultdict[date, float] = defaultdict(float)
    for entry in entries:
        day = _local(ctx, entry).date()
        sums[day.replace(day=1) if by_month else day] += entry.value or 0
    periods = sorted(sums)[0 if is_whole else 1 :]
    if by_month:
        periods = periods[-MOST_MONTHS:]
    locale = locale_for(ctx.user.zone)
    skeleton = "yMMM" if by_month else "MMMEd"
    labels = [format_skeleton(skeleton, datetime(day.year, day.month, day.day), locale=locale) for day in periods]
    return Chart("bar", title, labels, {title: [sums[period] for period in periods]}, str(locale))


def _local(ctx: Context, entry: LogEntry) -> datetime:
    return datetime.fromtimestamp(entry.at, ctx.user.zone or UTC)
