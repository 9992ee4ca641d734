"""Opening a link that a user or a tool gave."""

import re
from dataclasses import dataclass

from tools.kit import links
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.fetch import Fetched, FetchHooks, fetch_public

from . import wikimedia
from .settings import WebSettings

MOST_BYTES = 5 << 20
GOOGLE_NEWS = r"(https?://)?news\.google(\.\w+){1,2}\.?(:\d+)?"
STORY_PATH = r"/([\w/]+/)?(articles|read)/"


@dataclass(frozen=True)
class _WebHooks(FetchHooks):
    """Refuses Google News stories, and tells the contact to Wikimedia's sites alone."""

    settings: WebSettings

    def check_address(self, url: str) -> None:
        if is_browser_only(self.settings, url):
            message = "That leads to a Google News link, which only a browser can open. Do not try it again."
            hint = "Search for the headline with web_search, or ask the user to tap the link and send where it leads."
            raise ToolError(message, hint=hint)

    def user_agent(self, host: str) -> str:
        if wikimedia.is_host(host):
            return wikimedia.user_agent(self.settings.contact)
        return super().user_agent(host)

    def status_error(self, host: str, status: int) -> ToolError:
        if wikimedia.is_host(host) and status in wikimedia.REFUSALS:
            return wikimedia.refusal(self.settings.contact)
        return super().status_error(host, status)


async def open_link(ctx: Context, url: str) -> Fetched:
    """Fetch a link that a user or a tool gave, unless it is, or leads to, a Google News story."""
    hooks = _WebHooks(ctx.settings_of(WebSettings))
    hooks.check_address(url.strip())
    return await fetch_public(links.require_supplied(ctx, url), MOST_BYTES, hooks)


def is_browser_only(settings: WebSettings, url: str) -> bool:
    """Whether this is a story's link at Google News, which leads on to its publisher through JavaScript."""
    pattern = f"({GOOGLE_NEWS}|{re.escape(settings.news_url)}){STORY_PATH}"
    return re.match(pattern, url, re.IGNORECASE) is not None
