"""The pieces that a time is written in, and finding them in a text.

Each piece fills one slot of a phrase, and its named groups say what it holds:

    length                  a span, such as "2 hours and 5 minutes"
    hour, minute, meridiem  a time of day; the meridiem is "a" or "p"
    fraction, named         "quarter past"; "noon" or "midnight"
    part                    a part of the day, such as "evening"
    near                    a day such as "tomorrow", the "this" of "this evening", or the "to" of "tonight"
    year, month, day        a date
    either                  a date such as 25/12, whose day or month may come first
    days, which             days of the week; "this", "next" or "next week"
    interval, unit, place   of a repeat: "every 2 weeks"; the "last" of "last Friday of every month"

Three groups are empty, and only mark a form: `needs_day` is a time only beside a day, `exact` is a date beside
which people write a 24-hour time, and `daily` repeats every day.
"""

import re
from functools import cache
from typing import NamedTuple, TypeAlias

Said: TypeAlias = dict[str, str]  # The text of each named group and of each slot, in small letters.

ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
NUMBERS = {word: number for number, word in enumerate(ONES, 1)} | {"a": 1, "an": 1, "other": 2, "fifteen": 15} | TENS
ONE_TO_NINE = "|".join(ONES[:9])
SIMPLE_NUMBER_WORD = "|".join(word for word in NUMBERS if word != "other")
NUMBER_WORD = rf"(?:twenty|thirty|forty|fifty)[ -](?:{ONE_TO_NINE})|{SIMPLE_NUMBER_WORD}"
UNIT = r"s(?:ec(?:ond)?s?)?|months?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?|y(?:ea)?rs?"
TERM = rf"(\d{{1,6}}(?:[.,]\d\d?)? ?|(?:{NUMBER_WORD}) )(and a half )?({UNIT})(?![a-z])( and a half)?"
HALF_HOUR = r"(?<!and )(?<!and a )(?:a )?half(?: an)?[ -]hour"
QUARTER_HOUR = r"(?:a )?quarter(?: of)?(?: an)? hour"
THREE_QUARTERS = r"(?:three|3)[ -]quarters of an hour"
SPAN = rf"{THREE_QUARTERS}|{HALF_HOUR}|{QUARTER_HOUR}|\d\d?h[0-5]\d|{TERM}(?:(?:,? and |,? )?{TERM}){{0,3}}"
WEEKDAY = r"(?:mon|tues?|wed(?:nes|ens|s)?|thur?s?|fri|sat(?:ur)?|sun)(?:day)?"
WEEKDAYS = rf"{WEEKDAY}s?(?:(?:,? and | ?[,&/+] ?| ){WEEKDAY}s?){{0,6}}"
WORKDAYS = r"week ?day|work(?:ing)? ?day|mon(?:day)?(?: ?[-–] ?| to | through )fri(?:day)?"
MONTH = (
    r"jan(?:uary)?|feb(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?"
)
TOMORROW = r"tomm?orr?ow|tmrw?|tmw|tomo|2morr?ow?"
PART = r"(?P<part>morning|afternoon|evening|night)"
THEN_PART = rf"(?: {PART}s?)?"
AT = r"(?:at (?:about |around |approx\w*\.? |exactly )?|around |@ ?)"
ON = r"(?:on )?"
EVERY = r"(?:every|each) "
HOUR = rf"(?P<hour>\d\d?|{'|'.join(ONES)})"
MERIDIEM = r" ?(?P<meridiem>[ap])\.?m"
ORDINAL = r"(?:st|nd|rd|th)"
YEAR = r"(?:,? (?P<year>20\d\d))?"
PLACE = r"(?P<place>first|second|third|fourth|last|1st|2nd|3rd|4th)"

