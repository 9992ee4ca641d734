"""Times as models write them and as people read them."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from babel import Locale
from babel.core import get_global
from babel.dates import format_skeleton, format_time

from .context import Context
from .errors import ToolError
from .language import N_, language
from .phrases import Reading, read_time
from .results import Outcome


class ZoneUnknown(ToolError):
    outcome = Outcome.NEEDS_ZONE

    def __init__(self) -> None:
        super().__init__(
            N_("Which time zone are you in? Name your city, or share your location."),
            hint="The time zone is unknown. Ask that, call update_settings with the answer, then repeat this call.",
        )


def zone_of(ctx: Context) -> ZoneInfo:
    if not ctx.user.zone:
        raise ZoneUnknown
    return ctx.user.zone


def reading(ctx: Context, text: str) -> Reading:
    """Read local ISO 8601, or a phrase such as "in 20 minutes" or "every Friday at 9am"."""
    try:
        read = datetime.fromisoformat(text.strip())
    except ValueError:
        if phrase := read_time(text, ctx.now, lambda: zone_of(ctx)):
            return phrase
        hint = "Use local ISO 8601, with a date that exists."
        raise ToolError(N_("I cannot read “{text}” as a time."), text=text[:100], hint=hint) from None
    return Reading(read if read.tzinfo else read.replace(tzinfo=zone_of(ctx)))


def moment(ctx: Context, text: str) -> datetime:
    """A `reading` that does not repeat."""
    if (read := reading(ctx, text)).rule:
        raise ToolError("Give the first time as local ISO 8601, and the repeat as an RRULE.")
    return read.start


def iso(instant: float, zone: ZoneInfo | None) -> str:
    """For the model: local time, or UTC marked as such when the zone is unknown."""
    local = datetime.fromtimestamp(instant, zone or UTC)
    text = local.isoformat(timespec="seconds" if local.second else "minutes")
    return text[:-6] if zone else text


def in_united_states(zone: ZoneInfo | None) -> bool:
    return zone is not None and get_global("zone_territories").get(zone.key) == "US"


def locale_for(zone: ZoneInfo | None) -> Locale:
    british = language.get() == "en" and not in_united_states(zone)
    return Locale.parse("en_GB" if british else language.get())


def show_day(day: date, zone: ZoneInfo | None) -> str:
    skeleton = "MMMEd" if day.year == datetime.now(zone or UTC).year else "yMMMEd"
    return format_skeleton(skeleton, datetime(day.year, day.month, day.day), locale=locale_for(zone))


def show_time(instant: float, zone: ZoneInfo | None) -> str:
    local = datetime.fromtimestamp(instant, zone or UTC)
    return format_time(local.time(), "short", locale=locale_for(zone)) + ("" if zone else " UTC")


def show(instant: float, zone: ZoneInfo | None) -> str:
    """For people: "Fri 1 Jan, 18:00", in their language."""
    return f"{show_day(datetime.fromtimestamp(instant, zone or UTC), zone)}, {show_time(instant, zone)}"
