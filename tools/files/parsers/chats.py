"""Reading a chat's export into batches of messages that are small enough to hand to the bot's process."""

import zlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from memory.importers.exports import export_kind

from .texts import Text

if TYPE_CHECKING:
    from memory.importers.notes import Note

MESSAGES_A_BATCH = 500
CHARACTERS_A_BATCH = 200_000
MOST_SPEAKERS_NAMED = 3


class Batch(NamedTuple):
    messages: int
    notes: bytes  # A compressed JSON array.


class ExportedChat(NamedTuple):
    app: str  # That made the export.
    messages: int = 0
    first_day: str = ""  # ISO 8601
    last_day: str = ""
    speakers: tuple[str, ...] = ()  # The first few.
    batches: tuple[Batch, ...] = ()
    ambiguous_date: str = ""  # If this is set, or the next, no message has been read.
    is_damaged: bool = False


def read_chat(text: Text, day_first: bool | None) -> ExportedChat | None:
    """None if the text is no export."""
    kind = export_kind(text.start())
    if not kind:
        return None
    from memory.importers.notes import NOTES, AmbiguousDate, BadImport

    from .chat_slices import read_notes

    batches = []
    count = 0
    days: set[str] = set()
    speakers: dict[str, None] = {}
    try:
        for batch in _batches(read_notes(kind, text, day_first)):
            count += len(batch)
            days.update(note.at.date().isoformat() for note in batch if note.at)
            speakers |= dict.fromkeys(note.speaker for note in batch if note.speaker)
            batches.append(Batch(len(batch), zlib.compress(NOTES.dump_json(batch, exclude_defaults=True), 1)))
    except AmbiguousDate as doubt:
        return ExportedChat(kind, ambiguous_date=doubt.written)
    except BadImport:
        return ExportedChat(kind, is_damaged=True)
    first_speakers = tuple(sorted(speakers))[:MOST_SPEAKERS_NAMED]
    return ExportedChat(kind, count, min(days, default=""), max(days, default=""), first_speakers, tuple(batches))


def _batches(notes: Iterable["Note"]) -> Iterator[list["Note"]]:
    batch = []
    characters = 0
    for note in notes:
        if note.text.strip():
            batch.append(note)
            characters += len(note.text)
        if len(batch) == MESSAGES_A_BATCH or characters > CHARACTERS_A_BATCH:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch
