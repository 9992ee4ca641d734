import re

import pytest
from sqlalchemy.exc import OperationalError

from tests.support.google_calendar import GoogleCalendar
from tests.support.radicale import running_radicale
from tools.calendar import store


@pytest.fixture
def radicale(tmp_path):
    with running_radicale(tmp_path / "radicale") as server:
        yield server


@pytest.fixture
def google(world):
    """Google, with its key in the bot's settings. Ask for it before a fixture that starts the bot."""
    calendar = GoogleCalendar(world.server)
    world.env["GOOGLE_SERVICE_ACCOUNT"] = calendar.key
    return calendar


@pytest.fixture
def link(google):
    """Shares a calendar, and links it in a person's chat. Returns the bot's last reply."""

    async def link(person, calendar):
        google.roles[calendar] = "writer"
        await person.say(f"/connect google {calendar}")
        (code,) = re.findall(r"\d{6}", str(google.shown(calendar)))
        return await person.say(f"/connect {code}")

    return link


@pytest.fixture
def cut_after_next_write(monkeypatch):
    """Once called, the next write reaches its server and is then cut off, so that its turn is run again."""
    finish = store.finish_write

    async def fail_once(*_arguments):
        monkeypatch.setattr(store, "finish_write", finish)
        raise OperationalError("", None, OSError())

    return lambda: monkeypatch.setattr(store, "finish_write", fail_once)
