"""The decorators for slash commands and for uploads, and what a command is given and gives back."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

from .context import Context
from .language import N_
from .listings import ShownLine
from .messages import File, Outgoing
from .registry import Registered, attach

ALREADY_ACTED = N_("I had already acted on that message, so the edit changes nothing. Tell me what to change.")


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

    @property
    def replied_message(self) -> int:
        """The message of the bot's that this one replies to, or 0."""

    @property
    def corrects(self) -> Mapping[str, Sequence[int]]:
        """If this is an edit of a command that has acted, the ids of the rows that it added, by table."""

    def also_send(self, message: Outgoing) -> None:
        """Send another message, which is committed along with the reply."""

    def tell_model(self, event: str, *, outside: bool = False) -> None:
        """Note in the history what happened, so that the agent knows of it. `outside` if it quotes such text."""

    def note_listing(self, command: str, lines: Sequence[ShownLine]) -> None:
        """Note in the history what the reply lists, in that order. It replaces this command's earlier listing."""


@dataclass(frozen=True)
class AskAgent:
    """Hands the message to the agent, in these words."""

    text: str


# The receipts of whatever the handler changed are added to its reply, so it often needs no words of its own.
Reply: TypeAlias = str | Outgoing | AskAgent | None
CommandHandler: TypeAlias = Callable[[Any], Awaitable[Reply]]  # Takes a Request.
ShortcutHandler: TypeAlias = Callable[[Request], Awaitable[bool]]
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
    takes_edits: bool
    secret_in: Callable[[str], str] | None


@dataclass(frozen=True)
class Upload(Registered):
    name: str  # A file name's suffix, or a MIME type.
    run: UploadHandler


@dataclass(frozen=True)
class Shortcut(Registered):
    name: str
    run: ShortcutHandler


def command(
    name: str,
    summary: str,
    *,
    usage: str = "",
    private: bool = False,
    owner_only: bool = False,
    takes_edits: bool = False,
    secret_in: Callable[[str], str] | None = None,
) -> Callable[[Handler], Handler]:
    """Make an async function the handler of /name.

    `usage` is shown in place of running it when it is given no argument. A `private` command is refused in groups.
    One that `takes_edits` is run again when its message is edited, and corrects what it did.
    `secret_in` is given every message, and returns this command's argument if the message holds a password. Such a
    message is stored only encrypted, and deleted from the chat.
    """

    def register(run: Handler) -> Handler:
        is_private = private or owner_only
        return attach(run, Command(name, summary, run, usage, is_private, owner_only, takes_edits, secret_in))

    return register


def upload(*kinds: str) -> Callable[[UploadHandler], UploadHandler]:
    """Make a function take in documents with these suffixes or MIME types.

    It returns what the model should know. Lines after the first may hold the file's words, and are quoted.
    """

    def register(run: UploadHandler) -> UploadHandler:
        return attach(run, *(Upload(kind, run) for kind in kinds))

    return register


def shortcut(name: str) -> Callable[[ShortcutHandler], ShortcutHandler]:
    """Offer a function each plain message before the agent gets it. It returns whether it has dealt with it."""

    def register(run: ShortcutHandler) -> ShortcutHandler:
        return attach(run, Shortcut(name, run))

    return register
