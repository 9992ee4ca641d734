"""Reading the time of day that a phrase names."""

from datetime import datetime, time

from .amounts import read_number
from .doubt import doubt_if
from .patterns import Said

MINUTES_OF_FRACTION = {"half past": 30, "quarter past": 15, "quarter to": -15}
NIGHT_WORDS = ("night", "nite")
HOURS_OF_PART = {
    "morning": range(1, 12),
    "afternoon": range(12, 19),
    "evening": range(16, 24),
    "night": range(17, 24),
    "nite": range(17, 24),
}
EARLIEST_BARE_HOUR = time(7, 1)  # "At 5" and "at 7" are as likely to be in the evening.


def read_time_of_day(said: Said, now: datetime, evening_task: bool) -> time:
    """Read the hour and the minute. `evening_task` says that the task sounds like one for the evening."""
    hour = _read_hour(said)
    clock = _add_minutes(said, hour)
    part = said.get("part")
    if hour == 0 and not said.get("hour", "").startswith("0"):
        _doubt_unclear_midnight(said)
    elif part:
        doubt_if(hour not in HOURS_OF_PART[part])
    is_settled = hour == 12 or said.keys() & {"meridiem", "part", "exact"}
    if is_settled or not _fits_both_halves_of_day(said):
        return clock
    return _choose_half_of_day(said, clock, now.time(), evening_task)


def _written_hour(said: Said) -> int:
    if "hour" in said:
        return int(read_number(said["hour"]))
    return 0 if said["named"] == "midnight" else 12


def _fits_both_halves_of_day(said: Said) -> bool:
    """Whether the hour is written as 1 to 12, and not as "06" or "noon"."""
    return "hour" in said and not said["hour"].startswith("0") and _written_hour(said) <= 12


def _read_hour(said: Said) -> int:
    """The hour on a 24-hour clock, as far as "pm" or a part of the day tells it."""
    hour = _written_hour(said)
    meridiem = said.get("meridiem")
    part = said.get("part")
    doubt_if(hour == 24)
    doubt_if(hour > 12 and meridiem == "a")
    if hour > 12:
        return hour
    if meridiem:
        is_after_noon = meridiem == "p"
    elif hour == 12 and part in NIGHT_WORDS and "hour" in said:
        is_after_noon = False
    elif part and _fits_both_halves_of_day(said):
        is_after_noon = part != "morning"
    else:
        return hour
    return hour % 12 + 12 if is_after_noon else hour % 12


def _add_minutes(said: Said, hour: int) -> time:
    clock = time(hour, int(read_number(said.get("minute", "0"))))
    fraction = said.get("fraction")
    if not fraction:
        return clock
    if fraction in MINUTES_OF_FRACTION:
        minutes = MINUTES_OF_FRACTION[fraction]
    else:
        minutes = int(read_number(fraction.removesuffix(" past")))
    doubt_if(minutes <= 0 and hour % 12 == 0)  # Is "quarter to 12am" near noon or midnight?
    return time(*divmod(hour * 60 + minutes, 60))


def _doubt_unclear_midnight(said: Said) -> None:
    """Accept midnight only with no day, or tonight. "Friday at midnight" may be its start or its end."""
    doubt_if(said.keys() & {"days", "day", "either", "span"})
    doubt_if(said.get("near") not in (None, "to"))  # The "to" of "tonight".
    doubt_if(said.get("part") not in (None, *NIGHT_WORDS))


def _choose_half_of_day(said: Said, before_noon: time, now: time, evening_task: bool) -> time:
    """Read a bare "at 9": as after noon if it is for today and has passed, and else as before noon if that is clear."""
    after_noon = before_noon.replace(hour=before_noon.hour + 12)
    if said.get("near") == "today" and before_noon <= now:
        return after_noon
    doubt_if(before_noon < EARLIEST_BARE_HOUR or evening_task)
    names_a_day = said.keys() & {"span", "date", "weekday", "repeat"}
    doubt_if(not names_a_day and before_noon <= now < after_noon)
    return before_noon
