"""Events and feeds, as the parsers produce them and as they are stored.

These cross to the child process, so this module loads neither icalendar nor sqlalchemy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

from memory.json_types import JsonObject

GOOGLE = "google"
CALDAV = "caldav"
SETTINGS_URL = ""  # Stored as the `url` of the calendar at CALDAV_URL, since the real one stays in the settings.
Items: TypeAlias = list[JsonObject]  # An event as Google has it: see google_items.py.


class Entry(NamedTuple):
    """One occurrence, or a series as its first occurrence."""

    title: str
    place: str
    notes: str
    key: str  # Names an occurrence within its series. Empty for a single event, and for the series itself.
    start: str  # ISO 8601: a date, a time with an offset, or a floating time.
    end: str
    busy: bool
    alerts: list[float]  # seconds before the start
    who: str = ""  # Whose event it is.

    def to_json(self) -> JsonObject:
        stored = self._asdict()
        if not self.who:
            del stored["who"]
        return stored


class Outline(NamedTuple):
    """What listing needs of an event. It spares all parsing but that of the bare series."""

    fixed: list[Entry]  # The event itself if it does not repeat, and else its exceptions.
    series: str | None = None  # The VEVENTs that repeat, with only the lines that listing reads.
    skipped: Sequence[str] = ()  # The keys of the occurrences that were deleted or have an exception.
    rule: str = ""  # The RRULE, if the series has one.

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        fixed = [Entry(**entry) for entry in stored["fixed"]]
        if "series" not in stored:
            return cls(fixed)
        return cls(fixed, stored["series"], stored["skipped"], stored["rule"])

    def to_json(self) -> JsonObject:
        fixed = [entry.to_json() for entry in self.fixed]
        if self.series is None:
            return {"fixed": fixed}
        return {"fixed": fixed, "series": self.series, "skipped": list(self.skipped), "rule": self.rule}


@dataclass(frozen=True)
class OutlinedEvent:
    """As much of an event as its occurrences need."""

    id: int
    uid: str
    outside: bool
    outline: Outline
    group: str = ""  # The title of the group that it belongs to, when it is seen from another chat.
    writers: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class ParsedEvent:
    """The VEVENTs of one UID, and what is derived from them. The events table explains each field."""

    uid: str
    ical: str
    outline: Outline
    starts: float
    ends: float
    month: int | None
    notice: float | None

    def outlined(self, event_id: int = 0, *, group: str = "") -> OutlinedEvent:
        """The part that occurrences need. An event that is not stored yet has the id 0."""
        return OutlinedEvent(event_id, self.uid, False, self.outline, group)


@dataclass(frozen=True)
class StoredEvent(ParsedEvent):
    """A whole row of the events table."""

    id: int
    scope: int
    author: int
    topic: int
    written: float
    outside: bool
    feed: int | None
    href: str | None
    etag: str | None
    google_items: Items | None
    rewordings: list[list[int | str]] | None


class ServerEvent(NamedTuple):
    """An event of a connected calendar, in the form that its server is given or gives."""

    href: str
    etag: str | None
    ical: str
    items: Items | None


class FeedEvent(NamedTuple):
    """An event of a calendar that is kept elsewhere, as it is to be stored."""

    event: ParsedEvent
    href: str
    etag: str | None
    items: Items | None = None
    unreadable_title: str | None = None  # Set if it is left out for a fault.


@dataclass(frozen=True)
class Feed:
    """A calendar that is kept elsewhere: a subscription, or a connected one. The feeds table explains each field."""

    id: int
    scope: int
    author: int
    url: str
    name: str
    version: str | None
    tried: float
    fetched: float
    kind: str | None
    username: str | None
    password: str | None
    may_be_private: bool | None
    read_only: bool | None
    zone: str | None
    chosen: float | None
    problem: str | None
    problem_told: bool | None
    unreadable: dict[str, str] | None

    @property
    def is_from_settings(self) -> bool:
        return self.url == SETTINGS_URL


@dataclass(frozen=True)
class Code:
    """A row of the calendar_codes table."""

    id: int
    scope: int
    author: int
    calendar: str
    code: str
    event: str | None
    at: float
    tries_left: int
