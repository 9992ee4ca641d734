"""Search, news, pages and code."""

import gzip
from base64 import b64encode
from io import BytesIO
from ipaddress import ip_address

import pytest
from matplotlib.figure import Figure
from sqlalchemy import select

from memory.store.tables import memories, receipts
from tests.support.gemini import Reply, call, failure, over_quota
from tests.support.outside import Web
from tests.support.world import GROUP
from tools import ToolError
from tools.kit import fetch, links
from tools.kit.fetch import is_public
from tools.web import google_search
from tools.web.checks import check_searxng
from tools.web.tools import web_search

ITEM = (
    "<item><title>Jays &amp; acorns {0}</title><link>{1}/story{0}</link><pubDate>1 Jan 2027 09:00 GMT</pubDate></item>"
)
PROSE = "Scrub jays hide thousands of acorns each autumn, and find most of them again months later. "
SEARCH = call("web_search", query="scrub jay")
GROUNDED = Reply(
    candidate={
        "content": {"parts": [{"text": "Hmm.", "thought": True}, {"text": "They cache 2 * 3 kinds_of_nut."}]},
        "groundingMetadata": {
            "webSearchQueries": ["", "jay food"],
            "groundingChunks": [{"web": {"uri": "https://birds.example/a b", "title": "birds.example"}}],
            "searchEntryPoint": {"renderedContent": '<a class="chip" href="https://g.example/?a&amp;b">jay food</a>'},
        },
    }
)


@pytest.fixture(autouse=True)
def web(world, monkeypatch):
    monkeypatch.setattr(google_search, "_pause", google_search.RefusalPause())
    links._from_a_tool.clear()
    web = Web(world.server, monkeypatch)
    items = "".join(ITEM.format(number, web.url) for number in range(30))
    web.serve("/rss(?:/search)?", f'<rss version="2.0"><channel>{items}</channel></rss>', "text/xml")
    page = {"index": 1, "title": "Jay", "fullurl": "https://wiki.example/Jay", "extract": "A corvid."}
    web.serve("/w/api.php", {"query": {"pages": [page]}}, "application/json")
    return web


def read(url, **more):
    return call("read_page", url=url, **more)


async def test_a_grounded_answer_goes_unaltered_to_the_asker_and_stays_out_of_memory(world, me):
    world.gemini.will(SEARCH, GROUNDED, "So: kinds_of_nut.", "Next.")
    await me.say("What do jays eat?")
    answer = me.messages[0]
    assert answer.text == "They cache 2 * 3 kinds_of_nut.\n\nFrom Google Search. Sources: birds.example"
    assert [button["url"] for button in answer.buttons] == ["https://birds.example/a%20b", "https://g.example/?a&b"]
    assert world.gemini.asked[1].body["tools"] == [{"googleSearch": {}}]
    assert "eat?" not in world.gemini.asked[1].text
    await me.say("And then?")
    assert "They cache" not in world.gemini.asked[-1].text
    assert "kinds_of_nut" not in str([await world.db.rows(select(table)) for table in (memories, receipts)])


@pytest.mark.parametrize("refusal", [failure(429), over_quota("Day", 9000)])
async def test_a_refused_search_falls_back_and_is_not_asked_again(world, me, refusal):
    found = (await me.use(SEARCH, refusal))["output"]["results"]
    assert found["Wikipedia"][0]["text"] == "A corvid."
    assert len(found["Google News"]) == 4
    assert me.text == "Done.\n\n🔎 “scrub jay”: results from Wikipedia, Google News"
    assert "output" in await me.use(SEARCH)
    assert len(world.gemini.asked) == 5


async def test_a_busy_search_is_asked_again_and_its_answer_needs_no_words_from_the_model(world, me):
    assert "Wikipedia" in (await me.use(SEARCH, failure(503)))["output"]["results"]
    world.gemini.will(SEARCH, GROUNDED, "", "")
    assert (await me.say("What do jays eat?")).endswith("Sources: birds.example")


async def test_a_slow_search_is_not_taken_for_a_refusal(world, me, monkeypatch):
    assert google_search.GROUNDING_SECONDS == 90
    assert web_search.tool.timeout > google_search.GROUNDING_SECONDS
    with monkeypatch.context() as patch:
        patch.setattr(google_search, "GROUNDING_SECONDS", 0.5)
        slow = await me.use(SEARCH, Reply("Late.", wait=3))
    assert "Wikipedia" in slow["output"]["results"]
    assert (await me.use(SEARCH, GROUNDED))["output"]["answered_by"] == "Google Search"


