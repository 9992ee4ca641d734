"""The settings for search and news."""

import re
from typing import Annotated

from pydantic import AfterValidator

from tools.kit.settings import Address, SettingsSection

# Neither allows a space, a bracket or a line break, which would end the contact's place in a header.
EMAIL_ADDRESS = re.compile(r"[\w.%+-]+@[\w-]+(\.[\w-]+)+", re.ASCII)
WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#][\w.~:/?#@!&*+,=%-]*)?", re.ASCII)
LONGEST_CONTACT = 200


def _validate_contact(value: str) -> str:
    contact = value.strip().removeprefix("mailto:")
    if len(contact) > LONGEST_CONTACT or not (EMAIL_ADDRESS.fullmatch(contact) or WEB_ADDRESS.fullmatch(contact)):
        raise ValueError("it should be an email address or an https:// address, in ASCII, with no spaces or brackets")
    return contact


class WebSettings(SettingsSection):
    contact: Annotated[str, AfterValidator(_validate_contact)] | None = None
    """Your email address or a URL. Wikipedia may refuse requests without it, and only Wikimedia's sites get it."""
    searxng_url: Address | None = None
    """A SearXNG server with JSON output on, for web search where Gemini's is not to be had."""
    news_url: Address = "https://news.google.com"
    """Scheme and host of the news search."""
    wikipedia_url: Address = "https://en.wikipedia.org"
    """Scheme and host of Wikipedia."""
