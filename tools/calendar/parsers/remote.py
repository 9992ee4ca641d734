"""The functions, for a child process or a thread, that turn a server's events into stored ones and back.

The parent imports this module in order to name them, so it loads icalendar only when one is called.
"""

import re
from collections.abc import Callable
from zoneinfo import available_timezones

from tools.calendar.rows import FeedEvent, Items, Outline, ParsedEvent, ServerEvent

from .ics import READ_SECONDS, read_calendar

__all__ = ["READ_SECONDS", "items_for", "read_items", "read_resources", "resource_for"]

NOTHING = ParsedEvent("", "", Outline([]), 0, 0, None, None)  # Stored for what is left out, so that it is read once.
LONGEST_TITLE = 60
ZONE_DEFINITION = re.compile(r"BEGIN:VTIMEZONE.*?END:VTIMEZONE\s*", re.DOTALL)


def read_resources(resources: list[ServerEvent]) -> list[FeedEvent]:
    """Read a CalDAV server's resources. Tasks are left out."""
    known_zones = available_timezones()

    def drop_if_known(definition: re.Match[str]) -> str:
        """Every resource repeats its zone's definition, which takes longer to parse than the event."""
        name = re.search(r"(?m)^TZID:(\S+)\s*$", definition[0])
        return "" if name and name[1] in known_zones else definition[0]

    def read(resource: ServerEvent) -> ParsedEvent | None:
        text = ZONE_DEFINITION.sub(drop_if_known, resource.ical)
        return next(iter(read_calendar(text.encode()).events), None)

    def title_of(resource: ServerEvent) -> str:
        summary = re.search(r"(?m)^SUMMARY[^:\n]*:(.*)", resource.ical)
        return summary[1] if summary else ""

    return [_read_alone(resource, read, title_of) for resource in resources]


def read_items(events: list[ServerEvent], zone: str) -> list[FeedEvent]:
    """Read Google's events. `zone` is their calendar's."""
    from .google_reading import read_event

    def title_of(event: ServerEvent) -> str:
        return str(next((item["summary"] for item in event.items or [] if item.get("summary")), ""))

    return [_read_alone(event, lambda each: read_event(each.items or [], zone), title_of) for event in events]


def resource_for(href: str, ical: str) -> tuple[bytes, FeedEvent]:
    """The file for a CalDAV server that holds these VEVENTs, and the event as it is stored."""
    from .outlining import build_event
    from .vevents import calendar_file, parse

    return calendar_file([ical]), FeedEvent(build_event(parse(ical)), href, None)


def items_for(href: str, old: ServerEvent | None, ical: str) -> Items:
    """The items that Google should have once an event's VEVENTs are these."""
    from .google_drafting import draft_items

    return draft_items(href, old, ical)


def _read_alone(
    event: ServerEvent, read: Callable[[ServerEvent], ParsedEvent | None], title_of: Callable[[ServerEvent], str]
) -> FeedEvent:
    """Read one event, whose faults cost no other."""
    try:
        return FeedEvent(read(event) or NOTHING, event.href, event.etag, event.items)
    except Exception:
        title = " ".join(title_of(event).split())[:LONGEST_TITLE]
        return FeedEvent(NOTHING, event.href, event.etag, event.items, unreadable_title=title)
