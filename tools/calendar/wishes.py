"""What a call asks to set in an event. The parsers import this, so it loads neither icalendar nor sqlalchemy."""

from dataclasses import dataclass, replace
from datetime import date
from enum import Enum, auto
from typing import Final, Self


class Keep(Enum):
    KEEP = auto()


KEEP: Final = Keep.KEEP


@dataclass(frozen=True)
class Wishes:
    """New values for an event. KEEP leaves one as it is, and None clears it."""

    title: str | Keep = KEEP
    place: str | Keep | None = KEEP
    notes: str | Keep | None = KEEP
    who: str | Keep | None = KEEP
    start: date | Keep = KEEP  # A datetime, unless the event is for all day.
    end: date | Keep = KEEP
    repeat: str | Keep | None = KEEP
    alert_minutes: int | Keep | None = KEEP

    @property
    def is_empty(self) -> bool:
        return self == Wishes()

    @property
    def has_times(self) -> bool:
        return self.start is not KEEP or self.end is not KEEP

    def without_times(self) -> Self:
        return replace(self, start=KEEP, end=KEEP)
