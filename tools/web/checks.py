"""Whether the services for search and news answer."""

from tools.kit.checks import check, probe
from tools.kit.errors import ToolError
from tools.kit.http import Http, ServiceError

from .fallback_search import search_searxng, search_wikipedia
from .settings import WebSettings

QUERY = "scrub jay"


@check("SearXNG", needs=("SEARXNG_URL",))
async def check_searxng(settings: WebSettings) -> str:
    http = Http()
    try:
        async with http.client:
            await search_searxng(http, settings, QUERY)
    except ServiceError:
        reason = "SEARXNG_URL gives no JSON. Check it, and list json under search.formats in settings.yml."
        raise ToolError(reason) from None
    return "it answers in JSON"


@check("Wikipedia")
async def check_wikipedia(settings: WebSettings) -> str:
    http = Http()
    try:
        async with http.client:
            await search_wikipedia(http, settings, QUERY)
    except ServiceError:
        raise ToolError("The service at WIKIPEDIA_URL gives no results. Only web search is affected.") from None
    if settings.contact:
        return "it answers"
    return "it answers, though it may stop unless CONTACT is set"


@check("News")
async def check_news(settings: WebSettings) -> str:
    return await probe(settings, "NEWS_URL", "/rss/search", {"q": "weather"})
