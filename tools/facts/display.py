"""How a memory is shown to a user."""

import re
from datetime import UTC, datetime

from memory.hits import Hit
from memory.words import STOP_WORDS
from tools.kit.context import Context
from tools.kit.spaces import tag
from tools.kit.times import show_day

SIGNS = {
    "fact": "🧠",
    "said": "💬",
    "answer": "🤖",
    "forward": "↪️",
    "photo": "🖼",
    "passage": "📄",
    "page": "🌐",
}  # by kind


def excerpt(text: str, limit: int = 300) -> str:
    """The start of a text, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[:limit] + "…"


def excerpt_around(words: str, text: str, limit: int = 300) -> str:
    """An excerpt that shows the words, even if they come late in a long text."""
    telling = [word for word in re.findall(r"\w{3,}", words.casefold()) if word not in STOP_WORDS]
    places = [text.casefold().find(word) for word in telling]
    first = min((place for place in places if place >= 0), default=0)
    if first < 200:
        return excerpt(text, limit)
    return excerpt(f"…{text[first - 80 :]}", limit)


def memory_line(ctx: Context, hit: Hit, limit: int = 300, around: str = "") -> str:
    """A memory's line in a listing, with who said it, when, and until when it was true."""
    text = hit.text if hit.kind == "fact" else excerpt_around(around, hit.text, limit)
    origin = _day(ctx, hit.at)
    if hit.ended is not None:
        origin += f" – {_day(ctx, hit.ended)}"
    is_own = ctx.viewer.private and hit.speaker == ctx.user.name
    if hit.origin:
        origin = f"{hit.origin}, {origin}"
    elif hit.speaker and not is_own:
        origin = f"{hit.speaker}, {origin}"
    return f"{SIGNS[hit.kind]} {text} ({origin}){tag(ctx.title_of(hit.scope))}"


def _day(ctx: Context, at: float) -> str:
    zone = ctx.user.zone
    return show_day(datetime.fromtimestamp(at, zone or UTC), zone)
