"""The pieces that a time is written in. The named groups say what each piece holds."""

import re
from functools import cache
from typing import NamedTuple

ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
NUMBERS = {word: number for number, word in enumerate(ONES, 1)} | {"a": 1, "an": 1, "other": 2, "fifteen": 15}
NUMBERS |= {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
WORD = rf"(?:twenty|thirty|forty|fifty)[ -](?:{'|'.join(ONES[:9])})|{'|'.join(n for n in NUMBERS if n != 'other')}"
UNIT = r"s(?:ec(?:ond)?s?)?|months?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?|y(?:ea)?rs?"
TERM = rf"(\d{{1,6}}(?:[.,]\d\d?)? ?|(?:{WORD}) )(and a half )?({UNIT})(?![a-z])( and a half)?"
HALF_HOUR, QUARTER_HOUR = r"(?<!and )(?<!and a )(?:a )?half(?: an)?[ -]hour", r"(?:a )?quarter(?: of)?(?: an)? hour"
THREE_QUARTERS = r"(?:three|3)[ -]quarters of an hour"
SPAN = rf"{THREE_QUARTERS}|{HALF_HOUR}|{QUARTER_HOUR}|\d\d?h[0-5]\d|{TERM}(?:(?:,? and |,? )?{TERM}){{0,3}}"
WEEKDAY = r"(?:mon|tues?|wed(?:nes|ens|s)?|thur?s?|fri|sat(?:ur)?|sun)(?:day)?"
WEEKDAYS = rf"{WEEKDAY}s?(?:(?:,? and | ?[,&/+] ?| ){WEEKDAY}s?){{0,6}}"
WORKDAYS = r"week ?day|work(?:ing)? ?day|mon(?:day)?(?: ?[-–] ?| to | through )fri(?:day)?"
MONTH = r"jan(?:uary)?|feb(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
MONTH += r"|(?:nov|dec)(?:ember)?"
TOMORROW = r"tomm?orr?ow|tmrw?|tmw|tomo|2morr?ow?"
PART = r"(?P<part>morning|afternoon|evening|night)"
THEN_PART = rf"(?: {PART}s?)?"
AT, ON, EVERY = r"(?:at (?:about |around |approx\w*\.? |exactly )?|around |@ ?)", r"(?:on )?", r"(?:every|each) "
HOUR, MERIDIEM = rf"(?P<hour>\d\d?|{'|'.join(ONES)})", r" ?(?P<meridiem>[ap])\.?m"
ORDINAL, YEAR = r"(?:st|nd|rd|th)", r"(?:,? (?P<year>20\d\d))?"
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
        rf"{AT}?(?:a )?(?P<fraction>(?:half|quarter|{WORD}|[12]?\d) past|quarter to) {HOUR}(?:{MERIDIEM})?",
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
        rf"{EVERY}(?:(?P<interval>\d{{1,4}}|other|{WORD}) ?)?(?P<unit>{UNIT})",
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
WEAK = re.compile(r"\w+ly|sun|sat|wed|mon", re.I)


class Piece(NamedTuple):
    slot: str
    text: str
    said: dict[str, str]

    @property
    def weak(self) -> bool:
        return bool(WEAK.fullmatch(self.text))


def scan(text: str, position: int) -> tuple[list[Piece], int]:
    """The pieces that follow one another from here, each as long as it can be, and where they end."""
    pieces = []
    while found := [(slot, match) for slot, pattern in _patterns() if (match := pattern.match(text, position))]:
        slot, match = max(found, key=lambda each: each[1].end())
        said = {name: value.lower() for name, value in match.groupdict().items() if value is not None}
        pieces.append(Piece(slot, match[0], said | {slot: match[0].lower()}))
        position = gap.end() if (gap := GAP.match(text, match.end())) else match.end()
    return pieces, position


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(slot, re.compile(f"(?:{each}){END}", re.I | re.A)) for slot, forms in PIECES.items() for each in forms]
