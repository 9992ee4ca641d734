"""Searching without Google: SearXNG, or else Wikipedia and the news."""

import asyncio
import re
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import NotRequired, TypeAlias, TypedDict

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import Http, ServiceError

from . import news, wikimedia
from .settings import WebSettings

SEARXNG = "SearXNG"
WIKIPEDIA = "Wikipedia"
SOURCES = (SEARXNG, WIKIPEDIA, news.SERVICE)
MOST_SEARXNG_HITS = 6
MOST_ARTICLES = 4
MOST_STORIES = 4
LONGEST_SNIPPET = 600


class Hit(TypedDict):
    title: str | None
    url: str | None
    text: str


class _SearxngResult(TypedDict, total=False):
    title: str
    url: str
    content: str | None


class _WikipediaPage(TypedDict):
    index: int  # its rank
    title: str
    fullurl: str
    extract: NotRequired[str]


Results: TypeAlias = Sequence[Hit | news.Story]


@dataclass
class Findings:
    """What each source came back with."""

    results: dict[str, Results] = field(default_factory=dict)
    failures: dict[str, ToolError] = field(default_factory=dict)
    empty: list[str] = field(default_factory=list)

    async def add(self, source: str, search: Awaitable[Results]) -> None:
        try:
            results = await search
        except ToolError as error:
            self.failures[source] = error
            return
        except (LookupError, TypeError, AttributeError):  # Its reply is not in the usual shape.
            self.failures[source] = ServiceError(source)
            return
        if results:
            self.results[source] = results
        else:
            self.empty.append(source)


async def search_fallbacks(ctx: Context, query: str) -> Findings:
    """Search the sources that there are. Raises a ToolError if none has results."""
    settings = ctx.settings_of(WebSettings)
    findings = Findings()
    if settings.searxng_url:
        await findings.add(SEARXNG, search_searxng(ctx.http, settings, query))
    if not findings.results:
        await asyncio.gather(
            findings.add(WIKIPEDIA, search_wikipedia(ctx.http, settings, query)),
            findings.add(news.SERVICE, news.search_news(ctx, query, MOST_STORIES)),
        )
    if not findings.results:
        raise _no_results(findings)
    # In a fixed order, whichever answered first.
    findings.results = {source: findings.results[source] for source in SOURCES if source in findings.results}
    return findings


async def search_searxng(http: Http, settings: WebSettings, query: str) -> list[Hit]:
    words = re.sub(r"!{2,}", "", query)  # With "!!", SearXNG redirects to another site.
    reply = await http.json(SEARXNG, f"{settings.searxng_url}/search", {"q": words, "format": "json"})
    if not isinstance(reply, dict) or "results" not in reply:
        raise ServiceError(SEARXNG)
    return [_searxng_hit(result) for result in reply["results"][:MOST_SEARXNG_HITS]]


async def search_wikipedia(http: Http, settings: WebSettings, query: str) -> list[Hit]:
    url = f"{settings.wikipedia_url}/w/api.php"
    search = {"action": "query", "generator": "search", "gsrsearch": query, "gsrlimit": MOST_ARTICLES, "format": "json"}
    shape = {"prop": "extracts|info", "inprop": "url", "exintro": 1, "explaintext": 1, "exchars": 900}
    params = search | shape | {"formatversion": 2}
    user_agent = wikimedia.user_agent(settings.contact)
    try:
        reply = await http.json(WIKIPEDIA, url, params, max_age=300, user_agent=user_agent)
    except ServiceError as error:
        if error.status in wikimedia.REFUSALS:
            raise wikimedia.refusal(settings.contact) from None
        raise
    if not isinstance(reply, dict) or "error" in reply:  # Its API reports errors with the status 200.
        raise ServiceError(WIKIPEDIA)
    pages: list[_WikipediaPage] = reply.get("query", {}).get("pages", [])
    ranked = sorted(pages, key=lambda page: page["index"])
    return [Hit(title=page["title"], url=page["fullurl"], text=page.get("extract", "")) for page in ranked]


def _searxng_hit(result: _SearxngResult) -> Hit:
    snippet = result.get("content") or ""
    return Hit(title=result.get("title"), url=result.get("url"), text=snippet[:LONGEST_SNIPPET])


def _no_results(findings: Findings) -> ToolError:
    reasons = [f"{source} was not searched: {error}" for source, error in findings.failures.items()]
    if findings.empty:
        reasons.append(f"Only {' and '.join(findings.empty)} could be searched. Nothing came up: try fewer words.")
    return ToolError(" ".join(reasons))
