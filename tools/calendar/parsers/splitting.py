"""Cutting a large iCalendar file into whole small ones, since a parsed event takes twenty times its size."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tools.kit.errors import ToolError

from .ics import DAMAGED, check_size

PIECE_EVENTS = 2000
PIECE_BYTES = 1 << 20
MOST_VERSIONS = 100  # Of one event, that are compared with each other.
MARK = re.compile(rb"(?i)(?<![^\r\n])(BEGIN|END):(VCALENDAR|VEVENT|VTODO|VJOURNAL)[ \t]*(?:\r\n?|\n|\Z)")
REST_OF_LINE = rb"[^\r\n]*+(?:(?:\r\n?|\n)[ \t][^\r\n]*+)*+"
UID = re.compile(rb"(?i)[\r\n]UID[;:](" + REST_OF_LINE + rb")")
EXCEPTION = re.compile(rb"(?i)[\r\n]RECURRENCE-ID[;:]")
ATTACHMENT = re.compile(rb"(?i)(?:\r\n?|\n)ATTACH;" + REST_OF_LINE)
ALARM = re.compile(rb"(?is)[\r\n]BEGIN:VALARM.*?END:VALARM")  # Apple gives each a UID of its own.


class Vevent(NamedTuple):
    number: int  # In the order of the file.
    calendar: int  # The number of the VCALENDAR that it is in.
    text: bytes


def split_calendar(content: bytes) -> list[bytes]:
    """Files that hold this one's events between them, with all the VEVENTs of a UID in the same file."""
    heads, events = _take_apart(_in_bytes_like_ascii(content))
    check_size(len(content), len(events))
    groups = list(_in_groups(events))
    del events
    pieces = []
    while groups:  # Each is let go as it is written.
        pieces.append(_as_file(heads, groups.pop()))
    return pieces[::-1] or [bytes(heads[0]) + b"END:VCALENDAR\r\n"]


def _in_bytes_like_ascii(content: bytes) -> bytes:
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return content.decode("utf-16", "replace").encode()
    return content


def _take_apart(content: bytes) -> tuple[list[bytearray], list[Vevent]]:
    """The lines and zones of each VCALENDAR, without its last line, and all VEVENTs."""
    heads: list[bytearray] = []
    events: list[Vevent] = []
    inside: list[bytes] = []  # The components that have begun and not ended.
    view = memoryview(content)[len(BOM_UTF8) if content.startswith(BOM_UTF8) else 0 :]
    start = 0
    for mark in MARK.finditer(view):
        name = mark[2].upper()
        if inside == [b"VCALENDAR"]:
            heads[-1] += view[start : mark.start()]
        if mark[1].upper() == b"BEGIN":
            inside.append(name)
            start = mark.start()
            if inside == [b"VCALENDAR"]:
                heads.append(bytearray())
            continue
        if inside == [b"VCALENDAR", b"VEVENT"]:
            events.append(Vevent(len(events), len(heads) - 1, _kept_of(view[start : mark.end()])))
        if not inside or inside.pop() != name:
            raise ToolError(DAMAGED)
        start = mark.end()
    if inside or not heads:
        raise ToolError(DAMAGED)
    return heads, events


def _kept_of(event: memoryview) -> bytes:
    """An event's text. A very large one loses the files that are embedded in it."""
    return ATTACHMENT.sub(b"", event) if len(event) > PIECE_BYTES else bytes(event)


def _in_groups(events: list[Vevent]) -> Iterator[list[Vevent]]:
    group: list[Vevent] = []
    size = 0
    for family in _families(events):
        family_size = sum(len(event.text) for event in family)
        if group and (len(group) + len(family) > PIECE_EVENTS or size + family_size > PIECE_BYTES):
            yield group
            group = []
            size = 0
        group += family
        size += family_size
    if group:
        yield group


def _families(events: list[Vevent]) -> Iterator[list[Vevent]]:
    """The VEVENTs that have to be read together."""
    by_uid: defaultdict[bytes | int, list[Vevent]] = defaultdict(list)
    for event in events:
        line = UID.search(ALARM.sub(b"", event.text))
        uid = b"".join(line[1].split()) if line else b""
        by_uid[uid or event.number].append(event)
    for family in by_uid.values():
        rivals = [event for event in family if not EXCEPTION.search(event.text)]
        if len(rivals) <= MOST_VERSIONS:
            yield family
            continue
        # Some programs give the same UID to all. Each is told from the first, so that goes with each.
        yield sorted(set(family) - set(rivals[1:]))
        for start in range(1, len(rivals), MOST_VERSIONS):
            yield [rivals[0], *rivals[start : start + MOST_VERSIONS]]


def _as_file(heads: list[bytearray], events: list[Vevent]) -> bytes:
    parts: list[bytes | bytearray] = []
    for calendar, its_events in groupby(sorted(set(events)), lambda event: event.calendar):
        parts += [heads[calendar], *(event.text for event in its_events), b"END:VCALENDAR\r\n"]
    return b"".join(parts)
