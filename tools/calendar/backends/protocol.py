"""What syncing and writing ask of a server, whatever its kind."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from typing import Protocol

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from tools.calendar.rows import FeedEvent, Items, ParsedEvent, ServerEvent
from tools.kit.errors import ToolError
from tools.kit.language import N_

BATCH = 2000  # The events that are read in one child process, and stored in one transaction.
REQUEST_SECONDS = 20


class Denied(ToolError):
    """The server will go on refusing until someone acts. `sentence` is marked with `N_`, and gives the fix."""

    def __init__(self, sentence: str) -> None:
        super().__init__(sentence)
        self.sentence = sentence


class Unreachable(ToolError):
    def __init__(self) -> None:
        super().__init__(N_("The calendar server is not answering properly. Try again later."))


class Busy(Unreachable):
    """The server did nothing, and asks for a slower pace."""


class Refused(ToolError):
    def __init__(self, status: int) -> None:
        super().__init__(N_("The calendar server refused that, with error {status}."), status=status)
        self.status = status


backing_off = retry(
    retry=retry_if_exception_type(Busy), wait=wait_exponential(0.5), stop=stop_after_attempt(4), reraise=True
)


@dataclass
class Changes:
    """One batch of what has changed on a server."""

    written: list[FeedEvent] = field(default_factory=list)
    gone: set[str] = field(default_factory=set)  # by href


@dataclass
class CalendarState:
    """What a server says of the calendar as a whole. It ends a sync."""

    version: str | None
    name: str
    read_only: bool = False
    zone: str = ""


class StoredCopy(Protocol):
    """The calendar as it was last stored."""

    @property
    def version(self) -> str | None: ...

    async def etags(self) -> dict[str, str | None]:
        """The tag of each event, by href."""

    async def items(self, hrefs: Collection[str]) -> dict[str, Items]:
        """What Google gave for these events, by href."""


class Source(Protocol):
    def changes(self, copy: StoredCopy) -> AsyncIterator[Changes | CalendarState]:
        """What differs from the copy. Each batch is stored before the next is asked for, and the state comes last."""


class Backend(Source, Protocol):
    def uid_for(self, call: str) -> str:
        """The UID of the event that a call creates."""

    async def draft(self, old: ServerEvent | None, new: ParsedEvent) -> ServerEvent:
        """A new or edited event in the server's form."""

    async def write(self, old: ServerEvent | None, new: ServerEvent | None) -> FeedEvent | None:
        """Create, change or delete an event, and return it as it is now.

        A repeat changes nothing. Raises a ToolError in place of overwriting what has changed since `old`.
        """
