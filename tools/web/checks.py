"""Whether the services for search and news answer."""

from tools.kit.checks import check, probe

from .settings import WebSettings


@check("News")
async def check_news(settings: WebSettings) -> str:
    return await probe(settings, "NEWS_URL", "/rss/search", {"q": "weather"})
