"""Reading a chat's export into batches of messages that are small enough to hand to the bot's process."""

import zlib
from itertools import islice
from typing import NamedTuple

from memory.importers.exports import export_kind

MESSAGES_A_BATCH = 500
MOST_SPEAKERS_NAMED = 3


class ExportedChat(NamedTuple):
    app: str  # That made the export.
    messages: int = 0
    first_day: str = ""  # ISO 8601
    last_day: str = ""
    speakers: tuple[str, ...] = ()  # The first few.
    batches: tuple[bytes, ...] = ()  # Each is a compressed JSON array of notes.
    ambiguous_date: str = ""  # If this is set, or the next, no message has been read.
    is_damaged: bool = False


def read_chat(text: str, day_first: bool | None) -> ExportedChat | None:
    """None if the text is no export."""
    kind = export_kind(text)
    if not kind:
        return None
    from memory.importers.notes import NOTES, AmbiguousDate, BadImport
    from memory.importers.reading import read_export

    batches = []
    count = 0
    days: set[str] = set()
    speakers: dict[str, None] = {}
    try:
        notes = (note for note in read_export(kind, text, day_first) if note.text.strip())
        while batch := list(islice(notes, MESSAGES_A_BATCH)):
            count += len(batch)
            days.update(note.at.date().isoformat() for note in batch if note.at)
            speakers |= dict.fromkeys(note.speaker for note in batch if note.speaker)
            batches.append(zlib.compress(NOTES.dump_json(batch, exclude_defaults=True), 1))
    except AmbiguousDate as doubt:
        return ExportedChat(kind, ambiguous_date=doubt.written)
    except BadImport:
        return ExportedChat(kind, is_damaged=True)
    first_speakers = tuple(sorted(speakers))[:MOST_SPEAKERS_NAMED]
    return ExportedChat(kind, count, min(days, default=""), max(days, default=""), first_speakers, tuple(batches))
