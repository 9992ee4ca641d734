"""Headlines, from RSS."""

import re
from functools import partial
from typing import Any

from babel.core import get_global

from tools.kit import links
from tools.kit.child_process import in_child
from tools.kit.context import Context, Settings
from tools.kit.errors import ToolError
from tools.kit.fetch import Fetched, fetch_public
from tools.kit.language import N_
from tools.kit.times import iso
from tools.kit.tool import tool

from .parsers import stories

SERVICE = "Google News"
MOST_STORIES = 20
FEED_BYTES = 5 << 20
GOOGLE_NEWS = r"(https?://)?news\.google(\.\w+){1,2}\.?(:\d+)?"
STORY_PATH = r"/([\w/]+/)?(articles|read)/"


@tool(
    example=N_("What is the news on fusion power?"),
    status=N_("Reading the news"),
    outside=True,
    gives_links=True,
    timeout=35,
)
async def get_news(ctx: Context, topic: str = "", limit: int = 5) -> list[dict[str, Any]]:
    """Latest headlines. A browser_only_link is for the user to tap: to read that story, web_search its title.

    Args:
        topic: Search words or a feed's URL. Omit for top stories.
    """
    limit = max(1, min(limit, MOST_STORIES))
    if topic.startswith(("http://", "https://")):
        return await _read(ctx, (await open_link(ctx, topic, FEED_BYTES)).content, limit)
    return await search_news(ctx, topic.strip(), limit)


async def search_news(ctx: Context, words: str, limit: int) -> list[dict[str, Any]]:
    language, *_script, country = get_global("likely_subtags").get(ctx.user.language[:2], "en_US").split("_")
    query = {"hl": f"{language}-{country}", "gl": country, "ceid": f"{country}:{language}"}
    path, query = ("/rss/search", {"q": words} | query) if words else ("/rss", query)
    feed = await ctx.http.get(SERVICE, ctx.settings.news_url + path, query, max_age=300)
    return await _read(ctx, feed.content, limit)


async def open_link(ctx: Context, url: str, most_bytes: int) -> Fetched:
    """Fetch a link that a user or a tool gave, unless it is, or leads to, a Google News story."""
    check = partial(_refuse_browser_only, ctx.settings)
    check(url.strip())
    return await fetch_public(links.supplied(ctx, url), most_bytes, contact=ctx.settings.contact, check=check)


def _is_browser_only(settings: Settings, url: str) -> bool:
    """A story's link at Google News leads on to its publisher through JavaScript."""
    return re.match(f"({GOOGLE_NEWS}|{re.escape(settings.news_url)}){STORY_PATH}", url, re.IGNORECASE) is not None


def _refuse_browser_only(settings: Settings, url: str) -> None:
    if _is_browser_only(settings, url):
        raise ToolError(
            "That leads to a Google News link, which only a browser can open. Do not try it again.",
            hint="Search for the headline with web_search, or ask the user to tap the link and send where it leads.",
        )


async def _read(ctx: Context, feed: bytes, limit: int) -> list[dict[str, Any]]:
    found = await in_child(stories, feed, limit)
    for story in found:
        if story["date"]:
            story["date"] = iso(story["date"], ctx.user.zone)
        if _is_browser_only(ctx.settings, story["url"] or ""):
            story["browser_only_link"] = story.pop("url")
    return found
