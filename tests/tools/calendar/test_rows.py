"""The stored form of the calendar's types, and what importing them loads."""

import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from tools.calendar.agenda import AgendaPage
from tools.calendar.commands import Unsubscribe
from tools.calendar.rows import Outline

ROOT = Path(__file__).parents[3]
ENTRY = {
    "title": "Choir",
    "place": "",
    "notes": "",
    "key": "2091-03-12T19:00:00",
    "start": "2091-03-13T20:00:00+01:00",
    "end": "2091-03-13T21:00:00+01:00",
    "busy": True,
    "alerts": [600.0],
}


def modules_loaded_by(statement):
    code = f"{statement}; import sys; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()


@pytest.mark.parametrize(
    "stored",
    [
        {"fixed": [ENTRY]},
        {"fixed": [ENTRY], "series": "BEGIN:VEVENT", "skipped": [ENTRY["key"]], "rule": "FREQ=WEEKLY"},
        {"fixed": [], "series": "BEGIN:VEVENT", "skipped": [], "rule": ""},
    ],
)
def test_an_outline_is_written_as_it_was_read(stored):
    assert json.dumps(Outline.from_json(stored).to_json()) == json.dumps(stored)


@pytest.mark.parametrize(
    ("data", "encoded"),
    [(AgendaPage(date(2031, 3, 7)), "calendar:2031-03-07"), (Unsubscribe(12), "unsubscribe:12")],
)
def test_buttons_keep_their_data(data, encoded):
    assert data.encode() == encoded
    assert type(data).decode(encoded) == data


def test_what_crosses_to_the_child_process_is_light():
    loaded = modules_loaded_by("import tools.calendar.rows, tools.calendar.wishes, tools.calendar.parsers.remote")
    assert "icalendar" not in loaded
    assert "sqlalchemy" not in loaded


def test_discovery_does_not_load_icalendar():
    loaded = modules_loaded_by("from tools.calendar import checks, commands, jobs, store, tools")
    assert "icalendar" not in loaded
    assert "google.auth" not in loaded
