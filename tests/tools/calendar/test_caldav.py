"""Connecting CalDAV accounts on a real Radicale, and where their passwords may go."""

import asyncio
import io
import ssl
import zipfile
from urllib.parse import quote

import pytest

from tests.support.calendar import create, event, ics, output, titles
from tests.support.gemini import call
from tests.support.outside import certificate
from tests.support.radicale import PASSWORDS
from tests.support.server import Status
from tests.support.world import FRIEND, GROUP, until
from tools.calendar import jobs
from tools.calendar.checks import check_caldav
from tools.kit import hosts
from tools.kit.errors import ToolError

NINE = ":20310328T080000Z"


def login(address, user="owner"):
    return f"/connect caldav {address} {user} {PASSWORDS[user]}"


def with_login(radicale, path=""):
    return radicale.url.replace("://", f"://owner:{quote(PASSWORDS['owner'], safe='')}@") + path


async def test_every_calendar_for_events_is_found_and_is_its_users_alone(world, radicale):
    await world.start(TRUSTED_HOSTS="127.0.0.0/8")
    radicale.add_calendar("/friend/work/", "Work")
    radicale.add_calendar("/friend/tasks/", "Tasks", "VTODO")
    radicale.send("PUT", "/friend/work/a.ics", ics(event("Review", NINE)))
    friend = world.person(FRIEND)
    connected = await friend.say(login(radicale.url, "friend"))
    assert len(friend.messages) == 1
    assert "Work" in connected
    assert "Home of friend" in connected
    assert "Tasks" not in connected
    assert await titles(friend) == ["Review"]
    assert await titles(world.person()) == []
    radicale.requests.clear()
    await titles(friend)
    assert radicale.requests == ["PROPFIND"] * 2


async def test_a_bare_address_leads_on_through_well_known(world, me, radicale):
    def redirect(_request):
        raise Status(301, headers={"Location": radicale.url})

    world.server.routes[r"/\.well-known/caldav"] = redirect
    assert "Home of owner" in await me.say(login(world.server.url))


async def test_a_server_that_asks_for_digest_gets_it(world, me):
    def challenge(request):
        if not request.headers.get("Authorization", "").startswith("Digest"):
            raise Status(401, headers={"WWW-Authenticate": 'Digest realm="dav", nonce="1", qop="auth"'})
        raise Status(207, b'<multistatus xmlns="DAV:"/>')

    world.server.routes["/|/.well-known/caldav"] = challenge
    assert "found no calendar" in await me.say(login(world.server.url))


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("/connect caldav {url} owner wrong", "refuses the user name or password"),
        ("/connect caldav {url} owner", "in that order"),
        ("/connect caldav ftp://127.0.0.1 owner x", "not a web address"),
        ("/connect caldav {url}/owner/missing/ owner {password}", "error 404"),
    ],
)
async def test_a_login_that_fails_says_why_and_stores_nothing(me, radicale, typed, answer):
    assert answer in await me.say(typed.format(url=radicale.url, password=PASSWORDS["owner"]))
    assert "Nothing is connected" in await me.say("/accounts")


async def test_only_the_owner_may_name_a_private_address(friend, radicale):
    radicale.requests.clear()
    assert "TRUSTED_HOSTS" in await friend.say(login(radicale.url, "friend"))
    assert radicale.requests == []


async def test_an_address_that_a_server_sends_on_to_is_checked_too(world, radicale):
    def redirect(_request):
        raise Status(302, headers={"Location": radicale.url})

    await world.start(TRUSTED_HOSTS="localhost")
    world.server.routes["/|/.well-known/caldav"] = redirect
    radicale.requests.clear()
    trusted = world.server.url.replace("127.0.0.1", "localhost")
    assert "TRUSTED_HOSTS" in await world.person(FRIEND).say(login(trusted, "friend"))
    assert radicale.requests == []


async def test_beyond_loopback_a_password_needs_tls(me, radicale, monkeypatch):
    async def look_up(_settings, name, **_options):
        return hosts.Host(name, "127.0.0.1", is_private=True, is_loopback=False)

    monkeypatch.setattr("tools.calendar.backends.webdav.look_up", look_up)
    radicale.requests.clear()
    assert "unencrypted" in await me.say(login(radicale.url))
    assert radicale.requests == []


async def test_a_server_needs_a_trusted_certificate_for_its_name(world, me, radicale, monkeypatch):
    path = world.folder / "certificate.pem"
    radicale.use_tls(certificate(path, "127.0.0.1"))
    radicale.requests.clear()
    address = radicale.url.removeprefix("http://")
    assert "no valid certificate" in await me.say(login(address))
    trusting = ssl.create_default_context(cafile=path)
    monkeypatch.setattr("tools.calendar.backends.webdav.tls_context", lambda: trusting)
    assert "no valid certificate" in await me.say(login(address.replace("127.0.0.1", "localhost")))
    assert radicale.requests == []
    assert "Connected" in await me.say(login(address))


async def test_a_dead_password_is_told_once_for_all_its_calendars_and_connecting_again_mends_them(world, me, radicale):
    radicale.add_calendar("/owner/work/", "Work")
    await me.say(login(radicale.url))
    radicale.set_password("owner", "new one")
    await me.say("/calendar")
    notice = await me.hears("no longer reach")
    assert "Work" in notice.text
    assert "Home of owner" in notice.text
    assert "/connect" in notice.text
    await me.say(f"/connect caldav {radicale.url} owner new one")
    accounts = await me.say("/accounts")
    assert accounts.count("Up to date") == 2
    assert sum("no longer reach" in message.text for message in world.telegram.shown) == 1


