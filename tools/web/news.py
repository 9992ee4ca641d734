"""Headlines, from RSS."""

from typing import NotRequired, TypedDict

from babel.core import get_global

from tools.kit.child_process import ALL_MEGABYTES, SMALL_JOB_MEGABYTES, in_child
from tools.kit.context import Context
from tools.kit.spool import Content
from tools.kit.times import iso

from .opening import is_browser_only
from .parsers import FeedEntry, parse_feed
from .settings import WebSettings

SERVICE = "Google News"
SMALL_FEED_BYTES = 300_000


class Story(TypedDict):
    """A headline as the model gets it, with either `url` or `browser_only_link`."""

    title: str
    url: NotRequired[str | None]
    date: str | int | None  # 0 where the feed gives the start of 1970.
    publisher: NotRequired[str]
    browser_only_link: NotRequired[str | None]


async def search_news(ctx: Context, words: str, limit: int) -> list[Story]:
    """Search the news in the user's language. With no words, get the top stories."""
    locale = get_global("likely_subtags").get(ctx.user.language[:2], "en_US")
    language, *_script, country = locale.split("_")
    query = {"hl": f"{language}-{country}", "gl": country, "ceid": f"{country}:{language}"}
    url = f"{ctx.settings_of(WebSettings).news_url}/rss"
    if words:
        url += "/search"
        query = {"q": words} | query
    feed = await ctx.http.get(SERVICE, url, query, max_age=300)
    return await read_feed(ctx, feed.content, limit)


async def read_feed(ctx: Context, feed: Content, limit: int) -> list[Story]:
    megabytes = SMALL_JOB_MEGABYTES if len(feed) < SMALL_FEED_BYTES else ALL_MEGABYTES
    entries = await in_child(parse_feed, feed, limit, megabytes=megabytes)
    return [_story(ctx, entry) for entry in entries]


def _story(ctx: Context, entry: FeedEntry) -> Story:
    story = Story(title=entry.title, url=entry.url, date=entry.published)
    if entry.published:
        story["date"] = iso(entry.published, ctx.user.zone)
    if entry.publisher:
        story["publisher"] = entry.publisher
    if is_browser_only(ctx.settings_of(WebSettings), entry.url or ""):
        story["browser_only_link"] = story.pop("url")
    return story