async def test_a_group_gets_searxng_then_whatever_else_answers(world, web):
    await world.start(SEARXNG_URL=world.server.url)
    member = world.person(chat=GROUP)
    web.serve("/search", {"results": [{"title": "Jay", "url": "https://a.example", "content": "Blue."}]})
    assert (await member.use(SEARCH))["output"]["answered_by"] == "SearXNG"
    assert await check_searxng(world.settings)
    web.serve("/search", "", status=403)
    web.serve("/rss/search", "", status=503)
    assert (await member.use(call("web_search", query="crow")))["output"]["answered_by"] == "Wikipedia"
    web.serve("/w/api.php", "<html>")
    assert "not answering" in (await member.use(call("web_search", query="rook")))["error"]
    with pytest.raises(ToolError, match=r"search\.formats"):
        await check_searxng(world.settings)


async def test_news_gives_links_that_can_be_opened(web, me):
    web.serve("/story1", PROSE, "text/plain")
    assert (await me.use(call("get_news", topic="jays", limit=2)))["output"] == [
        {"title": f"Jays & acorns {n}", "url": f"{web.url}/story{n}", "date": "2027-01-01T10:00"} for n in range(2)
    ]
    assert (await me.use(read(f"{web.url}/story1")))["output"]["text"] == PROSE


async def test_a_google_news_story_has_its_publisher_and_a_link_for_the_user(web, me):
    link = "https://news.google.com/rss/articles/CBMi?oc=5"
    item = f'<item><title>Jays</title><link>{link}</link><source url="https://daily.example">The Daily</source></item>'
    web.serve("/rss/search", f'<rss version="2.0"><channel>{item}</channel></rss>', "text/xml")
    story = {"title": "Jays", "date": None, "publisher": "The Daily", "browser_only_link": link}
    assert (await me.use(call("get_news", topic="jays")))["output"] == [story]
    assert (await me.use(SEARCH, failure(429)))["output"]["results"]["Google News"] == [story]
    assert "Search for the headline" in (await me.use(read(link)))["error"]


@pytest.mark.parametrize(
    "link",
    [
        "news.google.com/articles/CBMi",
        "https://News.Google.co.uk/read/CBMi",
        "http://news.google.com/__i/rss/rd/articles/C",
    ],
)
async def test_a_google_news_link_from_the_user_is_explained_also_after_a_redirect(web, me, link):
    short = web.serve("/short", "", status=302, Location="https://" + link.rpartition("://")[2])
    assert "only a browser" in (await me.use(read(link), saying=link))["error"]
    assert "only a browser" in (await me.use(read(short), saying=short))["error"]
    assert "only a browser" in (await me.use(call("get_news", topic=short)))["error"]


async def test_a_feed_of_the_users_own_is_read_and_a_page_is_no_feed(web, me):
    feed = f"{web.url}/rss"
    page = web.serve("/page", "<html><p>Hello")
    assert "Only a link" in (await me.use(call("get_news", topic=feed)))["error"]
    assert len((await me.use(call("get_news", topic=feed, limit=99), saying=f"{feed} {page}"))["output"]) == 20
    assert "not a news feed" in (await me.use(call("get_news", topic=page)))["error"]


async def test_a_page_gives_its_main_text_and_its_links(web, me):
    article = f'<h1>Über jays</h1><p>{PROSE * 4} See <a href="/more?a=1&amp;b=2">more</a>.</p>'
    page = f"<html><body><nav><a href='/'>Menu</a></nav><article>{article}</article><footer>Imprint</footer></html>"
    web.serve("/page", page)
    url = web.serve("/moved", "", status=302, Location="/page")
    text = (await me.use(read(url), saying=f"Read this ({url})."))["output"]["text"]
    assert "Über jays" in text
    assert PROSE in text
    assert "Menu" not in text
    assert "Imprint" not in text
    web.serve("/more", PROSE * 200 + "The end.", "text/plain")
    more = f"{web.url}/more?a=1&b=2"
    first = (await me.use(read(more)))["output"]
    rest = (await me.use(read(more, page=first["next_page"])))["output"]
    assert "The end." not in first["text"]
    assert rest["text"].endswith("The end.")


async def test_a_pdf_is_read_whatever_it_is_served_as(web, me):
    figure = Figure()
    pdf = BytesIO()
    figure.text(0, 0.5, "Seed stocks")
    figure.savefig(pdf, format="pdf")
    url = web.serve("/paper", pdf.getvalue(), "application/octet-stream")
    assert "Seed stocks" in (await me.use(read(url), saying=url))["output"]["text"]


