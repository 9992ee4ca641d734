"""Which links may be opened. One that the model wrote could carry private text out, in its path or its query."""

import re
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
SENTENCE_PUNCTUATION = ".,;:!?'*_"
# Whether each link seen lately came from a tool, or was first written by the model. Only hashes, so no user's text.
_from_a_tool: LRUCache[int, bool] = LRUCache(20_000)


def note_written(ctx: Context, arguments: str) -> None:
    """Note the links that the model wrote. They stay shut even when a tool hands them back, now or from storage."""
    written = _keys_in(ctx, arguments)
    if not written:
        return
    for key in written - _keys_in(ctx, ctx.supplied):
        _from_a_tool.setdefault(key, False)


def note_given(ctx: Context, arguments: str, result: str) -> None:
    """Note the links in a tool's result that were not in its arguments, so that they may be opened."""
    for key in _keys_in(ctx, result) - _keys_in(ctx, arguments):
        _from_a_tool.setdefault(key, True)


def require_supplied(ctx: Context, url: str) -> str:
    """Return the address to fetch. Raises a ToolError unless the whole of it came from the user or from a tool."""
    url = url.strip()
    with suppress(ValueError):
        key = _key(ctx, url)
        if _from_a_tool.get(key) or key in _keys_in(ctx, ctx.supplied):
            return _with_scheme(url)
    raise ToolError(
        "Only a link that the user or a tool's result gave can be opened, exactly as it was given.",
        hint="Find it with web_search, or ask the user to send it.",
    )


def _keys_in(ctx: Context, text: str) -> set[int]:
    """The keys of the links in a text, each with and without the punctuation that may end its sentence."""
    keys = set()
    for link in LINK.findall(text.replace("\\n", " ")):
        with suppress(ValueError):
            keys.update([_key(ctx, link), _key(ctx, link.rstrip(SENTENCE_PUNCTUATION))])
    return keys


def _key(ctx: Context, link: str) -> int:
    """Hash a link within its chat. Spellings whose difference tells its server nothing get the same hash."""
    url = urlsplit(_with_scheme(link))
    rest = quote(f"{url.path.removesuffix('/')}?{url.query}", safe=punctuation)
    return hash((ctx.chat.id, url.username, url.password, url.hostname, url.port, rest))


def _with_scheme(link: str) -> str:
    return link if re.match(r"\w+://", link) else f"https://{link}"
