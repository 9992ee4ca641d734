"""The contact that Wikipedia asks for."""

import pytest

from bot.config import StartError, load_settings
from tests.support.gemini import KEY, call
from tests.support.outside import Web
from tests.support.server import Status
from tests.support.terminal import Screen
from tests.support.world import GROUP, until

CONTACT = "ann@example.org"
SEARCH = call("web_search", query="scrub jay")
NO_NEWS = '<rss version="2.0"><channel></channel></rss>'
NEWS = '<rss version="2.0"><channel><item><title>Jays</title></item></channel></rss>'


@pytest.fixture(autouse=True)
def web(world, monkeypatch):
    def wikipedia(request):
        if CONTACT not in request.headers["User-Agent"]:
            raise Status(403)
        return {"query": {"pages": [{"index": 1, "title": "Jay", "fullurl": "https://wiki.example/Jay"}]}}

    world.server.routes["/w/api.php"] = wikipedia
    web = Web(world.server, monkeypatch)
    web.serve("/rss/search", NEWS, "text/xml")
    return web


def paths_told(world):
    return [request.path for request in world.server.requests if CONTACT in str(request.headers)]


@pytest.mark.parametrize("contact", ["a.b+c@mail.example.org", "https://example.org/~ann?a=1#me", "http://example.org"])
def test_an_email_address_or_a_url_is_a_contact(world, contact):
    assert load_settings(contact=f" {contact} ").contact == contact


@pytest.mark.parametrize(
    "contact",
    [
        "Ann",
        "Ann <a@b.org>",
        "a@b.org\r\nX: y",
        "jö@b.org",
        "https://b.org/a)",
        "https://u:p@b.org",
        "a" * 200 + "@b.org",
    ],
)
def test_what_would_spoil_a_header_is_no_contact(world, contact):
    with pytest.raises(StartError, match="CONTACT is not valid"):
        load_settings(contact=contact)


async def test_a_search_tells_only_wikipedia(world):
    await world.start(CONTACT=CONTACT)
    found = await world.person(chat=GROUP).use(SEARCH)
    assert found["output"]["answered_by"] == "Wikipedia, Google News"
    assert paths_told(world) == ["/w/api.php"]


async def test_a_page_tells_only_wikimedia_at_each_redirect(world, web):
    await world.start(CONTACT=CONTACT)
    last = web.serve("/last", "Jays.", "text/plain").replace("site.example", "de.wikipedia.org.example")
    wiki = web.serve("/wiki", "", status=302, Location=last).replace("site.example", "de.wikipedia.org")
    first = web.serve("/first", "", status=302, Location=wiki)
    page = await world.person().use(call("read_page", url=first), saying=first)
    assert page["output"]["text"] == "Jays."
    assert paths_told(world) == ["/wiki"]


async def test_a_page_that_wikipedia_refuses_names_the_setting(web, me):
    url = web.serve("/wiki", "", status=403).replace("site.example", "de.wikipedia.org")
    assert "sets CONTACT" in (await me.use(call("read_page", url=url), saying=url))["error"]


async def test_a_search_says_that_wikipedia_refused(world, me):
    member = world.person(chat=GROUP)
    found = (await member.use(SEARCH))["output"]
    assert found["answered_by"] == "Google News"
    assert "CONTACT" in found["not_searched"]["Wikipedia"]
    assert "results from Google News\n⚠️ Wikipedia refuses" in member.text


@pytest.mark.parametrize(("status", "body"), [(403, "No"), (200, {"error": {"code": "ratelimited"}})])
async def test_finding_nothing_is_not_laid_to_wikipedia_when_it_refused(world, web, me, status, body):
    web.serve("/w/api.php", body, status=status)
    web.serve("/rss/search", NO_NEWS, "text/xml")
    error = (await world.person(chat=GROUP).use(SEARCH))["error"]
    assert "Wikipedia was not searched" in error
    assert "Only Google News could be searched" in error


async def test_doctor_warns_until_there_is_a_contact(world):
    refused = await world.cli("doctor")
    assert refused.returncode == 0
    assert "warning Wikipedia       Wikipedia refuses this bot until its owner sets CONTACT" in refused.stdout
    assert "ok      Wikipedia" in (await world.cli("doctor", CONTACT=CONTACT)).stdout


@pytest.mark.parametrize(("answer", "saved"), [(CONTACT, f"CONTACT={CONTACT}\n"), ("", ""), ("\x04", "")])
async def test_setup_asks_for_a_contact_and_can_do_without(world, answer, saved):
    world.env["GEMINI_API_KEY"] = None
    screen = Screen(world, "setup")
    await screen.answer("Bot token", "", hidden=True)
    await screen.answer("Gemini key:", KEY, hidden=True)
    await screen.answer("Contact (Enter skips)", "Ann")
    await screen.shows("CONTACT is not valid")
    await screen.answer("Contact (Enter skips)", answer)
    await until(lambda: screen.process.poll() is not None)
    assert screen.process.returncode == 0
    assert (world.folder / ".env").read_text() == f"GEMINI_API_KEY={KEY}\n{saved}"