async def test_with_another_key_the_user_is_asked_to_connect_again(world, me, radicale, monkeypatch):
    monkeypatch.setattr(jobs, "FRESH_SECONDS", 0.2)
    await me.say(login(radicale.url))
    await world.start(SECRET_KEY="something long and random")
    await me.hears("Send /connect again")


async def test_the_password_is_in_no_file_no_export_and_no_request_to_a_model(world, me, radicale, caplog):
    typed = me.post(login(radicale.url))
    assert "I deleted your message" in await me.answer()
    assert typed["message_id"] not in world.telegram.posted
    await create(me, "Lunch", "2031-03-07T13:00")
    await me.say("/export")
    with zipfile.ZipFile(io.BytesIO(me.messages[-1].file)) as export:
        exported = b"".join(map(export.read, export.namelist()))
    assert b"Lunch" in exported
    assert b"zq9" not in exported
    assert b"gAAAA" not in exported
    assert not any(b"zq9" in path.read_bytes() for path in (world.folder / "data").glob("*") if path.is_file())
    assert "zq9" not in "".join(asked.text for asked in world.gemini.asked)
    assert "zq9" not in caplog.text


async def test_an_unreadable_event_is_named_and_a_task_is_not(me, radicale):
    radicale.send("PUT", "/owner/home/a.ics", ics(event("Pulse", NINE, "RRULE:FREQ=MINUTELY;COUNT=5000")))
    radicale.send("PUT", "/owner/home/b.ics", ics(["BEGIN:VTODO", "UID:b", "SUMMARY:Chore", "END:VTODO"]))
    radicale.send("PUT", "/owner/home/c.ics", ics(event("Fine", NINE)))
    connected = await me.say(login(radicale.url))
    assert "“Pulse”" in connected
    assert "Chore" not in connected
    assert await titles(me) == ["Fine"]


async def test_with_the_server_down_the_last_copy_is_marked_and_nothing_is_written(me, radicale):
    await me.say(login(radicale.url))
    await create(me, "Lunch", "2031-03-07T13:00")
    radicale.interfere = lambda method: "503 Down"
    result = await output(me, "list_calendar_events", start="2031-03-07", end="2031-03-08")
    assert "out of date" in result["warnings"][-1]
    refused = await me.use(call("create_calendar_event", title="Tea", start="2031-03-07"))
    assert "calendar server" in refused["error"]
    assert await titles(me) == ["Lunch"]


async def test_caldav_url_is_the_owners_account_for_as_long_as_it_is_set(world, radicale):
    radicale.send("PUT", "/owner/home/a.ics", ics(event("Phone", NINE)))
    await world.start(CALDAV_URL=with_login(radicale, "/owner/home/"))
    me = world.person()
    await create(me, "Lunch", "2031-03-07T13:00")
    assert "SUMMARY:Lunch" in radicale.send("GET", "/owner/home/")
    assert await titles(me) == ["Lunch", "Phone"]
    assert "CALDAV_URL" in await me.say("/accounts")
    assert await titles(world.person(FRIEND)) == []
    assert await titles(world.person(chat=GROUP)) == []
    await world.start(CALDAV_URL=None)
    assert await titles(me) == []


async def test_the_check_finds_the_calendar_or_names_the_fault(world, radicale):
    async def check(url):
        world.env["CALDAV_URL"] = url
        return await check_caldav(world.settings)

    radicale.send("PUT", "/owner/home/a.ics", ics(event("a", NINE)))
    assert "Entries: 1" in await check(with_login(radicale))
    with pytest.raises(ToolError, match="password in CALDAV_URL"):
        await check(with_login(radicale).replace("zq9", "wrong"))
    with pytest.raises(ToolError, match="error 404"):
        await check(with_login(radicale, "/owner/missing/"))


async def test_a_control_character_in_one_event_does_not_stop_the_sync(me, radicale):
    radicale.send("PUT", "/owner/home/a.ics", ics(event("Pasted", NINE, "DESCRIPTION:one#two")))
    radicale.send("PUT", "/owner/home/b.ics", ics(event("Fine", NINE)))
    radicale.rewrite = lambda content: content.replace(b"one#two", b"one\x0btwo")
    await me.say(login(radicale.url))
    assert sorted(await titles(me)) == ["Fine", "Pasted"]


async def test_a_server_that_hangs_does_not_hold_up_another_users_syncs(world, radicale, monkeypatch):
    synced = []

    async def hang_for_friend(_services, feed):
        if feed.author == FRIEND:
            await asyncio.Event().wait()
        synced.append(feed)

    await world.start(TRUSTED_HOSTS="127.0.0.0/8")
    await world.person(FRIEND).say(login(radicale.url, "friend"))
    await world.person().say(login(radicale.url))
    monkeypatch.setattr(jobs, "FRESH_SECONDS", 0.05)
    monkeypatch.setattr(jobs, "sync", hang_for_friend)
    await world.start()
    await until(lambda: len(synced) > 2)
