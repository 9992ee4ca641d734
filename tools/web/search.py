"""Searching the web: Google through Gemini where that is allowed, and else SearXNG, or Wikipedia and the news."""

import asyncio
import re
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from string import punctuation
from typing import Any
from urllib.parse import quote

from memory.transcripts import stock_phrase
from tools.kit import wikimedia
from tools.kit.changes import changing
from tools.kit.checks import check
from tools.kit.context import Context, Settings
from tools.kit.errors import ToolError
from tools.kit.http import Http, ServiceError
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.results import Outcome, ToolResult
from tools.kit.tool import tool

from .news import SERVICE as NEWS
from .news import search_news

GROUNDING_SECONDS = 90
FALLBACK_SECONDS = 40
FIRST_REST, LONGEST_REST = 600, 6 * 3600
SOURCES = ("SearXNG", "Wikipedia", NEWS)
TIMED_OUT = (408, 499)
MOST_RESULTS, MOST_BUTTONS = 6, 40
SHOWN = stock_phrase("Google's answer and its sources have been sent to the user. Do not repeat or reword it.")
Results = list[dict[str, Any]]


@dataclass
class Rest:
    """A free key is refused every time, at the cost of a request, so each refusal in a row doubles the pause."""

    until: float = 0
    seconds: float = FIRST_REST


_rest = Rest()


@tool(
    example=N_("Who won the last Tour de France?"),
    status=N_("Searching"),
    outside=True,
    gives_links=True,
    timeout=GROUNDING_SECONDS + FALLBACK_SECONDS,
)
async def web_search(ctx: Context, query: str) -> ToolResult[dict[str, Any]]:
    """Search the web for current or little-known facts."""
    if not 0 < len(query := " ".join(query.split())) <= 400:
        raise ToolError("Give a query of 1 to 400 characters.")
    if answer := await _grounded(ctx, query):
        async with changing(ctx, acts=False) as change:
            await change.send(answer)
            stored = {"answered_by": "Google Search", "note": SHOWN}
            change.done(stored, outcome=Outcome.ANSWERED)
            return ToolResult(stored | {"answer": answer.text}, outcome=Outcome.ANSWERED)
    found, failures = await _ungrounded(ctx, query)
    sources = ", ".join(found)
    output: dict[str, Any] = {"answered_by": sources, "results": found}
    lines = ["🔎 " + _("“{query}”: results from {sources}", query=query, sources=sources)]
    if failures:
        output["not_searched"] = {source: str(error) for source, error in failures.items()}
        lines += [f"⚠️ {error.for_user()}" for error in failures.values()]
    async with changing(ctx, acts=False) as change:
        return change.done(output, "\n".join(lines))


async def _grounded(ctx: Context, query: str) -> Outgoing | None:
    """Google's terms have this answer go unaltered to the asker alone, along with its suggestions."""
    if not (ctx.services.research and ctx.viewer.private) or time.monotonic() < _rest.until:
        return None
    try:
        answer = await asyncio.wait_for(
            ctx.services.research.search(ctx.user.id, query, ctx.now.date()), GROUNDING_SECONDS
        )
    except TimeoutError:
        return None
    except ToolError as error:
        if _is_refusal(error):
            _rest.until = time.monotonic() + _rest.seconds
            _rest.seconds = min(2 * _rest.seconds, LONGEST_REST)
        return None
    _rest.seconds = FIRST_REST
    if not answer:
        return None
    rows = [[_link(*source)] for source in answer.sources[:MOST_BUTTONS]]
    rows += [[_link(f"🔎 {words}", url)] for words, url in answer.suggestions[:MOST_BUTTONS]]
    titles = dict.fromkeys(source.title for source in answer.sources)
    credit = _("From Google Search. Sources: {sources}", sources=", ".join(titles) or "Google")
    if answer.is_cut:
        credit = _("The answer was cut off at the model's length limit.") + f"\n{credit}"
    return Outgoing(f"{answer.text}\n\n{credit}", rows)


