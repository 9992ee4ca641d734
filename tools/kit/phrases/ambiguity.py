"""Signs that what was taken for the task still says something about the time."""

import re
from calendar import month_name
from difflib import get_close_matches
from functools import cache

from babel.core import get_global

from .patterns import MONTH, NUMBER_WORD, TOMORROW, UNIT, Piece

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
    rf"(?:at|in|on|by|from|before|after|around|past|between) (?:\d+|(?!an?\b)(?:{NUMBER_WORD}))",
    rf"(?:{NUMBER_WORD}) (?:am|secs?|times)",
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
    r"|\d{3}-[\d-]{4,}|(?:screen|bed|nap|bath|story|tea|lunch|dinner) time|day care|sat nav|fever|never)\b"
)
LONG_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SOME_DAY = rf"(?:{'|'.join(LONG_DAYS)}|today|tomorrow|(?:the|this|next) (?:week|weekend|month))"
# Once the day is settled, these say what the task is about: "Friday's slides", "a table for Saturday".
ABOUT_A_DAY = rf"\b(?:{SOME_DAY}['’]s|(?:for|about|plan) {SOME_DAY}|(?:date|film|movie|game|quiz|good) night)\b"
# Between "the" and a noun, a time only says which one: "the 7:45 train", "the Friday slides", "the 2nd pill".
WHICH_ONE = rf"(?<!\bon )\bthe (?:{'|'.join(LONG_DAYS)}|\d[\d:.]*(?:[ap]m|st|nd|rd|th)?) (?=[a-z]{{3}})"
OFTEN_MISTYPED = [*LONG_DAYS, "today", "tonight", "tomorrow", "weekday", "weekend", "every"]
LONG_MONTHS = [name.lower() for name in month_name[1:]]
# Words that may join more words to a time.
LINKS = "and|or|but|not|only|of|for|by|from|before|after|between|past|since|within|through|at|this|next|last|starting"
CONTINENTS = ("Africa", "America", "Asia", "Australia", "Europe")
EVENING_TASK = re.compile(r"dinner|supper|\bbed|sleep|evening|night|party|\bpub\b|drinks|movie|cinema|concert", re.I)
WHICH_ONE_OF_A_THING = rf"{WHICH_ONE}(?!(?:{LINKS}|{MONTH}|{DAYPART}|{PERIOD}|{FEAST}|{TOMORROW})s?\b)"
# How a task may begin that is really more of the time: a bracket, a number, one of these words, or Europe/Paris.
WORDS_AFTER_A_TIME = (
    rf"{LINKS}|{MONTH}|in|on|[ap] m|am|ish|sharp|if|when|then|again|early|earlier|late|sec(ond)?s?"
    r"|(?!VAT|MOT)(?-i:[A-Z]{1,3}T)"
)
MORE_OF_A_TIME = rf"\(|(to )?[-+/&]*(\d|(?!an?\b)({NUMBER_WORD})\b)|({WORDS_AFTER_A_TIME})(?![\w'’-])|\w+/\w+"
# How a task may end that is really the start of the time. The second kind cannot come before a CLEAR_START.
WORDS_BEFORE_ANY_TIME = (
    rf"{LINKS}|{FEAST}|the|an?|my|to|about|than|is|are|was|due|other|good|black|cyber|first|second|third"
    r"|nxt|(?:up)?coming|following|previous|alternate|alternating|most|some(?:time)?|roughly|w/c"
    r"|first thing|feb"
)
WORDS_BEFORE_A_BARE_TIME = rf"{NUMBER_WORD}|\S*\d|in|on|o|om|kl\.?|klo|as|ore"
CLEAR_START = rf"(at|in|on|every|each|today|tonight|{TOMORROW})\b|@"


def mentions_time(task: str, pieces: list[Piece]) -> bool:
    """Whether the task may say something about the time. `pieces` are what was read as the time."""
    time = " ".join(piece.text for piece in pieces)
    time_has_words = re.search(r"[a-z]{2}", time, re.I)
    task_has_foreign_letters = any(letter.isalpha() and not letter.isascii() for letter in task)
    # A time in figures alone says nothing of the language, whose own words for days may be in the task.
    if task_has_foreign_letters and not time_has_words:
        return True
    task = _without_harmless_words(task, pieces)
    return bool(re.search(TIME_LIKE, task)) or _has_mistyped_day(task) or _has_mistyped_month(task)


def may_continue_time(task: str) -> bool:
    """Whether the task's first word may go on with the time before it."""
    if re.match(MORE_OF_A_TIME, task, re.I):
        return True
    return task.lower().replace(",", " ").startswith(_cities_of_zones())


def may_begin_time(task: str, first_piece: str) -> bool:
    """Whether the task's last word and the first piece of the time after it may belong together."""
    if first_piece.lower() == "sun":
        return True
    words = WORDS_BEFORE_ANY_TIME
    if not re.match(CLEAR_START, first_piece, re.I):
        words += f"|{WORDS_BEFORE_A_BARE_TIME}"
    return bool(re.search(rf"(?<!\S)({words})$", task, re.I))


def _without_harmless_words(task: str, pieces: list[Piece]) -> str:
    """The task in small letters, without links and whatever else only looks like a time."""
    task = " ".join(word.lower() for word in task.split() if "://" not in word and word != "HR")
    task = re.sub(WHICH_ONE_OF_A_THING, "the ", task)
    task = re.sub(HARMLESS, "…", task)
    if any(piece.slot in ("span", "date", "weekday") for piece in pieces):
        task = re.sub(ABOUT_A_DAY, "…", task)
    return task


def _has_mistyped_day(task: str) -> bool:
    words = re.findall(r"\b[a-z]{5,12}\b", task)
    return any(get_close_matches(word, OFTEN_MISTYPED, n=1, cutoff=0.8) for word in words)


def _has_mistyped_month(task: str) -> bool:
    """Whether a word beside a number is close to the name of a month."""
    for word_after, word_before in re.findall(r"\d (?=([a-z]+))|([a-z]+) (?=\d)", task):
        if get_close_matches(word_after or word_before, LONG_MONTHS, n=1, cutoff=0.75):
            return True
    return False


@cache
def _cities_of_zones() -> tuple[str, ...]:
    """The cities that zones are named after, in small letters and each with a space after it."""
    zones = [zone for zone in get_global("zone_territories") if zone.startswith(CONTINENTS)]
    cities = [zone.rpartition("/")[2] for zone in zones]
    return tuple(city.replace("_", " ").lower() + " " for city in cities)