PIECES = {
    "span": [
        rf"(?:in|after) (?:about )?(?P<length>{SPAN})(?: from now|['’]?s? time)?",
        rf"(?P<length>{SPAN}) from (?:now|today)",
        # With no "in", only at the start, and not "5 minute break" or the clock time "9h30".
        rf"^(?!an? |\S+ (?:second|minute|hour|day|week|month|year)\b|(?:[5-9]|1\d|2[0-3])h)\+?(?P<length>{SPAN})",
    ],
    "clock": [
        rf"{AT}?{HOUR}(?:[:.]?(?P<minute>\d\d))?{MERIDIEM}",
        rf"{AT}?(?P<hour>\d\d?):(?P<minute>\d\d)(?::00)?",
        rf"{AT}(?P<hour>[01]?\d|2[0-3])[.h](?P<minute>[0-5]\d)",
        # With no day beside them these may be prices, and 10.05 may be a date even so.
        r"(?P<hour>[01]?\d|2[0-3])[.h](?P<minute>00|1[3-9]|[2-5]\d)(?P<needs_day>)",
        rf"(?:{AT}|(?=0))(?P<hour>[01]\d|2[0-3])(?P<minute>[0-5]\d)(?P<needs_day>)",
        rf"{AT}{HOUR} (?P<minute>[0-5]\d){MERIDIEM}",
        rf"{AT}{HOUR} (?P<minute>fifteen|thirty|forty[ -]five)(?:{MERIDIEM})?",
        rf"{AT}(?P<hour>1[3-9]|2[0-3])h",
        rf"{AT}{HOUR}",
        rf"{AT}?{HOUR} o['’ ]?clock(?:{MERIDIEM})?",
        rf"{AT}?(?:a )?(?P<fraction>(?:half|quarter|{NUMBER_WORD}|[12]?\d) past|quarter to) {HOUR}(?:{MERIDIEM})?",
        rf"{AT}?(?:12 )?(?P<named>noon|midday|midnight)",
    ],
    "daypart": [rf"(?:in the|at) {PART}"],
    "date": [
        rf"(?P<near>today|yesterday|{TOMORROW}|(?:the )?day after (?:{TOMORROW})){THEN_PART}",
        rf"(?P<near>this) {PART}",
        r"(?P<near>to)(?P<part>night|nite)",
        rf"{ON}(?:the )?(?P<day>\d\d?){ORDINAL}? ?(?:of )?(?P<month>{MONTH}){YEAR}",
        rf"{ON}(?P<month>{MONTH})\.? ?(?:the )?(?P<day>\d\d?){ORDINAL}?{YEAR}",
        rf"(?:on the|on|the) (?P<day>\d\d?){ORDINAL}",
        rf"{ON}(?P<year>20\d\d)[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?P<exact>)",
        rf"{ON}(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>20\d\d)?(?P<exact>)",
        rf"{ON}(?P<either>\d\d?/\d\d?)(?:/(?P<year>20\d\d))?",
    ],
    "weekday": [
        rf"{ON}(?:(?P<which>this|next|next week),? (?:on |coming )?)?(?P<days>{WEEKDAY}){THEN_PART}",
        rf"{ON}(?P<days>{WEEKDAY}) (?P<which>next week)",
    ],
    "repeat": [
        rf"{EVERY}(?:(?P<interval>\d{{1,4}}|other|{NUMBER_WORD}) ?)?(?P<unit>{UNIT})",
        rf"{EVERY}(?P<interval>half)(?: an)?[ -](?P<unit>hour)",
        rf"{EVERY}(?P<daily>){PART}",
        r"(?P<daily>everyday|daily)|(?P<unit>hour|week|month|year)ly",
        rf"{EVERY}(?:(?P<interval>other) )?(?P<days>{WORKDAYS}|weekend|{WEEKDAYS}){THEN_PART}",
        rf"{ON}(?P<days>(?:{WORKDAYS}|weekend)s|mon(?:day)?-fri(?:day)?|(?={WEEKDAY}(?<=day)s){WEEKDAYS})",
        rf"{ON}(?:the )?(?P<day>\d\d?){ORDINAL} of {EVERY}(?P<unit>month)",
        rf"{EVERY}(?P<month>{MONTH}) (?P<day>\d\d?){ORDINAL}?",
        rf"{EVERY}(?P<day>\d\d?){ORDINAL}? (?:of )?(?P<month>{MONTH})",
        rf"{EVERY}(?P<day>\d\d?){ORDINAL} of the (?P<unit>month)",
        rf"{ON}(?:the )?{PLACE} (?:(?P<days>{WEEKDAY}) |day )?of {EVERY}(?P<unit>month)",
        rf"{EVERY}{PLACE} (?:(?P<days>{WEEKDAY}) |day )?of (?:the |{EVERY})(?P<unit>month)",
        rf"{EVERY}(?P<unit>month) on the {PLACE}(?: (?P<days>{WEEKDAY})| day)?",
    ],
}
END = r"(?=$|[\s,;!?–—]|[.:](?!\S))"
GAP = re.compile(r"(?:[\s,;!?–—]|[.:-](?!\S))*")
# Just before the task these may belong to it: "at 4pm weekly report", "at 4pm sun cream".
TIME_OR_TASK = re.compile(r"\w+ly|sun|sat|wed|mon", re.I)


class Piece(NamedTuple):
    slot: str  # A key of PIECES.
    text: str
    said: Said

    @property
    def may_begin_task(self) -> bool:
        return bool(TIME_OR_TASK.fullmatch(self.text))


def scan(text: str, position: int) -> tuple[list[Piece], int]:
    """Find the pieces that follow one another from here, each as long as it can be, and where they end."""
    pieces = []
    while piece := _longest_piece(text, position):
        pieces.append(piece)
        position += len(piece.text)
        gap = GAP.match(text, position)
        if gap:
            position = gap.end()
    return pieces, position


def _longest_piece(text: str, position: int) -> Piece | None:
    found = []
    for slot, pattern in _compiled_pieces():
        match = pattern.match(text, position)
        if match:
            found.append((slot, match))
    if not found:
        return None
    slot, longest = max(found, key=lambda slot_and_match: slot_and_match[1].end())
    said = {name: value.lower() for name, value in longest.groupdict().items() if value is not None}
    said[slot] = longest[0].lower()
    return Piece(slot, longest[0], said)


@cache
def _compiled_pieces() -> list[tuple[str, re.Pattern[str]]]:
    compiled = []
    for slot, forms in PIECES.items():
        compiled += [(slot, re.compile(f"(?:{form}){END}", re.I | re.A)) for form in forms]
    return compiled
