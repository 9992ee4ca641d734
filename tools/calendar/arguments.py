"""Reading the times and the wishes in a call's arguments."""

from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.times import moment
from tools.preferences.saving import in_zone

from .dates import FIRST_YEAR, LAST_YEAR
from .wishes import KEEP, Keep, Wishes

LONGEST_ALERT_MINUTES = 30 * 24 * 60


def require_covered_year(day: date) -> None:
    if not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise ToolError(f"The calendar runs from the year {FIRST_YEAR} to {LAST_YEAR}.")


async def on_clock_of(ctx: Context, timezone: str) -> Context:
    """The context in which to read times that are given in this zone, if in any."""
    if not timezone.strip():
        return ctx
    zone = ZoneInfo((await in_zone(ctx, timezone))["timezone"])
    return replace(ctx, user=replace(ctx.user, zone=zone))


def read_span(ctx: Context, start: str, end: str) -> tuple[float, float]:
    """Read the two ends of a range of time, as instants."""
    first = _read_instant(ctx, start)
    last = _read_instant(ctx, end)
    if last <= first:
        raise ToolError("The end must come after the start. For one day, give the next day as the end.")
    return first, last


def read_wishes(
    ctx: Context,
    *,
    title: str,
    start: str,
    end: str,
    repeat: str,
    place: str,
    notes: str,
    who: str,
    alert_minutes: int | None,
) -> Wishes:
    """Read what to set. An empty argument leaves a value as it is, and "none" or a negative alert clears it."""
    return Wishes(
        title=title.strip() or KEEP,
        place=_read_clearable(place),
        notes=_read_clearable(notes),
        who=_read_who(ctx, who),
        start=_read_edge(ctx, start),
        end=_read_edge(ctx, end),
        repeat=_read_clearable(repeat),
        alert_minutes=_read_alert(ctx, alert_minutes),
    )


def _read_day_or_time(ctx: Context, text: str) -> date:
    """Read a bare date, which needs no zone, or else a time in the user's zone."""
    try:
        read = date.fromisoformat(text.strip())
    except ValueError:
        read = moment(ctx, text).replace(microsecond=0)
    require_covered_year(read)
    if isinstance(read, datetime):
        return read.astimezone(ctx.user.zone or UTC)
    return read


def _read_instant(ctx: Context, text: str) -> float:
    day_or_time = _read_day_or_time(ctx, text)
    return moment(ctx, day_or_time.isoformat()).timestamp()


def _read_edge(ctx: Context, text: str) -> date | Keep:
    text = text.strip()
    return _read_day_or_time(ctx, text) if text else KEEP


def _read_clearable(text: str) -> str | Keep | None:
    text = text.strip()
    if text.lower() == "none":
        return None
    return text or KEEP


def _read_who(ctx: Context, text: str) -> str | Keep | None:
    """Any name will do, since a child has events and no Telegram."""
    if text.strip().casefold() in ("me", "myself", "the user"):
        return ctx.user.name or KEEP
    return _read_clearable(text)


def _read_alert(ctx: Context, minutes: int | None) -> int | Keep | None:
    if minutes is None:
        return KEEP
    if minutes < 0:
        return None
    if minutes > LONGEST_ALERT_MINUTES:
        raise ToolError("An alert can come at most 30 days before its event.")
    ctx.refuse_if_scheduled()
    return minutes
