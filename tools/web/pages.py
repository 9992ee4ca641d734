"""Reading a web page."""

from typing import Any

from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.language import N_
from tools.kit.tool import tool

from .news import open_link
from .parsers import page_part

PAGE_BYTES = 5 << 20


@tool(
    example=N_("Summarise https://en.wikipedia.org/wiki/Aphelocoma"),
    status=N_("Reading the page"),
    outside=True,
    gives_links=True,
    timeout=35,
)
async def read_page(ctx: Context, url: str, page: int = 1, find: str = "") -> dict[str, Any]:
    """Main text at a URL, given exactly as the user or a tool gave it. page and find are as in read_file."""
    found = await open_link(ctx, url, PAGE_BYTES)
    return {"url": found.url} | await in_child(page_part, found.content, found.content_type, found.url, page, find)
