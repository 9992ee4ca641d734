"""Finding the phrases of time that stand anywhere in a message."""

import re
from typing import NamedTuple

from .amounts import read_span
from .doubt import Doubt
from .patterns import SPAN, Piece, scan
from .periods import RUN_OF_DAYS

LONGEST_MESSAGE = 600
CLOCK = r"\d\d?(?::\d\d)?(?: ?[ap]m)?"
RANGE = re.compile(rf"\b(?:from|between) ({CLOCK}) ?(?:to|until|till|and|-|–) ?({CLOCK})\b", re.I)
BARE_TARGET = re.compile(r"\b(to|for) (?=\d\d?(?:$|[.,!?](?!\d)| (?:tomorrow|today|tonight|on|in the)\b))", re.I)
LENGTH = re.compile(rf"\b(?<!in )(?<!every )(?:{SPAN})\b", re.I)


class FoundTimes(NamedTuple):
    phrases: list[list[Piece]]  # Each is a run of pieces that stand together.
    until: str  # The end of a range such as "from 10 to 11".
    minutes: float | None  # A length such as "for half an hour".
    rest: str  # The message with a mark in place of each of those.


def find_times(message: str, *, moves: bool = False) -> FoundTimes:
    """Find what a message says of time. If it `moves` something, the 9 of "to 9" is a time too."""
    text = re.sub(r"(?<=\w)['’]s\b(?! time)", "", " ".join(message[:LONGEST_MESSAGE].split()))
    text = re.sub(r"(?<=\d)-(?=minute|hour|second)", " ", text)
    span = RANGE.search(text)
    if span:
        text = text.replace(span[0], f"at {_with_half_of_day(span[1], span[2])}")
    if moves:
        text = BARE_TARGET.sub(r"\1 at ", text)
    phrases = []
    rest = ""
    position = 0
    for word in re.finditer(r"\S+", text):
        if word.start() < position:
            continue
        pieces, end = _phrase_at(text, word.start())
        if pieces:
            phrases.append(pieces)
            rest += f"{text[position : word.start()]}{'REPEAT' if _repeats(pieces) else 'TIME'} "
            position = end
    rest += text[position:]
    return FoundTimes(phrases, span[2] if span else "", _minutes_in(rest), LENGTH.sub("LENGTH", rest))


def _phrase_at(text: str, start: int) -> tuple[list[Piece], int]:
    pieces, end = scan(text, start)
    run = RUN_OF_DAYS.match(text, start)
    if run and run.end() > end:
        return [Piece("date", run[0], {"date": run[0]})], run.end()
    is_bare_length = start == 0 and len(pieces) == 1 and pieces[0].slot == "span" and text[0].isdigit()
    if is_bare_length or (len(pieces) == 1 and pieces[0].may_begin_task):
        return [], start
    return pieces, end


def _repeats(pieces: list[Piece]) -> bool:
    return any(piece.slot == "repeat" for piece in pieces)


def _with_half_of_day(start: str, end: str) -> str:
    """The start of "from 3 to 5pm", which takes the end's half of the day unless that would put it later."""
    half = re.search("[ap]m", end, re.I)
    if not half or re.search("[ap]m", start, re.I):
        return start
    first, last = (int(re.findall(r"\d+", edge)[0]) for edge in (start, end))
    return start + half[0] if first <= 12 and first % 12 <= last % 12 else start


def _minutes_in(text: str) -> float | None:
    length = LENGTH.search(text)
    try:
        seconds = read_span(length[0].lower()).elapsed.total_seconds() if length else 0
    except Doubt:
        return None
    return seconds / 60 or None
