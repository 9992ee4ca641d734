"""The owner's calendar on a real Radicale."""

import logging
import secrets
import sys
import threading
from types import SimpleNamespace
from wsgiref.simple_server import WSGIRequestHandler, make_server

import httpx
import pytest
from radicale import Application, config
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from memory.store.tables import receipts
from tests.support.calendar import create, event, ics, listed, output, starts, titles
from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP
from tools.calendar import store
from tools.calendar.checks import check_caldav
from tools.kit.errors import ToolError

NINE = ":20310328T080000Z"


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "users").write_text("owner:p@ss word")
    configuration = config.load()
    login = {
        "type": "htpasswd",
        "htpasswd_filename": str(tmp_path / "users"),
        "htpasswd_encryption": "plain",
        "delay": "0",
    }
    configuration.update({"auth": login, "storage": {"filesystem_folder": str(tmp_path / "radicale")}}, "test")
    logging.getLogger("radicale").setLevel(logging.ERROR)
    monkeypatch.setattr(WSGIRequestHandler, "log_message", lambda *_arguments: None)
    with make_server("127.0.0.1", 0, Application(configuration)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        root = f"http://owner:p%40ss%20word@127.0.0.1:{httpd.server_port}"
        path = f"/owner/{secrets.token_hex(4)}/"
        with httpx.Client(base_url=root + path) as client:
            client.request("MKCALENDAR", "").raise_for_status()
            yield SimpleNamespace(root=root, url=root + path, client=client, httpd=httpd)
        httpd.shutdown()


@pytest.fixture
async def me(world, server):
    await world.start(CALDAV_URL=server.url)
    return world.person()


async def test_the_owner_s_calendar_is_read_and_written_there(world, me, server):
    server.client.put("a b@c.ics", content=ics(event("Phone", NINE, "RRULE:FREQ=DAILY;COUNT=3", "X-KEPT:yes")))
    first, second, _third = await listed(me)
    await output(me, "delete_calendar_event", id=second["id"])
    await output(me, "update_calendar_event", id=first["id"], title="Renamed")
    on_server = server.client.get("a b@c.ics").text
    assert "EXDATE" in on_server
    assert "SUMMARY:Renamed" in on_server
    assert "X-KEPT:yes" in on_server
    assert await titles(me) == ["Renamed", "Phone"]
    server.client.delete("a b@c.ics")
    lunch = await create(me, "Lunch", "2031-03-07T13:00")
    assert "SUMMARY:Lunch" in server.client.get("").text
    assert not any(receipt.undo for receipt in await world.db.rows(select(receipts)))
    assert await titles(me) == ["Lunch"]
    for other in (world.person(FRIEND), world.person(chat=GROUP)):
        await create(other, "Elsewhere", "2031-03-07T13:00")
        assert await titles(other) == ["Elsewhere"]
    await me.use(
        call("list_calendar_events", start="2031-03-07", end="2031-03-08"),
        call("delete_calendar_event", id=lunch["id"]),
    )
    assert "SUMMARY:Lunch" in server.client.get("").text
    await me.tap("Confirm")
    assert "VEVENT" not in server.client.get("").text


async def test_a_write_that_is_run_again_after_a_kill_happens_once(world, me, server, monkeypatch):
    save = store.save_caldav_events
    cut = set()

    async def die_once(tx, feed, by_href, gone, version):
        kind = "update" if "SEQUENCE" in str(by_href) else "creation"
        if by_href and kind not in cut:
            cut.add(kind)
            raise OperationalError("", None, OSError())  # The turn is run again from its stored steps.
        return await save(tx, feed, by_href, gone, version)

    monkeypatch.setattr(store, "save_caldav_events", die_once)
    await create(me, "Gym", "2031-03-07T13:00", repeat="FREQ=DAILY;COUNT=2")
    first = (await listed(me))[0]
    await output(me, "update_calendar_event", id=first["id"], series=True, start="2031-03-06T13:00")
    assert len(cut) == 2
    assert server.client.get("").text.count("BEGIN:VEVENT") == 1
    assert await starts(me) == ["2031-03-06T13:00", "2031-03-07T13:00"]


async def test_with_the_server_down_the_last_copy_is_marked_and_nothing_is_written(me, server):
    def unavailable(_environment, respond):
        respond("503 Down", [])
        return []

    await create(me, "Lunch", "2031-03-07T13:00")
    server.httpd.set_app(unavailable)
    result = await output(me, "list_calendar_events", start="2031-03-07", end="2031-03-08")
    assert len(result["events"]) == 1
    assert "out of date" in result["warnings"][-1]
    refused = await me.use(call("create_calendar_event", title="Tea", start="2031-03-07"))
    assert "calendar server" in refused["error"]
    assert await titles(me) == ["Lunch"]


async def test_the_check_finds_the_calendar_or_names_the_fault(world, server, monkeypatch):
    async def check(url):
        world.env["CALDAV_URL"] = url
        return await check_caldav(world.settings)

    server.client.put("a.ics", content=ics(event("a", NINE)))
    assert "Entries: 1" in await check(server.root)
    with pytest.raises(ToolError, match="user name or password"):
        await check(server.url.replace("word", "wrong"))
    with pytest.raises(ToolError, match="error 404"):
        await check(f"{server.root}/owner/missing/")
    monkeypatch.setitem(sys.modules, "caldav.davclient", None)
    with pytest.raises(ToolError, match="caldav extra"):
        await check(server.url)
