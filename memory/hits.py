"""A memory as a search returns it."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from sqlalchemy import select

from .store.tables import memories

# The kinds of thing that a user can show the bot.
FORWARD = "forward"
PHOTO = "photo"
PASSAGE = "passage"  # of a file
PAGE = "page"
SHOWN_KINDS = (FORWARD, PHOTO, PASSAGE, PAGE)

COLUMNS = ("id", "kind", "text", "speaker", "at", "ended", "label", "scope", "author", "outside", "origin", "origin_id")
HITS = select(*memories.c[COLUMNS])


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
    outside: bool = False
    origin: str | None = None  # The memories table explains these two.
    origin_id: int | None = None
    follows: int = 0  # In a turn's recall, the id of the row before it in its space, filler aside.

    @property
    def writers(self) -> set[int]:
        return {self.author}

    @property
    def quoted_from(self) -> str:
        """What a shown thing is, as the model is told."""
        if self.kind == FORWARD:
            return f"{self.origin}, forwarded"
        if self.kind == PHOTO:
            forwarded = f", forwarded from {self.origin}" if self.origin else ""
            return f"photo {self.origin_id or ''}".strip() + forwarded
        if self.kind == PASSAGE:
            return f"file {self.origin}"
        return f"your answer about the page {self.origin}"

    def day(self, zone: tzinfo | None) -> date:
        return datetime.fromtimestamp(self.at, zone).date()

    def continues(self, other: "Hit") -> bool:
        """Whether the same speaker wrote this straight after the other."""
        same_speaker = (self.kind, self.speaker, self.author) == (other.kind, other.speaker, other.author)
        return same_speaker and self.follows == other.id
