"""The decorator for work that no message begins, and what such work is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from memory.store.database import Database, Reader, Transaction

from .context import Services, User
from .groups import Membership
from .language import _
from .messages import Chat, Lateness, Outgoing
from .registry import Registered, attach
from .times import show
from .toolbox import Toolbox

LATE_SECONDS = 60


class Origin(NamedTuple):
    """The chat in which something was set up, and by whom."""

    scope: int
    topic: int
    author: int


@dataclass
class TaskRun:
    instruction: str
    series: str
    note: str = ""  # From the app to the model.
    quote: str = ""
    quoted_from: str = ""
    outside: bool = False  # The instruction or the quote counts as outside text.
    quiet_task: int | None = None  # The id of its entry, if it says nothing unless it notifies.


class Runtime(Protocol):
    """The running bot, as a job reaches it."""

    @property
    def services(self) -> Services: ...

    @property
    def db(self) -> Database: ...

    @property
    def toolbox(self) -> Toolbox: ...

    @property
    def membership(self) -> Membership: ...

    @property
    def owner(self) -> int: ...

    def serves(self, user: int) -> bool:
        """Whether this user has access now."""

    def is_banned_from(self, scope: int) -> bool:
        """Whether this chat has blocked or removed the bot."""

    def chat_for(self, scope: int, topic: int = 0) -> Chat:
        """Where this process reaches a chat."""

    def report_alive(self, loop: str) -> None:
        """Tell /healthz that this loop has done its work. It must then do so every two minutes."""

    async def load_addressee(self, reader: Reader, user_id: int) -> User:
        """Load a user who has not just written, and say fixed text in their language from here on."""

    async def send(self, chat_id: int, text: str) -> None:
        """Send a message, in a transaction of its own."""

    async def announce(
        self, tx: Transaction, origin: Origin, message: Outgoing, event: str, series: str = "", *, outside: bool = False
    ) -> None:
        """Queue a message and note the `event` for the model, as `outside` text if it quotes such.

        It replaces any of its `series` that is unsent.
        """

    async def has_unsent(self, tx: Transaction, series: str) -> bool:
        """Whether a message of this series has still not gone out."""

    async def queue_task(self, tx: Transaction, origin: Origin, run: TaskRun) -> None:
        """Have the agent carry out an instruction."""

    async def queue_command(self, tx: Transaction, origin: Origin, name: str, series: str, text: str = "") -> None:
        """Run a command as if its author had sent it."""


Work = TypeVar("Work", bound=Callable[[Any], Awaitable[None]])


@dataclass(frozen=True)
class Job(Registered):
    name: str
    run: Callable[[Any], Awaitable[None]]  # Takes the Runtime.
    everywhere: bool


def job(name: str, *, everywhere: bool = False) -> Callable[[Work], Work]:
    """Run an async function beside the chats, and again after a failure.

    It runs in the one process that keeps time, or with `everywhere` in the terminal chat too.
    """

    def register(run: Work) -> Work:
        return attach(run, Job(name, run, everywhere))

    return register


def lateness(due: float, user: User, grace: float = LATE_SECONDS) -> Lateness:
    return Lateness(due + grace, _("Late: this was due {time}.", time=show(due, user.zone)))
