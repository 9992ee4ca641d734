"""Signs that what was taken for the task still says something about the time."""

import re
from calendar import month_name
from difflib import get_close_matches

from babel.core import get_global

from .patterns import MONTH, TOMORROW, UNIT, WORD, Piece

PERIOD = r"(?:day|week|wk|weekend|month|year|hour|hr|minute|min|fortnight)"
DAYPART = r"(?:morning|afternoon|evening|night)"
FEAST = r"(?:christmas|xmas|easter|halloween|thanksgiving|sunrise|sunset|dawn|dusk|eve)"
TIME_WORDS = [
    rf"(?!birthday|holiday)\w+days?|{TOMORROW}|tom+or\w*|tm\w*r\w*|tdy|2day|tonight|tonite|noon|midnight|o.?clock|[ap]\.m|pm",
    r"tues?|weds?|thur?s?|fri|mon|(?:on|next|this|last|coming) (?:sat|sun)|sat",
    r"every\w*(?<!one)(?<!body)(?<!thing)|each|until|till?|unless|except|twice|repeat\w*|recurring|ago|later|asap|eod",
    rf"(?<!the )(?<!my )(?:{PERIOD}s?|(?:hour|dai|night|week|fortnight|month|quarter|year|annual|biweek)ly)",
    rf"(?:in|of|on|at|for|over|during) the (?:{PERIOD}|{DAYPART})|{PERIOD} (?:before|after)|{DAYPART}s|half|quarter to",
    rf"(?:at|this|next|last|that|{FEAST}) {DAYPART}|(?:on|at|after|before|by)(?: \S+)? (?:{FEAST}|birthday)",
    rf"(?:in|on|of|next|this|last|by|from|mid|early|late)[ -](?:{MONTH})|(?:{MONTH})\.? ?\d+|\d+ ?(?:{MONTH})",
    rf"(?:at|in|on|by|from|before|after|around|past|between) (?:\d+|(?!an?\b)(?:{WORD}))|(?:{WORD}) (?:am|secs?|times)",
    rf"\d+ ?(?:{UNIT}|[ap]m?|st|nd|rd|th|times|x)|\d+h\d+|(?<![$€£\d])\d+[:./-]\d+\w*|(?:19|20)\d\d",
    r"utc\S*|gmt\S*|[ecmp][sd]t|[cew]es?t|[bij]st|ae[sd]t|msk|pacific|eastern|\w+ time|time ?zone",
    # The words for days in other languages, beside which a time in figures is only half of the time.
    r"heute|(?:über)?morgen\w*|\w+tags?|mittwoch|uhr|jede[nr]?|täglich|abends?|um|vandaag|\w+dag|elke",
    r"hoy|ma[ñn]ana|lunes|martes|mi[eé]rcoles|jueves|viernes|s[aá]bb?a[dt]o|domingo|cada|todos|tarde|noche|a las?",
    r"demain|aujourd\S+|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|chaque|tous|soir|matin|jutro|besok|yar[ıi]n",
    r"oggi|domani|stasera|ogni|alle|(?:lune|marte|mercole|giove|vener)d[iì]|domenica|hoje|amanh[aã]|\w+-feira",
    r"(?:после)?завтра|сегодня|кажд\w+|понедельник|вторник|среду|четверг|пятницу|субботу|воскресенье|утра|вечера",
]
TIME_LIKE = rf"\b(?:{'|'.join(TIME_WORDS)})\b|@ ?\d"
# These look like times and are none: "a 30 minute walk", "half a tablet", "2.5 mg", "555-1234", "the bus time".
HARMLESS = (
    r"\b(?:an? \d+[ -](?:min|minute|hour)(?= \w)|half an?(?! hour| day| week| month| year)|\d+\.\d+ ?(?:mg|ml|kg|km)"
)
HARMLESS += r"|\d{3}-[\d-]{4,}|(?:screen|bed|nap|bath|story|tea|lunch|dinner) time|day care|sat nav|fever|never)\b"
LONG_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SOME_DAY = rf"(?:{'|'.join(LONG_DAYS)}|today|tomorrow|(?:the|this|next) (?:week|weekend|month))"
# Once the day is settled, these say what the task is about: "Friday's slides", "a table for Saturday".
ABOUT_A_DAY = rf"\b(?:{SOME_DAY}['’]s|(?:for|about|plan) {SOME_DAY}|(?:date|film|movie|game|quiz|good) night)\b"
# Between "the" and a noun, a time only says which one: "the 7:45 train", "the Friday slides", "the 2nd pill".
WHICH_ONE = rf"(?<!\bon )\bthe (?:{'|'.join(LONG_DAYS)}|\d[\d:.]*(?:[ap]m|st|nd|rd|th)?) (?=[a-z]{{3}})"
OFTEN_MISTYPED = [*LONG_DAYS, "today", "tonight", "tomorrow", "weekday", "weekend", "every"]
LONG_MONTHS = [name.lower() for name in month_name[1:]]
LINKS = "and|or|but|not|only|of|for|by|from|before|after|between|past|since|within|through|at|this|next|last|starting"
CONTINENTS = ("Africa", "America", "Asia", "Australia", "Europe")
EVENING = re.compile(r"dinner|supper|\bbed|sleep|evening|night|party|\bpub\b|drinks|movie|cinema|concert", re.I)


