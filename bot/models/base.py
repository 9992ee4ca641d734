"""The Model protocol, and a conversation as every model sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, Protocol, TypeAlias

from memory.json_types import JsonObject
from tools.kit.results import CallResult, Outcome
from tools.kit.spool import Content
from tools.kit.tool import Tool

LOCAL = "local:"  # Begins the name of a model on the owner's own server.
FAILED = "failed"  # The ledger's purpose for a request that got no answer.

# How a reply ended: by itself, at a limit on its length, by a filter, or by a fault such as a malformed call.
Finish: TypeAlias = Literal["stop", "cut", "withheld", "slip"]


@dataclass
class Call:
    name: str
    arguments: JsonObject
    id: str | None = None
    result: CallResult | None = None


@dataclass(slots=True)
class Step:
    """One reply of a model. Each call holds its own result, so no cut of the history can part them."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    finish: Finish = "stop"
    model: str = ""
    native: list[JsonObject] | None = None  # The reply as that model needs it back, signatures and all.
    by_app: bool = False  # Code wrote these words, in place of a model too small to.


@dataclass
class Blob:
    mime: str
    content: Content


@dataclass(slots=True)
class Turn:
    """A user's message and the steps that answered it. With no steps, in the history, it notes an event."""

    text: str
    heading: str = ""  # The clock, and who speaks.
    recalled: list[str] = field(default_factory=list)  # The most relevant first.
    quoted: str = ""
    outside: bool = False  # The quote or an attachment came from outside.
    recalls_outside: bool = False  # So did a recalled memory,
    second_hand: bool = False  # or an answer, recalled or its own, was written beside outside text.
    by_others: bool = False  # It holds, or has recalled, what another member wrote.
    recalled_links: str = ""  # Those in what was shown, which may be opened.
    recalled_ids: list[int] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    listing: str = ""  # The command whose listing it notes.

    @property
    def context(self) -> str:
        """All that goes before the user's own words, in a part of its own."""
        lines = [self.heading]
        if self.recalled:
            lines += ["<memories>", *self.recalled, "</memories>"]
        lines.append(self.quoted)
        return "\n".join(filter(None, lines))

    @property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]

    @property
    def results(self) -> list[CallResult]:
        return [call.result for call in self.calls if call.result]

    def has(self, outcome: Outcome) -> bool:
        return any(result.outcome is outcome for result in self.results)

    @property
    def answer(self) -> str:
        texts = [step.text.strip() for step in self.steps]
        return "\n\n".join(filter(None, texts))


@dataclass
class Prompt:
    user: int  # Whose quota it spends.
    system: str
    turn: Turn
    history: Sequence[Turn] = ()
    persona: str = ""  # It is part of `system` too.
    media: Sequence[Blob] = ()  # Sent with this turn only.
    tools: Sequence[Tool] = ()
    may_call: bool = True
    schema: JsonObject | None = None  # Asks for JSON of this shape.
    longest: int | None = None  # The most tokens that a local model may write.
    purpose: str = "chat"
    background: bool = False  # Nobody is waiting, so it leaves the quota's reserve alone.
    insist: bool = False  # Try even the models that failed a moment ago.


class Trouble(Enum):
    """Why a model gave no reply. When models fail in different ways, the user hears of the first in this order."""

    CREDIT = auto()  # The key's prepaid credit is spent.
    STALLED = auto()  # The reply stopped after its first words.
    SILENT = auto()  # Nothing came in time.
    BUSY = auto()  # overloaded or out of reach
    MINUTE_QUOTA = auto()
    TOO_LONG = auto()
    MEDIA = auto()  # It cannot take this kind of file.
    REQUEST = auto()  # It refused this request for another reason.
    KEY = auto()
    DAY_QUOTA = auto()
    RETIRED = auto()


class ModelError(Exception):
    def __init__(self, trouble: Trouble, wait: float = 0) -> None:
        super().__init__(trouble.name)
        self.trouble = trouble
        self.wait = wait  # seconds until it is worth asking again, if that is known
        self.status: int | None = None  # of the reply, if one came


class Watcher(Protocol):
    def __call__(self, text: str, status: str = "") -> None:
        """Told of the reply's whole text so far, at each sign of life."""


def unwatched(text: str, status: str = "") -> None:
    """The Watcher for a reply that nobody is shown as it comes."""


class Model(Protocol):
    name: str

    async def generate(self, prompt: Prompt, watch: Watcher = unwatched) -> Step:
        """Make one request, and enter it in the ledger. Raises ModelError."""

    def sure_history(self) -> float:
        """The bytes of history that reach it uncut. What lies further back has to be recalled."""

    async def successor(self) -> "Model | None":
        """Find what may take its place once it is retired. Raises ModelError."""


Alarm: TypeAlias = Callable[[Trouble], None]  # Tells the owner of a trouble that lasts.
