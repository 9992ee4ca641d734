"""Parsing pages and feeds. This runs in a child process."""

import re
from calendar import timegm
from codecs import BOM_UTF8
from email.message import Message
from io import BytesIO
from typing import NamedTuple, NotRequired, TypedDict, cast

from tools.files.parsers.documents import read_part
from tools.files.parsers.formats import kind_of
from tools.kit.decoding import decode
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.large_html import LargeHtml

LONGEST_TITLE = 300
LONGEST_PUBLISHER = 100
# What trafilatura takes for each byte and each tag of a page, and what a child has left once that is loaded.
MEMORY_A_BYTE = 35
MEMORY_A_TAG = 1200
MEMORY_FOR_A_PAGE = 48 << 20
BALLAST = re.compile(
    rb"<(script|style|svg)[\s>].*?(?:</\1\s*>|\Z)|(?<=[\"'(])data:[\w/+.-]+;base64,[\w+/=]+", re.S | re.I
)
END_OF_ENTRY = re.compile(rb"</(?:item|entry)\s*>")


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
            title, content = _read_html(content, content_type, url)
            if title:
                about["title"] = title
        elif mime.startswith("text/") or mime.endswith(("json", "xml")):
            content = _in_utf8(content, content_type)
        else:
            raise ToolError("What is at that address is not a page, a PDF or text.")
    part = read_part("page.json" if mime.endswith("json") else "", content, first, find)
    return cast(PagePart, {**about, **part})


def parse_feed(content: bytes, limit: int) -> list[FeedEntry]:
    import feedparser

    # Given bare bytes, it would try them as the name of a file.
    feed = feedparser.parse(BytesIO(_first_entries(content, limit)))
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


def _first_entries(feed: bytes, count: int) -> bytes:
    """The feed without its later entries, which would take seconds to parse."""
    ends = [end.end() for end in END_OF_ENTRY.finditer(feed)]
    if len(ends) <= count:
        return feed
    return feed[: ends[count - 1]] + feed[ends[-1] :]


def _charset_in(content_type: str) -> str | None:
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset()


def _in_utf8(content: bytes, content_type: str) -> bytes:
    """Convert a text from the charset that its server names, if it names one."""
    charset = _charset_in(content_type)
    return decode(content, declared=charset).text.encode("utf-8-sig") if charset else content


def _read_html(html: bytes, content_type: str, url: str) -> tuple[str, bytes]:
    """A page's title, and its main text as Markdown with its links."""
    if not _fits_as_tree(html):
        html = BALLAST.sub(b"", html)
    if _fits_as_tree(html):
        title = _title(html)
        text = _main_text(html, url).encode()
    else:
        page = LargeHtml(html, _encoding_of(html, content_type), url)
        title = page.title
        text = bytes(page.text)
    if not text:
        raise ToolError("That page has no text that can be read. It may need JavaScript or a login.")
    return " ".join(title.split())[:LONGEST_TITLE], BOM_UTF8 + text


def _fits_as_tree(html: bytes) -> bool:
    return MEMORY_A_BYTE * len(html) + MEMORY_A_TAG * html.count(b"<") < MEMORY_FOR_A_PAGE


def _encoding_of(html: bytes, content_type: str) -> str | None:
    """UTF-8 if it is that, and else what the server says. None leaves it to what the page says."""
    try:
        html.decode()
    except UnicodeDecodeError:
        return _charset_in(content_type)
    return "utf-8"


def _title(html: bytes) -> str:
    from trafilatura.utils import load_html

    tree = load_html(html)
    return "" if tree is None else tree.findtext(".//title") or ""


def _main_text(html: bytes, url: str) -> str:
    import trafilatura

    return trafilatura.extract(html, url, output_format="markdown", include_links=True) or ""
