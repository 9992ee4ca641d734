import json

import pytest

from tools.schedule.buttons import Cancel, Done, MoveTo, OfferMoves, Snooze, TurnPage
from tools.schedule.entry import EntryData

DAILY = {"rule": "FREQ=DAILY", "start": "2031-10-26T02:30:00", "zone": "Europe/Berlin"}
FOR_ANN = {"who": "Ann", "mention": [7, "Ann"]}


@pytest.mark.parametrize(
    "stored",
    [
        {},
        DAILY,
        {"replaces": 1950741000.0, **DAILY, "fold": 1, **FOR_ANN},
        {"who": "@ann_b"},
        {"mention": [7, "Ann"], "series": 3},
        {**FOR_ANN, "was": {"kind": "reminder", "due": 1950741000.0, "data": DAILY | FOR_ANN}},
        {"symbol": "ACME", "above": 500.0, "below": None},
    ],
)
def test_an_entrys_data_is_written_as_it_was_read(stored):
    assert json.dumps(EntryData.from_json(stored).to_json()) == json.dumps(stored)


@pytest.mark.parametrize(
    ("data", "encoded"),
    [
        (TurnPage(0), "reminders:0"),
        (Cancel(7), "cancel:7"),
        (OfferMoves(7), "move:7"),
        (MoveTo(7, 2000), "moveto:7:2000"),
        (MoveTo(7, 2000, 1000), "moveto:7:2000:1000"),
        (Snooze(8, 10), "snooze:8:10"),
        (Done(8), "done:8"),
    ],
)
def test_a_button_keeps_the_form_that_is_in_chats(data, encoded):
    assert data.encode() == encoded
    assert type(data).decode(encoded) == data
