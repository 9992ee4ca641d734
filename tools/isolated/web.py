"""Reading what the web sends: pages and feeds."""

from calendar import timegm
from io import BytesIO
from typing import Any

from ..kit.errors import ToolError
from ..kit.language import N_


def page_text(content: bytes, content_type: str, url: str) -> str:
    """Of HTML, the main text without menus and footers, as Markdown with its links."""
    import trafilatura

    kind = content_type.partition(";")[0].strip().lower() or "text/html"
    if "html" in kind:
        return trafilatura.extract(content, url, output_format="markdown", include_links=True) or ""
    if kind.startswith("text/") or kind.endswith(("json", "xml")):
        return trafilatura.utils.decode_file(content)
    raise ToolError("What is at that address is not a page or text.")


def stories(content: bytes, limit: int) -> list[dict[str, Any]]:
    import feedparser

    feed = feedparser.parse(BytesIO(content))  # Given bare bytes, it would try them as the name of a file.
    if not feed.get("version"):
        raise ToolError(N_("What came back is not a news feed."))
    found = []
    for entry in feed.entries[:limit]:
        date = entry.get("published_parsed") or entry.get("updated_parsed")
        found.append({"title": entry.get("title", "")[:300], "url": entry.get("link"), "date": date and timegm(date)})
    return found
