"""What a call comes to: as a tool returns it, and as the model and the history get it."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Generic, TypeVar

from memory.json_types import JsonObject

Output = TypeVar("Output", covariant=True)


class Outcome(StrEnum):
    """What the turn has to know of a call, besides its output or its error."""

    PLAIN = auto()
    WAITING = auto()  # A card was shown, and nothing is done until its tap.
    ANSWERED = auto()  # The tool has sent the user the answer itself.
    NOTIFIED = auto()  # A silent run has something to say: its argument `text`.
    NEEDS_ZONE = auto()  # It failed because the user's time zone is unknown.


@dataclass(frozen=True)
class ToolResult(Generic[Output]):
    """What a tool returns when there is more to say than its output. Any other value is taken as the output."""

    output: Output
    outside: bool = False  # This time, it holds text that a stranger may have written.
    outcome: Outcome = Outcome.PLAIN
    by_others: bool = False  # It holds what another member wrote.
    page: str = ""  # The address and title of the page that it is the text of.


@dataclass
class CallResult:
    response: JsonObject  # {"output": ...} or {"error": ...}, as the model gets it
    outside: bool = False
    outcome: Outcome = Outcome.PLAIN
    by_others: bool = False
    page: str = ""
    for_user: str = ""  # The error in the user's language, without its hint. No model is sent it.
    suits_user: bool = False  # That error was written for users, and not only for the model.

    @property
    def failed(self) -> bool:
        return "error" in self.response
