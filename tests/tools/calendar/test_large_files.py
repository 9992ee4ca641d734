"""Calendar files that are read in pieces."""

import pickle

import pytest

from tests.support.calendar import event, ics, titles
from tools.calendar import event_files, files
from tools.calendar.event_files import EventFile, read_event_file
from tools.calendar.parsers import splitting
from tools.calendar.parsers.ics import MOST_BYTES, MOST_EVENTS, read_calendar
from tools.kit.errors import ToolError

NINE = ":20310328T090000Z"
ZONE = """BEGIN:VTIMEZONE TZID:Own BEGIN:STANDARD DTSTART:16010101T020000 TZOFFSETFROM:+0900 TZOFFSETTO:+0900
    END:STANDARD END:VTIMEZONE"""
ALARM = ["BEGIN:VALARM", "UID:alarm", "TRIGGER:-PT5M", "END:VALARM"]
NAMELESS = ["BEGIN:VEVENT", "SUMMARY:No UID", f"DTSTART{NINE}", "END:VEVENT"]
MIXED = ics(
    ["X-WR-TIMEZONE:Europe/Berlin"],
    event("series", NINE, "RRULE:FREQ=DAILY;COUNT=4"),
    event("versions", NINE, "SEQUENCE:2", title="Later"),
    NAMELESS,
    ["BEGIN:VTODO", "UID:task", "END:VTODO"],
    ZONE.split(),
    event("own zone", ";TZID=Own:20310328T090000"),
    *[event("same", f":203104{day:02}T090000Z") for day in range(1, 8)],
    NAMELESS,
    event("versions", NINE, "SEQUENCE:1", title="Earlier"),
    ["BEGIN:VEVENT", *ALARM, "UID:ser", " ies", "RECURRENCE-ID:20310329T090000Z", f"DTSTART{NINE}", "END:VEVENT"],
) + ics(["METHOD:CANCEL"], event("called off", NINE))


@pytest.mark.parametrize("content", [MIXED, b"\xef\xbb\xbf" + MIXED, MIXED.replace(b"\r\n", b"\n")], ids=len)
def test_a_file_reads_the_same_in_pieces(monkeypatch, content):
    monkeypatch.setattr(splitting, "PIECE_EVENTS", 1)
    monkeypatch.setattr(splitting, "MOST_VERSIONS", 2)
    packed = [pickle.dumps(read_calendar(piece).events) for piece in splitting.split_calendar(content)]
    in_pieces = [each for batch in EventFile(packed=packed).batches() for each in batch]
    assert sorted(in_pieces, key=repr) == sorted(read_calendar(content).events, key=repr)


@pytest.mark.parametrize("content", [MIXED[:-16], MIXED.replace(b"END:VEVENT\r\n", b"", 1), b"<html>"], ids=len)
def test_a_damaged_file_is_not_split(content):
    with pytest.raises(ToolError, match="not a whole"):
        splitting.split_calendar(content)


@pytest.mark.parametrize("content", [ics(*[event("a", NINE)] * (MOST_EVENTS + 1)), bytes(MOST_BYTES + 1)], ids=len)
async def test_a_file_past_a_limit_is_refused(content):
    with pytest.raises(ToolError, match="too large"):
        await read_event_file(content, keep_alarms=True)


async def test_an_event_with_a_large_file_in_it_is_read_without_that():
    attached = ["ATTACH;ENCODING=BASE64;VALUE=BINARY:", *[" " + "A" * 72] * 200_000]
    file = await read_event_file(ics(event("a", NINE, *attached, "LOCATION:Hall")), keep_alarms=True)
    ((read,),) = file.batches()
    assert read.outline.fixed[0].place == "Hall"


async def test_an_import_of_several_pieces_is_counted_and_undone_as_one(me):
    notes = "DESCRIPTION:" + "word " * (event_files.UNSPLIT_BYTES // 5)
    content = ics(*[event(f"e{number}", NINE, notes) for number in range(7)])
    assert "New events: 7." in await me.upload("all.ics", content)
    await me.tap("Undo")
    assert "no events" in await me.say("/calendar export")


async def test_an_import_that_overwrites_too_much_says_that_it_has_no_undo(me, monkeypatch):
    monkeypatch.setattr(files, "MOST_UNDONE_EVENTS", 1)
    await me.upload("all.ics", ics(event("a", NINE), event("b", NINE)))
    await me.upload("all.ics", ics(event("a", NINE, title="A"), event("b", NINE, title="B")))
    assert "no Undo" in me.text
    assert not me.messages[-1].buttons
    assert await titles(me, "2031-03-28") == ["A", "B"]
