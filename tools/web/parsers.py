"""Parsing pages and feeds. This runs in a child process."""

from calendar import timegm
from email.message import Message
from io import BytesIO
from typing import NamedTuple, NotRequired, TypedDict, cast

from tools.files.parsers.documents import read_part
from tools.files.parsers.formats import kind_of
from tools.kit.decoding import decode
from tools.kit.errors import ToolError
from tools.kit.language import N_

LONGEST_TITLE = 300
LONGEST_PUBLISHER = 100


class PagePart(TypedDict):
    url: str
    title: NotRequired[str]
    next_page: NotRequired[int]
    pages: int
    text: str


class FeedEntry(NamedTuple):
    title: str
    url: str | None
    published: int | None  # Unix time
    publisher: str


def parse_page(content: bytes, content_type: str, url: str, first: int, find: str) -> PagePart:
    """Read a part of a page as that of a file. HTML is first cut down to its main text."""
    mime = content_type.partition(";")[0].strip().lower() or "text/html"
    about = {"url": url}
    if kind_of("", content) != "pdf":
        if "html" in mime:
            about |= _title(content)
            content = _main_text(content, url).encode("utf-8-sig")
        elif mime.startswith("text/") or mime.endswith(("json", "xml")):
            content = _in_utf8(content, content_type)
        else:
            raise ToolError("What is at that address is not a page, a PDF or text.")
    part = read_part("page.json" if mime.endswith("json") else "", content, first, find)
    return cast(PagePart, {**about, **part})


def parse_feed(content: bytes, limit: int) -> list[FeedEntry]:
    import feedparser

    feed = feedparser.parse(BytesIO(content))  # Given bare bytes, it would try them as the name of a file.
    if not feed.get("version"):
        raise ToolError(N_("What came back is not a news feed."))
    entries = []
    for entry in feed.entries[:limit]:
        title = entry.get("title", "")
        date = entry.get("published_parsed") or entry.get("updated_parsed")
        published = timegm(date) if date else None
        publisher = entry.get("source", {}).get("title") or ""
        entries.append(FeedEntry(title[:LONGEST_TITLE], entry.get("link"), published, publisher[:LONGEST_PUBLISHER]))
    return entries


def _in_utf8(content: bytes, content_type: str) -> bytes:
    """Convert a text from the charset that its server names, if it names one."""
    header = Message()
    header["Content-Type"] = content_type
    charset = header.get_content_charset()
    return decode(content, declared=charset).text.encode("utf-8-sig") if charset else content


def _title(html: bytes) -> dict[str, str]:
    """The page's title under that key, if it has one."""
    from trafilatura.utils import load_html

    tree = load_html(html)
    title = "" if tree is None else " ".join((tree.findtext(".//title") or "").split())
    return {"title": title[:LONGEST_TITLE]} if title else {}


def _main_text(html: bytes, url: str) -> str:
    """Extract a page's main text, as Markdown with its links."""
    import trafilatura

    text = trafilatura.extract(html, url, output_format="markdown", include_links=True)
    if not text:
        raise ToolError("That page has no text that can be read. It may need JavaScript or a login.")
    return text