def _is_refusal(error: ToolError) -> bool:
    """Being busy, slow or out of reach is no refusal."""
    if not isinstance(error, ServiceError):
        return True
    return error.status is not None and error.status < 500 and error.status not in TIMED_OUT


def _link(label: str, url: str) -> Button:
    return Button(label, url=quote(url, safe=punctuation))  # Some hold spaces, for which Telegram drops every button.


async def _ungrounded(ctx: Context, query: str) -> tuple[dict[str, Results], dict[str, ToolError]]:
    """The results of each source that has any, and the error of each that could not be searched."""
    found: dict[str, Results] = {}
    failures: dict[str, ToolError] = {}
    empty: list[str] = []

    async def ask(source: str, search: Awaitable[Results]) -> None:
        try:
            results = await search
        except ToolError as error:
            failures[source] = error
            return
        except (LookupError, TypeError, AttributeError):  # Its reply is not in the usual shape.
            failures[source] = ServiceError(source)
            return
        if results:
            found[source] = results
        else:
            empty.append(source)

    if ctx.settings.searxng_url:
        await ask("SearXNG", _searxng(ctx.http, ctx.settings, query))
    if not found:
        wikipedia = ask("Wikipedia", _wikipedia(ctx.http, ctx.settings, query))
        news = ask(NEWS, search_news(ctx, query, 4))
        await asyncio.gather(wikipedia, news)
    if not found:
        reasons = [f"{source} was not searched: {error}" for source, error in failures.items()]
        if empty:
            reasons.append(f"Only {' and '.join(empty)} could be searched. Nothing came up: try fewer words.")
        raise ToolError(" ".join(reasons))
    return {source: found[source] for source in SOURCES if source in found}, failures


async def _searxng(http: Http, settings: Settings, query: str) -> Results:
    words = re.sub(r"!{2,}", "", query)  # With "!!", SearXNG redirects to another site.
    reply = await http.json("SearXNG", f"{settings.searxng_url}/search", {"q": words, "format": "json"})
    if not isinstance(reply, dict) or "results" not in reply:
        raise ServiceError("SearXNG")
    hits = reply["results"][:MOST_RESULTS]
    return [
        {"title": hit.get("title"), "url": hit.get("url"), "text": (hit.get("content") or "")[:600]} for hit in hits
    ]


async def _wikipedia(http: Http, settings: Settings, query: str) -> Results:
    search = {"action": "query", "generator": "search", "gsrsearch": query, "gsrlimit": 4, "format": "json"}
    shape = {"prop": "extracts|info", "inprop": "url", "exintro": 1, "explaintext": 1, "exchars": 900}
    url = f"{settings.wikipedia_url}/w/api.php"
    params = search | shape | {"formatversion": 2}
    try:
        reply = await http.json(
            "Wikipedia", url, params, max_age=300, user_agent=wikimedia.user_agent(settings.contact)
        )
    except ServiceError as error:
        if error.status in wikimedia.REFUSALS:
            raise wikimedia.refusal(settings.contact) from None
        raise
    if not isinstance(reply, dict) or "error" in reply:  # Its API reports errors with the status 200.
        raise ServiceError("Wikipedia")
    pages = sorted(reply.get("query", {}).get("pages", []), key=lambda page: page["index"])
    return [{"title": page["title"], "url": page["fullurl"], "text": page.get("extract", "")} for page in pages]


@check("Wikipedia")
async def check_wikipedia(settings: Settings) -> str:
    http = Http()
    try:
        async with http.client:
            await _wikipedia(http, settings, "scrub jay")
    except ServiceError:
        raise ToolError("The service at WIKIPEDIA_URL gives no results. Only web search is affected.") from None
    return "it answers" if settings.contact else "it answers, though it may stop unless CONTACT is set"


@check("SearXNG", needs=("SEARXNG_URL",))
async def check_searxng(settings: Settings) -> str:
    http = Http()
    try:
        async with http.client:
            await _searxng(http, settings, "scrub jay")
    except ServiceError:
        raise ToolError(
            "SEARXNG_URL gives no JSON. Check it, and list json under search.formats in settings.yml."
        ) from None
    return "it answers in JSON"
