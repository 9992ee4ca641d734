"""Reading a WhatsApp chat that was exported as text, on Android or an iPhone."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, pairwise

from .exports import DIRECTION_MARKS, SPEAKER, WHATSAPP_LINE
from .notes import AmbiguousDate, BadImport, RawRow

NO_MARKS = str.maketrans("", "", DIRECTION_MARKS)
LINE_END = re.compile(r"\r\n?")
APPS_OWN = "\u200e"  # On an iPhone it begins whatever the app wrote, such as "image omitted".
# What Android writes in place of a picture, in any language, and of a message that is gone.
PLACEHOLDER = re.compile(r"<[^<>\n]{1,40}>|null|This message was deleted|You deleted this message")
ATTACHED = re.compile(r"^\S+\.\w{3,4} \([^()\n]+\)$", re.M)
EDITED = re.compile(rf"[ {APPS_OWN}]+<This message was edited>$")


def whatsapp_rows(text: str, day_first: bool | None) -> Iterator[RawRow]:
    return rows_on_days(text, days_in([text], day_first))


def days_in(pieces: Iterable[str], day_first: bool | None) -> dict[str, date]:
    """The day that each date of a chat stands for."""
    written_dates = dict.fromkeys(line["date"] for piece in pieces for line in WHATSAPP_LINE.finditer(piece))
    return _read_dates(list(written_dates), day_first)


def rows_on_days(text: str, days: dict[str, date]) -> Iterator[RawRow]:
    """A row for each message. Its time is that of the phone's clock, and has no zone."""
    for line, following in pairwise(chain(WHATSAPP_LINE.finditer(text), [None])):
        assert line
        body = LINE_END.sub("\n", text[line.end() : following.start() if following else None])
        speaker = SPEAKER.match(body)
        if not speaker:  # A notice, such as that someone has joined.
            continue
        words = _words(body[speaker.end() :])
        name = " ".join(speaker[1].translate(NO_MARKS).removeprefix("~").split())
        at = f"{days[line['date']]}T{_clock(line)}"
        yield RawRow(f"the message of {at}", {"text": words, "speaker": name, "at": at, "outside": True})


def _words(written: str) -> str:
    if written.startswith(APPS_OWN) or PLACEHOLDER.fullmatch(written.strip()):
        return ""
    return ATTACHED.sub("", EDITED.sub("", written.strip()).translate(NO_MARKS)).strip()


def _clock(line: re.Match[str]) -> str:
    hour = int(line["hour"])
    if line["half"]:
        hour = hour % 12 + (12 if line["half"][0] in "pPnN" else 0)
    return f"{hour:02}:{line['minute']}:{line['second'] or '00'}"


def _read_dates(written: list[str], day_first: bool | None) -> dict[str, date]:
    """Read all dates in the one order that fits: each must exist, and a chat runs forward."""
    by_order = {order: [_read_date(text, day_first=order) for text in written] for order in (True, False)}
    fitting = {order: list(filter(None, days)) for order, days in by_order.items() if all(days)}
    if not fitting:
        raise BadImport("its dates fit neither with the day first nor with the month first")
    if len(fitting) > 1 and fitting[True] != fitting[False]:
        if day_first is None:
            day_first = _likelier_order(written, fitting)
        fitting = {day_first: fitting[day_first]}
    return dict(zip(written, next(iter(fitting.values())), strict=True))


def _likelier_order(written: list[str], by_order: dict[bool, list[date]]) -> bool:
    """Whether the day comes first. Raises AmbiguousDate if nothing says."""
    if "." in written[0]:  # Next to nobody writes the month first with dots.
        return True
    forward = [order for order, days in by_order.items() if days == sorted(days)]
    if len(forward) == 1:
        return forward[0]
    differing = (text for text, one, other in zip(written, *by_order.values(), strict=True) if one != other)
    raise AmbiguousDate(next(differing))


def _read_date(text: str, *, day_first: bool) -> date | None:
    first, second, third = map(int, re.findall(r"\d+", text))
    if first > 31:
        year, month, day = first, second, third
    elif day_first:
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    try:
        return date(year + 2000 if year < 100 else year, month, day)
    except ValueError:
        return None
