"""The child process's functions for reading iCalendar files.

The parent imports this module in order to name them, so it loads icalendar only when one is called.
"""

import pickle
from typing import NamedTuple

from tools.calendar.rows import ParsedEvent
from tools.kit.decoding import WESTERN, CodePage, decode
from tools.kit.errors import ToolError
from tools.kit.language import N_

MOST_BYTES = 16 << 20
MOST_EVENTS = 25_000
READ_SECONDS = 60
DAMAGED = N_("That is not a whole iCalendar file. It may be damaged or cut short.")


class ParsedCalendar(NamedTuple):
    name: str
    events: list[ParsedEvent]


class ReadPiece(NamedTuple):
    name: str
    pickled_events: bytes  # The parent unpacks them only when it stores them.
    telling_line: str


def check_size(size: int, events: int) -> None:
    if size > MOST_BYTES or events > MOST_EVENTS:
        message = N_("That calendar is too large. The most is {size} MB and {count} events.")
        raise ToolError(message, size=MOST_BYTES >> 20, count=MOST_EVENTS)


def read_calendar(content: bytes, keep_alarms: bool = True, code_page: CodePage = WESTERN) -> ParsedCalendar:
    """Read a file. Its events come out naming only IANA zones, and with rules that expand quickly.

    One event that cannot be trusted refuses the whole file.
    """
    from .reading import calendar_name, parse_calendars, read_events

    calendars = parse_calendars(content, code_page)
    if not calendars:
        raise ToolError(DAMAGED)
    events = read_events(calendars, keep_alarms)
    return ParsedCalendar(calendar_name(calendars[0]), events)


def read_piece(content: bytes, keep_alarms: bool, code_page: CodePage) -> ReadPiece:
    """Read a small file or a piece of a large one, which an editor may have saved in its user's code page."""
    from .reading import unfolded

    name, events = read_calendar(content, keep_alarms, code_page)
    return ReadPiece(name, pickle.dumps(events), decode(unfolded(content), code_page).telling_line)
