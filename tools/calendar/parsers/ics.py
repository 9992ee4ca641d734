"""The child process's functions for reading iCalendar files.

The parent imports this module in order to name them, so it loads icalendar only when one is called.
"""

from typing import NamedTuple

from tools.calendar.rows import ParsedEvent
from tools.kit.decoding import WESTERN, CodePage, decode
from tools.kit.errors import ToolError
from tools.kit.language import N_

MOST_BYTES = 16 << 20
MOST_EVENTS = 25_000
READ_SECONDS = 60


class ParsedCalendar(NamedTuple):
    name: str
    events: list[ParsedEvent]


class UploadedCalendar(NamedTuple):
    events: list[ParsedEvent]
    telling_line: str  # If the file is not Unicode, a line that shows whether its letters came out right.


def read_calendar(content: bytes, keep_alarms: bool = True, code_page: CodePage = WESTERN) -> ParsedCalendar:
    """Read a file. Its events come out naming only IANA zones, and with rules that expand quickly.

    One event that cannot be trusted refuses the whole file.
    """
    from .reading import calendar_name, parse_calendars, read_events

    if len(content) > MOST_BYTES or content.upper().count(b"\nBEGIN:VEVENT") > MOST_EVENTS:
        message = N_("That calendar is too large. The most is {size} MB and {count} events.")
        raise ToolError(message, size=MOST_BYTES >> 20, count=MOST_EVENTS)
    calendars = parse_calendars(content, code_page)
    if not calendars:
        raise ToolError(N_("That is not a whole iCalendar file. It may be damaged or cut short."))
    events = read_events(calendars, keep_alarms)
    return ParsedCalendar(calendar_name(calendars[0]), events)


def read_upload(content: bytes, code_page: CodePage) -> UploadedCalendar:
    """Read a file that a user sent, which an editor may have saved in their code page."""
    from .reading import unfolded

    events = read_calendar(content, code_page=code_page).events
    return UploadedCalendar(events, decode(unfolded(content), code_page).telling_line)
