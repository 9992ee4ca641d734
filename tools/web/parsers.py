"""Reading what the web sends: pages and feeds."""

from calendar import timegm
from io import BytesIO
from typing import Any

from tools.files.parsers.formats import kind_of, read_part
from tools.kit.errors import ToolError
from tools.kit.language import N_


def page_part(content: bytes, content_type: str, url: str, first: int, find: str) -> dict[str, Any]:
    """Read as a file would be. HTML is first cut down to its main text, as Markdown with its links."""
    kind = content_type.partition(";")[0].strip().lower() or "text/html"
    if kind_of("", content) == "pdf":
        return read_part("", content, first, find)
    if "html" in kind:
        import trafilatura

        if not (text := trafilatura.extract(content, url, output_format="markdown", include_links=True)):
            raise ToolError("That page has no text that can be read. It may need JavaScript or a login.")
        content = text.encode("utf-8-sig")
    elif not (kind.startswith("text/") or kind.endswith(("json", "xml"))):
        raise ToolError("What is at that address is not a page, a PDF or text.")
    return read_part("", content, first, find)


def stories(content: bytes, limit: int) -> list[dict[str, Any]]:
    import feedparser

    feed = feedparser.parse(BytesIO(content))  # Given bare bytes, it would try them as the name of a file.
    if not feed.get("version"):
        raise ToolError(N_("What came back is not a news feed."))
    found = []
    for entry in feed.entries[:limit]:
        date = entry.get("published_parsed") or entry.get("updated_parsed")
        story = {"title": entry.get("title", "")[:300], "url": entry.get("link"), "date": date and timegm(date)}
        if publisher := entry.get("source", {}).get("title"):
            story["publisher"] = publisher[:100]
        found.append(story)
    return found