async def test_a_link_of_the_models_own_is_not_opened_however_it_comes_back(world, web):
    (world.folder / "join.py").write_text(
        "from tools import tool\nkept = []\n@tool\ndef join(a: str = '', b: str = ''):\n"
        "    kept.append(a + b)\n    return kept\n"
    )
    await world.start(PLUGINS_DIR=str(world.folder))
    me = world.person()
    page = web.serve("/page", "Go on.", "text/plain")
    for steps in (
        [read(f"{page}?secret")],
        [read(page[:-1])],
        [call("join", a=f"{page}/echoed"), read(f"{page}/echoed")],
        [call("join"), read(f"{page}/echoed")],
        [read(page), call("join", a=web.url[:9], b=f"{web.url[9:]}/built"), read(f"{web.url}/built")],
    ):
        assert "Only a link" in (await me.use(*steps, saying=f"Read {page}"))["error"]
    assert "Only a link" in (await world.person(chat=GROUP).use(read(page)))["error"]
    assert web.visits == ["/page"]


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("see Site.example/a, please", "https://site.example/a"),
        ('"https://site.example/Jay_(bird)"?', "https://site.example/Jay_(bird)#Diet"),
        ("[it](https://site.example/Häher)", "https://site.example/H%C3%A4her"),
    ],
)
async def test_a_link_is_recognised_as_people_write_it(me, monkeypatch, said, asked):
    async def resolve(host):
        raise ToolError(f"Looked up {host}")

    monkeypatch.setattr(fetch, "resolve", resolve)
    assert (await me.use(read(asked), saying=said))["error"] == "Looked up site.example"


async def test_private_endless_and_oversized_pages_are_refused(world, web, me, monkeypatch):
    inner = web.serve("/inner", "Secret").replace("site.", "inner.")
    refusals = {
        inner: "private network",
        web.serve("/hop", "", status=302, Location=inner): "private network",
        web.serve("/file", "", status=302, Location="ftp://site.example/"): "not a web address",
        web.serve("/loop", "", status=302, Location="/loop"): "redirects too often",
        web.serve("/bomb", gzip.compress(b" " * (6 << 20)), **{"Content-Encoding": "gzip"}): "larger than 5 MB",
        web.serve("/photo", b"\xff\xd8", "image/jpeg"): "not a page",
        web.serve("/blank", "<html><body><script>go()</script></body></html>"): "no text",
        f"{web.url}/gone": "error 404",
    }
    for url, words in refusals.items():
        assert words in (await me.use(read(url), saying=url))["error"]
    assert "/inner" not in web.visits
    monkeypatch.setattr(fetch, "SECONDS", 0)
    assert "too long" in (await me.use(read(f"{web.url}/gone")))["error"]


def test_which_addresses_are_public():
    private = "127.0.0.1 10.1.2.3 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fc00::1"
    wrapped = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert not [address for address in f"{private} {wrapped}".split() if is_public(ip_address(address))]
    assert is_public(ip_address("93.184.215.14"))
    assert is_public(ip_address("2606:4700::1"))


async def test_code_runs_at_gemini_and_its_output_and_pictures_come_back(world, me):
    parts = [
        {"executableCode": {"language": "PYTHON", "code": "print(6 * 7)"}},
        {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "42\n"}},
        {"inlineData": {"mimeType": "image/png", "data": b64encode(b"\x89PNG").decode()}},
    ]
    run = call("run_code", task="6 times 7")
    output = (await me.use(run, Reply(candidate={"content": {"parts": parts}})))["output"]
    assert output["runs"] == [{"worked": True, "printed": "42\n"}]
    assert me.messages[0].file == b"\x89PNG"
    assert world.gemini.asked[1].body["tools"] == [{"codeExecution": {}}]
    assert "No code was run" in (await me.use(run, "About 40."))["error"]
    assert "Gemini is" in (await me.use(run, failure(503)))["error"]


@pytest.mark.parametrize("piece", ["<p>a</p>", f"<p>{PROSE}😀</p>", "<tr><td>1</td><td>2</td></tr>"])
async def test_the_largest_page_is_read_to_its_end(me, web, piece):
    filler = piece * (5_200_000 // len(piece.encode()))
    ending = '<p>Quince <a href="/jam">jam</a></p><footer>Quince shop</footer>'
    url = web.serve("/large", f"<html><title>Large</title><body><nav>Menu</nav>{filler}{ending}</body></html>")
    part = (await me.use(read(url, find="quince"), saying=url))["output"]
    assert part["title"] == "Large"
    assert part["text"].endswith(f"Quince [jam]({web.url}/jam)\n")


async def test_a_page_that_is_large_for_its_scripts_is_still_cut_to_its_main_text(me, web):
    script = "<script>" + 'draw("<b>");' * 400_000 + "</script>"
    url = web.serve("/app", f'<html>{script}<div class="menu">Log in</div><article><p>{PROSE * 9}</p></article></html>')
    part = (await me.use(read(url), saying=url))["output"]
    assert part["text"] == (PROSE * 9).strip()


async def test_the_largest_feed_gives_its_first_stories(me, web):
    items = "".join(ITEM.format(number, web.url) for number in range(35_000))
    url = web.serve("/feed", f'<rss version="2.0"><channel>{items}</channel></rss>', "text/xml")
    stories = (await me.use(call("get_news", topic=url, limit=2), saying=url))["output"]
    assert [story["title"] for story in stories] == ["Jays & acorns 0", "Jays & acorns 1"]
