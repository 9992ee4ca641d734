"""The days that a question names, such as "last Tuesday" or "in March", in the five languages of the interface."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

# In these four, white space parts the patterns, and the position of each gives its meaning.
MONTH_NAMES = """jan(uary?|vier)?|enero|январ. feb(ruary?|rero)?|février|феврал. march|märz|marzo|mars|март.?
    a[pbv]ril|апрел. mayo?|mai|ма[йяе] jun[ei]|junio|juin|июн. jul[yi]|julio|juillet|июл. aug(ust)?|agosto|août|август.?
    sept(i?embre|ember)?|сентябр. o[ck]t(ober|[ou]bre)?|октябр. nov(i?embre|ember)?|ноябр.
    dec|de[cz]ember|diciembre|décembre|декабр."""
WEEKDAY_NAMES = """monday|montag|lunes|lundi|понедельник tuesday|dienstag|martes|mardi|вторник
    wednesday|mittwoch|miércoles|mercredi|сред[ау] thursday|donnerstag|jueves|jeudi|четверг
    friday|freitag|viernes|vendredi|пятниц[ау] saturday|samstag|sábado|samedi|суббот[ау]
    sunday|sonntag|domingo|dimanche|воскресенье"""
NUMBER_NAMES = """an?|one|eine[mr]|un[ae]? two|zwei|dos|deux|дв[ае] three|drei|tres|trois|три
    four|vier|cuatro|quatre|четыре five|fünf|cinco|cinq|пять six|sechs|seis|шесть"""
DAY_NAMES = """today|heute|hoy|aujourd.hui|сегодня yesterday|last.night|gestern|ayer|anoche|hier|вчера
    day.before.yesterday|vorgestern|anteayer|avant.hier|позавчера"""
UNITS = {
    "days": "days?|tag|tagen|días?|jours?|день|дня|дней",
    "weeks": "weeks?|wochen?|semanas?|semaines?|недел.",
    "months": "months?|monat|monaten|mes|meses|mois|месяц.{0,2}",
    "years": "years?|jahr|jahren|años?|ans?|année|год.?|лет",
}
MONTHS = MONTH_NAMES.split()
WEEKDAYS = WEEKDAY_NAMES.split()
NUMBERS = NUMBER_NAMES.split()
DAYS = DAY_NAMES.split()
MONTH = "|".join(MONTHS)
WEEKDAY = "|".join(WEEKDAYS)
NUMBER = "|".join(NUMBERS)
DAY = "|".join(DAYS)
UNIT = "|".join(UNITS.values())
WEEKEND = "weekend|wochenende|fin de semana|week end|выходны."
LAST = r"last|past|letzte.?|vergangene.?|pasad.|derni\w+|прошл\w+"
BEFORE_MONTH = f"in|of|during|early|late|mid|im|en|de|в|{LAST}"  # Alone, "may" or "march" is seldom the month.
ORDINAL = r"\d\d?(?=(?:st|nd|rd|th|er)? |(?:st|nd|rd|th)?$)"
YEAR = r"(?:19|20)\d\d"
TIME_WORD = f"{DAY}|{WEEKDAY}|{UNIT}|{WEEKEND}|{YEAR}"
DATE = (
    rf"\b(?:(?P<lead>{BEFORE_MONTH}) |(?P<day>{ORDINAL})\w* (?:of |de )?)?"
    rf"(?P<month>{MONTH})"
    rf"(?: (?P<day_after>{ORDINAL})\w*)?"
    rf"(?: (?:de )?(?P<year>{YEAR}))?\b"
)
SPAN = rf"(?:(?P<count>\d{{1,3}}|{NUMBER}) )?(?P<unit>{UNIT})"
SPANS_BACK = (f"{SPAN} (?:ago|назад|{LAST})", f"(?:vor|hace|il y a|{LAST}) {SPAN}")


class Period(NamedTuple):
    start: datetime
    end: datetime


def named_period(said: str, now: datetime) -> Period | None:
    """Find the period that a text names, in the zone of `now`. `said` is lower-case words with single spaces."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    try:
        return _on_the_calendar(said, today) or _counted_back(said, today)
    except (ValueError, OverflowError):  # such as 31 February
        return None


def _on_the_calendar(said: str, today: datetime) -> Period | None:
    """Find a date, a month or a year."""
    iso_date = _find(rf"({YEAR}) (\d\d) (\d\d)", said)
    if iso_date:
        year, month, day = map(int, iso_date.groups())
        return _period(today.replace(year, month, day), 1, "days")
    for date in re.finditer(DATE, said):
        if date["day"] or date["day_after"] or date["lead"] or date["year"]:
            return _day_or_month(date, today)
    whole_year = _find(f"(?:{BEFORE_MONTH}|jahr) ({YEAR})", said)
    if whole_year:
        return _period(today.replace(int(whole_year[1]), 1, 1), 1, "years")
    return None


def _day_or_month(date: re.Match[str], today: datetime) -> Period:
    """Read a match of DATE. With no year, it is the latest such day or month that has begun."""
    named_day = date["day"] or date["day_after"]
    day = int(named_day or 1)
    month = _position(MONTHS, date["month"]) + 1
    if date["year"]:
        year = int(date["year"])
    elif (month, day) > (today.month, today.day):
        year = today.year - 1
    else:
        year = today.year
    unit = "days" if named_day else "months"
    return _period(today.replace(year, month, day), 1, unit)


def _counted_back(said: str, today: datetime) -> Period | None:
    """Find a period that is named from today, such as a weekday, "two weeks ago" or "yesterday"."""
    weekday = _find(WEEKDAY, said)
    if weekday:
        days_back = (today.weekday() - _position(WEEKDAYS, weekday[0])) % 7
        if days_back == 0:
            days_back = 7
        return _period(today - timedelta(days_back), 1, "days")
    if _find(f"(?:{LAST}) (?:{WEEKEND})|(?:{WEEKEND}) (?:{LAST})", said):
        return _period(today - timedelta(today.weekday() + 2), 2, "days")
    for phrase in SPANS_BACK:
        span = _find(phrase, said)
        if span and (span["count"] or _find(f"{LAST}|назад", span[0])):
            return _span_back(span, today)
    day = _find(DAY, said)
    if day:
        return _period(today - timedelta(_position(DAYS, day[0])), 1, "days")
    return None


def _span_back(span: re.Match[str], today: datetime) -> Period:
    """Read a match of one of SPANS_BACK."""
    unit = next(name for name, pattern in UNITS.items() if re.fullmatch(pattern, span["unit"]))
    count = span["count"] or "1"
    units_back = int(count) if count.isdecimal() else _position(NUMBERS, count) + 1
    days_into = {"days": 0, "weeks": today.weekday(), "months": today.day - 1, "years": today.timetuple().tm_yday - 1}
    start = today - timedelta(days_into[unit]) - _duration(units_back, unit)
    if span["count"] and _find(LAST, span[0]):  # "The last 3 days" reach up to today.
        return _period(start, units_back + 1, unit)
    return _period(start, 1, unit)


def _period(start: datetime, count: int, unit: str) -> Period:
    return Period(start, start + _duration(count, unit))


def _duration(count: int, unit: str) -> relativedelta:
    return relativedelta(**{unit: count})  # type: ignore[arg-type]


def _find(pattern: str, said: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{pattern})\b", said)


def _position(patterns: list[str], word: str) -> int:
    return next(position for position, pattern in enumerate(patterns) if re.fullmatch(pattern, word))
