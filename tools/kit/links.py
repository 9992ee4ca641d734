"""Which links may be opened. One that the model wrote could carry private text out, in its path or its query."""

import re
from collections.abc import Iterator
from contextlib import suppress
from string import punctuation
from urllib.parse import quote, urlsplit

from cachetools import LRUCache

from .context import Context
from .errors import ToolError

LINK = re.compile(
    r"(?:https?://|(?<![\w@./-])(?=(?:[\w-]{1,63}\.){1,8}[a-z]{2}))"
    r'(?:[^\s<>"`\\()\[\]«»“”（），。]|\([^\s()]*\)|\[[^\s\[\]]*\])+',
    re.I,
)
# Whether each link seen lately came from a tool, or was first written by the model. Only hashes, so no user's text.
_from_a_tool: LRUCache[int, bool] = LRUCache(20_000)


def note_written(ctx: Context, arguments: str) -> None:
    """The model's own links stay shut even when a tool hands them back, now or from storage."""
    if written := _links(ctx, arguments):
        for link in written - _links(ctx, ctx.supplied):
            _from_a_tool.setdefault(link, False)


def note_given(ctx: Context, arguments: str, result: str) -> None:
    for link in _links(ctx, result) - _links(ctx, arguments):
        _from_a_tool.setdefault(link, True)


def supplied(ctx: Context, url: str) -> str:
    """The address to fetch, if the whole of it came from the user or from a tool."""
    with suppress(ValueError):
        link = _key(ctx, url := url.strip())
        if _from_a_tool.get(link) or link in _links(ctx, ctx.supplied):
            return _with_scheme(url)
    raise ToolError(
        "Only a link that the user or a tool's result gave can be opened, exactly as it was given.",
        hint="Find it with web_search, or ask the user to send it.",
    )


def _links(ctx: Context, text: str) -> set[int]:
    def keys() -> Iterator[int]:
        for link in LINK.findall(text.replace("\\n", " ")):
            with suppress(ValueError):
                yield from (_key(ctx, link), _key(ctx, link.rstrip(".,;:!?'*_")))  # It may end a sentence.

    return set(keys())


def _key(ctx: Context, link: str) -> int:
    """The same for those spellings of a link that tell its server nothing."""
    url = urlsplit(_with_scheme(link))
    rest = quote(f"{url.path.removesuffix('/')}?{url.query}", safe=punctuation)
    return hash((ctx.chat.id, url.username, url.password, url.hostname, url.port, rest))


def _with_scheme(link: str) -> str:
    return link if re.match(r"\w+://", link) else f"https://{link}"
