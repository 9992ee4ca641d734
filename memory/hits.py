"""A memory as a search returns it."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo


@dataclass
class Hit:
    id: int
    kind: str
    text: str
    speaker: str
    at: float
    ended: float | None = None
    label: str | int | None = None
    scope: int = 0
    author: int = 0
    follows: int = 0  # In a turn's recall, the id of the row before it in its space, filler aside.

    def day(self, zone: tzinfo | None) -> date:
        return datetime.fromtimestamp(self.at, zone).date()

    def continues(self, other: "Hit") -> bool:
        """Whether the same speaker wrote this straight after the other."""
        same_speaker = (self.kind, self.speaker, self.author) == (other.kind, other.speaker, other.author)
        return same_speaker and self.follows == other.id
