"""The days that a question names, such as "last Tuesday" or "in March", in the five languages of the interface."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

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
MONTHS, WEEKDAYS, NUMBERS, DAYS = (names.split() for names in (MONTH_NAMES, WEEKDAY_NAMES, NUMBER_NAMES, DAY_NAMES))
MONTH, WEEKDAY, NUMBER, DAY, UNIT = ("|".join(names) for names in (MONTHS, WEEKDAYS, NUMBERS, DAYS, UNITS.values()))
WEEKEND = "weekend|wochenende|fin de semana|week end|выходны."
LAST = r"last|past|letzte.?|vergangene.?|pasad.|derni\w+|прошл\w+"
BEFORE_MONTH = f"in|of|during|early|late|mid|im|en|de|в|{LAST}"  # Alone, "may" or "march" is seldom the month.
ORDINAL, YEAR = r"\d\d?(?=(?:st|nd|rd|th|er)? |(?:st|nd|rd|th)?$)", r"(?:19|20)\d\d"
TIME_WORD = f"{DAY}|{WEEKDAY}|{UNIT}|{WEEKEND}|{YEAR}"


def named_period(said: str, now: datetime) -> tuple[datetime, datetime] | None:
    """Where it begins and ends, in the zone of `now`. `said` is lower-case words with a space between them."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    with suppress(ValueError, OverflowError):  # such as 31 February
        if found := _on_the_calendar(said, today) or _counted_back(said, today):
            start, unit, count = found
            return start, start + relativedelta(**{unit: count})  # type: ignore[arg-type]
    return None


def _on_the_calendar(said: str, today: datetime) -> tuple[datetime, str, int] | None:
    if match := _find(rf"({YEAR}) (\d\d) (\d\d)", said):
        return today.replace(int(match[1]), int(match[2]), int(match[3])), "days", 1
    date = rf"(?:(?P<lead>{BEFORE_MONTH}) |(?P<day>{ORDINAL})\w* (?:of |de )?)?(?P<month>{MONTH})"
    for match in re.finditer(rf"\b{date}(?: (?P<after>{ORDINAL})\w*)?(?: (?:de )?(?P<year>{YEAR}))?\b", said):
        if (day := match["day"] or match["after"]) or match["lead"] or match["year"]:
            month = _place(MONTHS, match["month"]) + 1
            year = int(match["year"] or today.year - ((month, int(day or 1)) > (today.month, today.day)))
            return today.replace(year, month, int(day or 1)), "days" if day else "months", 1
    if match := _find(f"(?:{BEFORE_MONTH}|jahr) ({YEAR})", said):
        return today.replace(int(match[1]), 1, 1), "years", 1
    return None


def _counted_back(said: str, today: datetime) -> tuple[datetime, str, int] | None:
    if match := _find(WEEKDAY, said):
        return today - timedelta((today.weekday() - _place(WEEKDAYS, match[0])) % 7 or 7), "days", 1
    if _find(f"(?:{LAST}) (?:{WEEKEND})|(?:{WEEKEND}) (?:{LAST})", said):
        return today - timedelta(today.weekday() + 2), "days", 2
    span = rf"(?:(?P<count>\d{{1,3}}|{NUMBER}) )?(?P<unit>{UNIT})"
    for phrase in (f"{span} (?:ago|назад|{LAST})", f"(?:vor|hace|il y a|{LAST}) {span}"):
        if (match := _find(phrase, said)) and (match["count"] or _find(f"{LAST}|назад", match[0])):
            unit, count = list(UNITS)[_place(list(UNITS.values()), match["unit"])], match["count"] or "1"
            back = int(count) if count.isdecimal() else _place(NUMBERS, count) + 1
            into = {"weeks": today.weekday(), "months": today.day - 1, "years": today.timetuple().tm_yday - 1}
            start = today - timedelta(into.get(unit, 0)) - relativedelta(**{unit: back})  # type: ignore[arg-type]
            return start, unit, back + 1 if match["count"] and _find(LAST, match[0]) else 1  # "the last 3 days"
    if match := _find(DAY, said):
        return today - timedelta(_place(DAYS, match[0])), "days", 1
    return None


def _find(pattern: str, said: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{pattern})\b", said)


def _place(patterns: list[str], word: str) -> int:
    return next(place for place, pattern in enumerate(patterns) if re.fullmatch(pattern, word))
