"""Times as models write them and as people read them."""

from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from babel import Locale
from babel.core import get_global
from babel.dates import format_skeleton, format_time

from .context import Context
from .errors import ToolError
from .language import N_, language
from .phrases import LONGEST_PHRASE, Period, Reading, is_time_of_day, read_period, read_time
from .results import Outcome

NO_TIME_OF_DAY = N_("“{text}” has no time of day. At what time?")
WHICH_ZONE = N_("Which time zone are you in? Name your city, or share your location.")
# There a plain message does not reach the bot, and a location sets nothing.
WHICH_ZONE_IN_GROUP = N_("Which time zone are you in? Reply to this message with your city.")


class ZoneUnknown(ToolError):
    outcome = Outcome.NEEDS_ZONE

    def __init__(self, *, in_group: bool = False) -> None:
        super().__init__(
            WHICH_ZONE_IN_GROUP if in_group else WHICH_ZONE,
            hint="The time zone is unknown. Ask that, call update_settings with the answer, then repeat this call.",
        )


def zone_of(ctx: Context) -> ZoneInfo:
    """The user's time zone. Raises ZoneUnknown if they have none."""
    if not ctx.user.zone:
        raise ZoneUnknown(in_group=not ctx.viewer.private)
    return ctx.user.zone


def reading(ctx: Context, text: str) -> Reading:
    """Read local ISO 8601, or a phrase such as "in 20 minutes" or "every Friday at 9am"."""
    try:
        start = datetime.fromisoformat(text.strip())
    except ValueError:
        phrase = read_time(text, ctx.now, lambda: zone_of(ctx))
        if phrase:
            return phrase
        if period(ctx, text):
            raise ToolError(NO_TIME_OF_DAY, text=text[:100], hint="Give the time of day too, or ask.") from None
        hint = "Use local ISO 8601, with a date that exists."
        raise ToolError(N_("I cannot read “{text}” as a time."), text=text[:100], hint=hint) from None
    if not start.tzinfo:
        start = start.replace(tzinfo=zone_of(ctx))
    return Reading(start)


def period(ctx: Context, text: str) -> Period | None:
    """Read a bare date, or a phrase with no time of day, such as "Friday" or "next week". None for anything else."""
    with suppress(ValueError):
        return Period(date.fromisoformat(text.strip()))
    return read_period(text[:LONGEST_PHRASE], ctx.now, lambda: zone_of(ctx))


def moved(ctx: Context, text: str, old: datetime) -> str:
    """The time that something at `old` is moved to. "4pm" keeps its day, and "Friday" its time of day."""
    local = old.astimezone(zone_of(ctx))
    if is_time_of_day(text):
        return f"{local.day} {local:%B %Y} {text}"
    days = read_period(text[:LONGEST_PHRASE], ctx.now, lambda: zone_of(ctx))
    if days and days.days == 1 and not days.hours:
        return f"{days.first}T{local:%H:%M}"
    return text


def moment(ctx: Context, text: str) -> datetime:
    """Read a time as `reading` does, and refuse one that repeats."""
    read = reading(ctx, text)
    if read.rule:
        raise ToolError("Give the first time as local ISO 8601, and the repeat as an RRULE.")
    return read.start


def iso(instant: float, zone: ZoneInfo | None) -> str:
    """Write an instant for the model: as local time, or as UTC marked as such when the zone is unknown."""
    local = datetime.fromtimestamp(instant, zone or UTC)
    text = local.isoformat(timespec="seconds" if local.second else "minutes")
    if zone:
        return text[: -len("+00:00")]
    return text


def in_united_states(zone: ZoneInfo | None) -> bool:
    return zone is not None and get_global("zone_territories").get(zone.key) == "US"


def locale_for(zone: ZoneInfo | None) -> Locale:
    """The locale of the user's language. English is British outside the United States."""
    british = language.get() == "en" and not in_united_states(zone)
    return Locale.parse("en_GB" if british else language.get())


def show_day(day: date, zone: ZoneInfo | None) -> str:
    """Write a day for people: "Fri 1 Jan", with its year unless that is this one."""
    this_year = datetime.now(zone or UTC).year
    skeleton = "MMMEd" if day.year == this_year else "yMMMEd"
    return format_skeleton(skeleton, datetime(day.year, day.month, day.day), locale=locale_for(zone))


def show_time(instant: float, zone: ZoneInfo | None) -> str:
    """Write a time of day for people: "18:00", or "17:00 UTC" when the zone is unknown."""
    local = datetime.fromtimestamp(instant, zone or UTC)
    text = format_time(local.time(), "short", locale=locale_for(zone))
    return text if zone else f"{text} UTC"


def show(instant: float, zone: ZoneInfo | None) -> str:
    """Write an instant for people: "Fri 1 Jan, 18:00", in their language."""
    local = datetime.fromtimestamp(instant, zone or UTC)
    return f"{show_day(local, zone)}, {show_time(instant, zone)}"
