"""Reading an iCalendar file of any size, a piece at a time, into events that wait on the disk."""

import asyncio
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field

from tools.kit.child_process import ALL_MEGABYTES, HALF_MEGABYTES, child_place, in_child
from tools.kit.decoding import WESTERN, CodePage
from tools.kit.spool import Content, spooled

from .parsers.ics import READ_SECONDS, check_size, read_piece
from .parsers.splitting import split_calendar
from .rows import ParsedEvent

UNSPLIT_BYTES = 200_000
SMALL_BYTES = 30_000


@dataclass
class EventFile:
    name: str = ""
    telling_line: str = ""  # If the file is not Unicode, a line that shows whether its letters came out right.
    packed: list[Content] = field(default_factory=list)  # The pickled events of each piece.

    def batches(self) -> Iterator[list[ParsedEvent]]:
        """The events, each once."""
        seen: set[str] = set()
        for packed in self.packed:
            events: list[ParsedEvent] = [event for event in pickle.loads(packed) if event.uid not in seen]
            seen.update(event.uid for event in events)
            yield events


async def read_event_file(content: Content, *, keep_alarms: bool, code_page: CodePage = WESTERN) -> EventFile:
    """Read all of a file, or raise a ToolError. Other jobs get their turn between its pieces."""
    check_size(len(content), 0)
    file = EventFile()
    for piece in await _pieces_of(content):
        async with child_place(HALF_MEGABYTES if len(piece) < SMALL_BYTES else ALL_MEGABYTES):
            read = await in_child(read_piece, piece, keep_alarms, code_page, seconds=READ_SECONDS)
            file.packed.append(await asyncio.to_thread(spooled, read.pickled_events))
        file.name = file.name or read.name
        file.telling_line = file.telling_line or read.telling_line
        del read
    return file


async def _pieces_of(content: Content) -> list[Content]:
    if len(content) <= UNSPLIT_BYTES:
        return [content]
    async with child_place():
        pieces = await in_child(split_calendar, content, seconds=READ_SECONDS)
        return [await asyncio.to_thread(spooled, piece) for piece in pieces]
