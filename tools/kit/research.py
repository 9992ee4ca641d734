"""What a model's provider can do outside the conversation: search the web, and run code in its sandbox."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol

from .messages import File


class Link(NamedTuple):
    title: str
    url: str


@dataclass(frozen=True)
class GroundedAnswer:
    text: str
    sources: list[Link]
    suggestions: list[Link]  # Further searches, which Google's terms ask to have shown.
    is_cut: bool  # at the model's length limit


class CodeOutput(NamedTuple):
    worked: bool
    printed: str


@dataclass(frozen=True)
class CodeRun:
    summary: str
    programs: list[str]
    outputs: list[CodeOutput]
    pictures: list[File]


class Researcher(Protocol):
    """A failure is a ServiceError, and does not count against the chat model."""

    async def search(self, user: int, query: str, today: date) -> GroundedAnswer | None:
        """Answer from a web search. None if the model answered from its own head, or not at all."""

    async def run_code(self, user: int, task: str) -> CodeRun: ...
