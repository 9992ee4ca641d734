"""Searching with Google, through Gemini."""

import asyncio
import time
from dataclasses import dataclass
from string import punctuation
from urllib.parse import quote

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import ServiceError
from tools.kit.language import _
from tools.kit.messages import Button, Outgoing
from tools.kit.research import GroundedAnswer

GROUNDING_SECONDS = 90
FIRST_PAUSE_SECONDS = 600
LONGEST_PAUSE_SECONDS = 6 * 3600
TIMED_OUT = (408, 499)
MOST_BUTTONS = 40


@dataclass
class RefusalPause:
    """The time for which Google is not asked after a refusal.

    A free key is refused every time, at the cost of a request, so each refusal in a row doubles the pause.
    """

    until: float = 0
    next_seconds: float = FIRST_PAUSE_SECONDS

    @property
    def is_on(self) -> bool:
        return time.monotonic() < self.until

    def note_refusal(self) -> None:
        self.until = time.monotonic() + self.next_seconds
        self.next_seconds = min(2 * self.next_seconds, LONGEST_PAUSE_SECONDS)

    def note_success(self) -> None:
        self.next_seconds = FIRST_PAUSE_SECONDS


_pause = RefusalPause()


async def ask_google(ctx: Context, query: str) -> Outgoing | None:
    """Get Google's answer as a message, or None if it is not to be had.

    Google's terms have the answer go unaltered to the asker alone, along with its suggestions.
    """
    research = ctx.services.research
    if not research or not ctx.viewer.private or ctx.quiet_task or _pause.is_on:
        return None
    try:
        answer = await asyncio.wait_for(research.search(ctx.user.id, query, ctx.now.date()), GROUNDING_SECONDS)
    except TimeoutError:
        return None
    except ToolError as error:
        if _is_refusal(error):
            _pause.note_refusal()
        return None
    _pause.note_success()
    return _message(answer) if answer else None


def _is_refusal(error: ToolError) -> bool:
    """Whether the search was refused. Being busy, slow or out of reach is no refusal."""
    if not isinstance(error, ServiceError):
        return True
    return error.status is not None and error.status < 500 and error.status not in TIMED_OUT


def _message(answer: GroundedAnswer) -> Outgoing:
    rows = [[_link_button(title, url)] for title, url in answer.sources[:MOST_BUTTONS]]
    rows += [[_link_button(f"🔎 {words}", url)] for words, url in answer.suggestions[:MOST_BUTTONS]]
    lines = [answer.text, ""]
    if answer.is_cut:
        lines.append(_("The answer was cut off at the model's length limit."))
    titles = dict.fromkeys(source.title for source in answer.sources)
    lines.append(_("From Google Search. Sources: {sources}", sources=", ".join(titles) or "Google"))
    return Outgoing("\n".join(lines), rows)


def _link_button(label: str, url: str) -> Button:
    return Button(label, url=quote(url, safe=punctuation))  # Some hold spaces, for which Telegram drops every button.
