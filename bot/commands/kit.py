"""What every command stands on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from memory.store.database import Transaction
from tools.kit.context import Context

from ..agent import history
from ..delivery.inbox import Entry
from ..messages import File, Incoming, Outgoing
from ..parts import Parts


@dataclass
class Request:
    """One message being handled."""

    parts: Parts
    entry: Entry
    ctx: Context
    persona: str
    since: float  # Where this conversation begins.
    # Writes to commit along with the reply, so that both happen or neither.
    with_reply: list[Callable[[Transaction], Awaitable[object]]] = field(default_factory=list)

    @property
    def incoming(self) -> Incoming:
        return self.entry.incoming

    @property
    def text(self) -> str:
        """A command's argument, or what follows the name in a button's action."""
        text = self.incoming.text
        return (text.partition(":")[2] if self.incoming.kind == "tap" else text).strip()

    def also_send(self, message: Outgoing) -> None:
        self.with_reply.append(lambda tx: self.parts.outbox.put(tx, self.ctx.origin, self.ctx.user.id, message))

    def tell_model(self, event: str) -> None:
        self.with_reply.append(lambda tx: history.note(tx, self.ctx.chat, self.ctx.user.id, event))


@dataclass
class Ask:
    """Hands the message to the agent, in these words."""

    text: str


# The receipts of whatever the handler changed are added to its reply, so it often needs no words of its own.
Reply: TypeAlias = str | Outgoing | Ask | None
Handler: TypeAlias = Callable[[Request], Awaitable[Reply]]
Receiver: TypeAlias = Callable[[Context, File], Awaitable[str]]


@dataclass
class Command:
    name: str
    summary: str
    run: Handler
    usage: str = ""  # Shown in place of running it, when it is given no argument.
    private: bool = False  # It shows or changes something that a group has no business with.
    owner_only: bool = False


@dataclass
class Action:
    run: Handler
    spent: bool  # The button's row leaves the message once it has worked.


COMMANDS: dict[str, Command] = {}
ACTIONS: dict[str, Action] = {}
RECEIVERS: dict[str, Receiver] = {}


def command(
    name: str, summary: str, *, usage: str = "", private: bool = False, owner_only: bool = False
) -> Callable[[Handler], Handler]:
    def register(run: Handler) -> Handler:
        COMMANDS[name] = Command(name, summary, run, usage, private or owner_only, owner_only)
        return run

    return register


def button(name: str, *, spent: bool = False) -> Callable[[Handler], Handler]:
    """Handle taps on the action "name:argument". Anyone in the chat can send any argument, so check whose it is."""

    def register(run: Handler) -> Handler:
        ACTIONS[name] = Action(run, spent)
        return run

    return register


def upload(*kinds: str) -> Callable[[Receiver], Receiver]:
    """Take in documents with these suffixes or MIME types, and return what the model should know of each."""

    def register(receive: Receiver) -> Receiver:
        RECEIVERS.update(dict.fromkeys(kinds, receive))
        return receive

    return register
