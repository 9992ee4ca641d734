"""The tools for news, pages and search."""

from typing import NotRequired, TypedDict

from memory.transcripts import stock_phrase
from tools.kit.abilities import Ability
from tools.kit.changes import changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.results import Outcome, ToolResult
from tools.kit.tool import tool

from .fallback_search import Findings, Results, search_fallbacks
from .google_search import GROUNDING_SECONDS, ask_google
from .news import Story, read_feed, search_news
from .opening import open_link
from .parsers import PagePart, parse_page

MOST_STORIES = 20
LONGEST_QUERY = 400
FALLBACK_SECONDS = 40
SHOWN = stock_phrase("Google's answer and its sources have been sent to the user. Do not repeat or reword it.")
ABILITY = Ability("web_search", "🔎", N_("Search, news and web pages"), N_("Who won the Tour de France?"), place=80)


class GoogleOutput(TypedDict):
    answered_by: str
    note: str
    answer: NotRequired[str]  # The model reads it, but it is not stored.


class FallbackOutput(TypedDict):
    answered_by: str
    results: dict[str, Results]  # by source
    not_searched: NotRequired[dict[str, str]]  # The reason, by source.


@tool(
    example=N_("What is the news on fusion power?"),
    status=N_("Reading the news"),
    outside=True,
    gives_links=True,
    timeout=35,
)
async def get_news(ctx: Context, topic: str = "", limit: int = 5) -> list[Story]:
    """Latest headlines. A browser_only_link is for the user to tap: to read that story, web_search its title.

    Args:
        topic: Search words or a feed's URL. Omit for top stories.
    """
    limit = max(1, min(limit, MOST_STORIES))
    if topic.startswith(("http://", "https://")):
        feed = await open_link(ctx, topic)
        return await read_feed(ctx, feed.content, limit)
    return await search_news(ctx, topic.strip(), limit)


@tool(
    example=N_("Summarise https://en.wikipedia.org/wiki/Aphelocoma"),
    status=N_("Reading the page"),
    outside=True,
    gives_links=True,
    timeout=35,
)
async def read_page(ctx: Context, url: str, page: int = 1, find: str = "") -> ToolResult[PagePart]:
    """Read a URL, exactly as the user or a tool gave it. find picks the pages with those words."""
    fetched = await open_link(ctx, url)
    part = await in_child(parse_page, fetched.content, fetched.content_type, fetched.url, page, find)
    return ToolResult(part, page=f"{part['url']} {part.get('title', '')}".strip())


@tool(
    example=N_("Who won the last Tour de France?"),
    status=N_("Searching"),
    outside=True,
    gives_links=True,
    timeout=GROUNDING_SECONDS + FALLBACK_SECONDS,
)
async def web_search(ctx: Context, query: str) -> ToolResult[GoogleOutput | FallbackOutput]:
    """Search the web for current or little-known facts."""
    query = " ".join(query.split())
    if not 0 < len(query) <= LONGEST_QUERY:
        raise ToolError(f"Give a query of 1 to {LONGEST_QUERY} characters.")
    answer = await ask_google(ctx, query)
    if answer:
        return await _send_answer(ctx, answer)
    findings = await search_fallbacks(ctx, query)
    return await _report_findings(ctx, query, findings)


async def _send_answer(ctx: Context, answer: Outgoing) -> ToolResult[GoogleOutput]:
    stored = GoogleOutput(answered_by="Google Search", note=SHOWN)
    async with changing(ctx, acts=False) as change:
        await change.send(answer)
        change.done(stored, outcome=Outcome.ANSWERED)
    output: GoogleOutput = {**stored, "answer": answer.text}
    return ToolResult(output, outcome=Outcome.ANSWERED)


async def _report_findings(ctx: Context, query: str, findings: Findings) -> ToolResult[FallbackOutput]:
    """Give the model the results, with a receipt that tells the user which sources answered."""
    sources = ", ".join(findings.results)
    output = FallbackOutput(answered_by=sources, results=findings.results)
    lines = ["🔎 " + _("“{query}”: results from {sources}", query=query, sources=sources)]
    if findings.failures:
        output["not_searched"] = {source: str(error) for source, error in findings.failures.items()}
        lines += [f"⚠️ {error.for_user()}" for error in findings.failures.values()]
    async with changing(ctx, acts=False) as change:
        return change.done(output, "\n".join(lines))
