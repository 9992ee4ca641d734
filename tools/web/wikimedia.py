"""Naming the bot's owner to Wikipedia and its sister sites, which refuse a program that gives no contact."""

from tools.kit.errors import ToolError
from tools.kit.http import PRODUCT, USER_AGENT
from tools.kit.language import N_

DOMAINS = (
    "mediawiki.org",
    "w.wiki",
    "wikibooks.org",
    "wikidata.org",
    "wikifunctions.org",
    "wikimedia.org",
    "wikinews.org",
    "wikipedia.org",
    "wikiquote.org",
    "wikisource.org",
    "wikiversity.org",
    "wikivoyage.org",
    "wiktionary.org",
)
REFUSALS = (403, 429)


def is_host(host: str) -> bool:
    name = host.lower().removesuffix(".")
    return any(name == domain or name.endswith(f".{domain}") for domain in DOMAINS)


def user_agent(contact: str | None) -> str:
    return f"{PRODUCT} ({contact})" if contact else USER_AGENT


def refusal(contact: str | None) -> ToolError:
    if contact:
        return ToolError(N_("Wikipedia refuses this bot. Its owner should check CONTACT, or try again later."))
    return ToolError(N_("Wikipedia refuses this bot until its owner sets CONTACT to an email address or a URL."))
