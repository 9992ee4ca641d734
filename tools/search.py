"""Searching the web: Google through Gemini where that is allowed, and else SearXNG, or Wikipedia and the news."""

import asyncio
import html
import re
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from string import punctuation
from typing import Any
from urllib.parse import quote, quote_plus

from memory.transcripts import stock_phrase

from .kit import wikimedia
from .kit.changes import changing
from .kit.context import Context, Settings
from .kit.errors import ToolError
from .kit.http import Http, ServiceError
from .kit.language import N_, _
from .kit.messages import Button, Outgoing
from .kit.tool import tool
from .kit.toolbox import Result
from .news import SERVICE as NEWS
from .news import search_news

GROUNDING_SECONDS = 90
FALLBACK_SECONDS = 40
FIRST_REST, LONGEST_REST = 600, 6 * 3600
SOURCES = ("SearXNG", "Wikipedia", NEWS)
TIMED_OUT = (408, 499)
MOST_RESULTS, MOST_BUTTONS = 6, 40
INSTRUCTION = "Search the web, then answer briefly, in the language of the question, as plain text without Markdown."
SHOWN = stock_phrase("Google's answer and its sources have been sent to the user. Do not repeat or reword it.")
SUGGESTION = re.compile(r'<a\b[^>]*\bhref="([^"]+)"[^>]*>([^<]+)</a>')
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
async def web_search(ctx: Context, query: str) -> dict[str, Any]:
    """Search the web for current or little-known facts."""
    if not 0 < len(query := " ".join(query.split())) <= 400:
        raise ToolError("Give a query of 1 to 400 characters.")
    if answer := await _grounded(ctx, query):
        async with changing(ctx, acts=False) as change:
            await change.send(answer)
            return change.done({"answered_by": "Google Search", "note": SHOWN}) | {"answer": answer.text}
    found, failures = await _ungrounded(ctx, query)
    sources = ", ".join(found)
    output: dict[str, Any] = {"answered_by": sources, "results": found}
    lines = ["🔎 " + _("“{query}”: results from {sources}", query=query, sources=sources)]
    if failures:
        output["not_searched"] = {source: str(error) for source, error in failures.items()}
        lines += [f"⚠️ {error.for_user()}" for error in failures.values()]
    async with changing(ctx, acts=False) as change:
        return change.done(output, "\n".join(lines))


def has_answered(result: Result) -> bool:
    """Whether the user has had Google's answer, so that the model need add nothing."""
    return isinstance(output := result.response.get("output"), dict) and output.get("note") == SHOWN


async def _grounded(ctx: Context, query: str) -> Outgoing | None:
    """Google's terms have this answer go unaltered to the asker alone, along with its suggestions."""
    if not (ctx.services.research and ctx.viewer.private) or time.monotonic() < _rest.until:
        return None
    body = {
        "systemInstruction": {"parts": [{"text": f"{INSTRUCTION} Today is {ctx.now:%Y-%m-%d}."}]},
        "contents": [{"role": "user", "parts": [{"text": query}]}],
        "tools": [{"googleSearch": {}}],
    }
    try:
        reply = await asyncio.wait_for(ctx.services.research(ctx.user.id, "search", body), GROUNDING_SECONDS)
    except TimeoutError:
        return None
    except ToolError as error:
        if _is_refusal(error):
            _rest.until = time.monotonic() + _rest.seconds
            _rest.seconds = min(2 * _rest.seconds, LONGEST_REST)
        return None
    _rest.seconds = FIRST_REST
    candidate = (reply.get("candidates") or [{}])[0]
    parts, grounding = candidate.get("content", {}).get("parts", []), candidate.get("groundingMetadata", {})
    answer = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    pages = (chunk.get("web", {}) for chunk in grounding.get("groundingChunks", []))
    sources = {page["uri"]: page.get("title") or page["uri"] for page in pages if "uri" in page}
    if not (answer.strip() and (sources or grounding.get("webSearchQueries"))):
        return None  # It answered from its own head, or not at all.
    rows = [[_link(title, url)] for url, title in sources.items()][:MOST_BUTTONS]
    rows += [[_link(f"🔎 {words}", url)] for url, words in _suggestions(grounding)][:MOST_BUTTONS]
    credit = _("From Google Search. Sources: {sources}", sources=", ".join(dict.fromkeys(sources.values())) or "Google")
    if candidate.get("finishReason") == "MAX_TOKENS":
        credit = _("The answer was cut off at the model's length limit.") + f"\n{credit}"
    return Outgoing(f"{answer}\n\n{credit}", rows)


def _is_refusal(error: ToolError) -> bool:
    """Being busy, slow or out of reach is no refusal."""
    if not isinstance(error, ServiceError):
        return True
    return error.status is not None and error.status < 500 and error.status not in TIMED_OUT


def _suggestions(grounding: dict[str, Any]) -> list[tuple[str, str]]:
    chips = SUGGESTION.findall(grounding.get("searchEntryPoint", {}).get("renderedContent", ""))
    searched = filter(None, grounding.get("webSearchQueries", []))
    return [(html.unescape(url), html.unescape(words)) for url, words in chips] or [
        (f"https://www.google.com/search?q={quote_plus(words)}", words) for words in searched
    ]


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


async def check_wikipedia(settings: Settings) -> str:
    http = Http()
    try:
        async with http.client:
            await _wikipedia(http, settings, "scrub jay")
    except ServiceError:
        raise ToolError("The service at WIKIPEDIA_URL gives no results. Only web search is affected.") from None
    return "it answers" if settings.contact else "it answers, though it may stop unless CONTACT is set"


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
