"""The decorators for slash commands and for uploads, and what a command is given and gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

from .context import Context
from .messages import File, Outgoing
from .registry import Registered, attach


class Request(Protocol):
    """A command or a tap that is being handled."""

    @property
    def ctx(self) -> Context: ...

    @property
    def text(self) -> str:
        """What follows the command's name."""

    @property
    def message_id(self) -> int:
        """The message itself, or the one whose button was tapped."""

    @property
    def app_language(self) -> str:
        """The language that the sender's Telegram is set to."""

    def also_send(self, message: Outgoing) -> None:
        """Send another message, which is committed along with the reply."""

    def tell_model(self, event: str, *, outside: bool = False) -> None:
        """Note in the history what happened, so that the agent knows of it. `outside` if it quotes such text."""


@dataclass(frozen=True)
class AskAgent:
    """Hands the message to the agent, in these words."""

    text: str


# The receipts of whatever the handler changed are added to its reply, so it often needs no words of its own.
Reply: TypeAlias = str | Outgoing | AskAgent | None
CommandHandler: TypeAlias = Callable[[Any], Awaitable[Reply]]  # Takes a Request.
UploadHandler: TypeAlias = Callable[[Context, File], Awaitable[str]]
Handler = TypeVar("Handler", bound=CommandHandler)


@dataclass(frozen=True)
class Command(Registered):
    name: str
    summary: str
    run: CommandHandler
    usage: str
    private: bool
    owner_only: bool


@dataclass(frozen=True)
class Upload(Registered):
    name: str  # A file name's suffix, or a MIME type.
    run: UploadHandler


def command(
    name: str, summary: str, *, usage: str = "", private: bool = False, owner_only: bool = False
) -> Callable[[Handler], Handler]:
    """Make an async function the handler of /name.

    `usage` is shown in place of running it when it is given no argument. A `private` command is refused in groups.
    """

    def register(run: Handler) -> Handler:
        return attach(run, Command(name, summary, run, usage, private or owner_only, owner_only))

    return register


def upload(*kinds: str) -> Callable[[UploadHandler], UploadHandler]:
    """Make a function take in documents with these suffixes or MIME types. It returns what the model should know."""

    def register(run: UploadHandler) -> UploadHandler:
        return attach(run, *(Upload(kind, run) for kind in kinds))

    return register
