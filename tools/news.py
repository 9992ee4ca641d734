"""Headlines, from RSS."""

from typing import Any

from babel.core import get_global

from .isolated.web import stories
from .kit import links
from .kit.child import in_child
from .kit.clock import iso
from .kit.context import Context
from .kit.fetch import fetch_public
from .kit.language import N_
from .kit.tool import tool

SERVICE = "Google News"
MOST_STORIES = 20
FEED_BYTES = 5 << 20


@tool(
    example=N_("What is the news on fusion power?"),
    status=N_("Reading the news"),
    outside=True,
    gives_links=True,
    timeout=35,
)
async def get_news(ctx: Context, topic: str = "", limit: int = 5) -> list[dict[str, Any]]:
    """Latest headlines.

    Args:
        topic: Search words or a feed's URL. Omit for top stories.
    """
    limit = max(1, min(limit, MOST_STORIES))
    if topic.startswith(("http://", "https://")):
        return await _read(ctx, (await fetch_public(links.supplied(ctx, topic), FEED_BYTES)).content, limit)
    return await search_news(ctx, topic.strip(), limit)


async def search_news(ctx: Context, words: str, limit: int) -> list[dict[str, Any]]:
    language, *_script, country = get_global("likely_subtags").get(ctx.user.language[:2], "en_US").split("_")
    query = {"hl": f"{language}-{country}", "gl": country, "ceid": f"{country}:{language}"}
    path, query = ("/rss/search", {"q": words} | query) if words else ("/rss", query)
    feed = await ctx.http.get(SERVICE, ctx.settings.news_url + path, query, max_age=300)
    return await _read(ctx, feed.content, limit)


async def _read(ctx: Context, feed: bytes, limit: int) -> list[dict[str, Any]]:
    found = await in_child(stories, feed, limit)
    return [story | {"date": story["date"] and iso(story["date"], ctx.user.zone)} for story in found]
