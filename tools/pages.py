"""Reading a web page."""

from math import ceil
from typing import Any

from .isolated.web import page_text
from .kit import links
from .kit.child import in_child
from .kit.context import Context
from .kit.errors import ToolError
from .kit.fetch import fetch_public
from .kit.language import N_
from .kit.tool import tool

PAGE_BYTES = 5 << 20
PART_CHARACTERS = 16_000


@tool(
    example=N_("Summarise https://en.wikipedia.org/wiki/Aphelocoma"),
    status=N_("Reading the page"),
    outside=True,
    gives_links=True,
    timeout=35,
)
async def read_page(ctx: Context, url: str, part: int = 1) -> dict[str, Any]:
    """Main text of a web page, at a URL exactly as the user or a tool gave it."""
    page = await fetch_public(links.supplied(ctx, url), PAGE_BYTES)
    text = await in_child(page_text, page.content, page.content_type, page.url)
    if not text.strip():
        raise ToolError("That page has no text that can be read. It may need JavaScript or a login.")
    parts = ceil(len(text) / PART_CHARACTERS)
    if not 1 <= part <= parts:
        raise ToolError(f"That page has parts 1 to {parts}.")
    note = {"note": f"Part {part} of {parts}. Call again with part={part + 1} for more."} if part < parts else {}
    return {"url": page.url, "text": text[(part - 1) * PART_CHARACTERS : part * PART_CHARACTERS]} | note