def holds_time(task: str, pieces: list[Piece]) -> bool:
    """`pieces` are what was read as the time."""
    time = " ".join(piece.text for piece in pieces)
    # A time in figures alone says nothing of the language, whose own words for days may be in the task.
    if not re.search(r"[a-z]{2}", time, re.I) and not all(letter.isascii() for letter in task if letter.isalpha()):
        return True
    task = " ".join(word.lower() for word in task.split() if "://" not in word and word != "HR")
    task = re.sub(rf"{WHICH_ONE}(?!(?:{LINKS}|{MONTH}|{DAYPART}|{PERIOD}|{FEAST}|{TOMORROW})s?\b)", "the ", task)
    task = re.sub(HARMLESS, "…", task)
    if any(piece.slot in ("span", "date", "weekday") for piece in pieces):
        task = re.sub(ABOUT_A_DAY, "…", task)
    by_numbers = [word for pair in re.findall(r"\d (?=([a-z]+))|([a-z]+) (?=\d)", task) for word in pair]
    return bool(
        re.search(TIME_LIKE, task)
        or any(get_close_matches(word, OFTEN_MISTYPED, 1, 0.8) for word in re.findall(r"\b[a-z]{5,12}\b", task))
        or any(get_close_matches(word, LONG_MONTHS, 1, 0.75) for word in by_numbers)
    )


def leans_back(task: str) -> bool:
    """Whether the task's first word may go on with the time before it."""
    words = rf"{LINKS}|{MONTH}|in|on|[ap] m|am|ish|sharp|if|when|then|again|early|earlier|late|sec(ond)?s?"
    words += r"|(?!VAT|MOT)(?-i:[A-Z]{1,3}T)"
    zones = (zone for zone in get_global("zone_territories") if zone.startswith(CONTINENTS))
    cities = tuple(f"{zone.rpartition('/')[2].replace('_', ' ').lower()} " for zone in zones)
    leaning = rf"\(|(to )?[-+/&]*(\d|(?!an?\b)({WORD})\b)|({words})(?![\w'’-])|\w+/\w+"
    return bool(re.match(leaning, task, re.I)) or task.lower().replace(",", " ").startswith(cities)


def leans_forward(task: str, following: str) -> bool:
    """Whether the task's last word and the time's first piece may belong together."""
    words = rf"{LINKS}|{FEAST}|the|an?|my|to|about|than|is|are|was|due|other|good|black|cyber|first|second|third"
    words += r"|nxt|(?:up)?coming|following|previous|alternate|alternating|most|some(?:time)?|roughly|w/c"
    words += r"|first thing|feb"
    if not re.match(rf"(at|in|on|every|each|today|tonight|{TOMORROW})\b|@", following, re.I):
        words += rf"|{WORD}|\S*\d|in|on|o|om|kl\.?|klo|as|ore"
    return bool(re.search(rf"(?<!\S)({words})$", task, re.I)) or following.lower() == "sun"
