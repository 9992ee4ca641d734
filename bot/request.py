"""One message from the inbox, while it is being handled."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from memory.store.database import Transaction
from tools.kit.context import Context
from tools.kit.messages import Outgoing

from .agent import history
from .delivery.inbox import Entry
from .messages import Incoming
from .runtime import AppRuntime


@dataclass
class Request:
    """Subjects and plugins see only what `tools.kit.commands.Request` lists."""

    runtime: AppRuntime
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

    @property
    def message_id(self) -> int:
        return self.incoming.message

    @property
    def app_language(self) -> str:
        return self.incoming.language

    def also_send(self, message: Outgoing) -> None:
        self.with_reply.append(lambda tx: self.runtime.outbox.put(tx, self.ctx.origin, self.ctx.user.id, message))

    def tell_model(self, event: str) -> None:
        self.with_reply.append(lambda tx: history.note(tx, self.ctx.chat, self.ctx.user.id, event))
