"""The running bot, as its commands and jobs reach it."""

import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from typing import TypeAlias

from memory.ledger import Ledger
from memory.store.database import Database, Reader, Transaction
from tools.kit.context import Services, User
from tools.kit.jobs import Origin, TaskRun
from tools.kit.messages import TERMINAL_TOPIC, Chat, Outgoing
from tools.kit.toolbox import Toolbox
from tools.kit.users import load_user

from .access import Access
from .agent import history
from .agent.names import StoredNames
from .config import Settings
from .delivery.dispatcher import Dispatcher
from .delivery.inbox import Inbox
from .delivery.outbox import Outbox
from .health import health
from .locales import use_language
from .membership.households import Households
from .messages import Channel, Incoming
from .models.base import Model

Speaker: TypeAlias = Callable[[int, str], Awaitable[bytes]]


@dataclass
class AppRuntime:
    """The parts of the running bot.

    Subjects and plugins see only what `tools.kit.jobs.Runtime` lists, which also documents those methods.
    """

    settings: Settings
    db: Database
    services: Services
    channel: Channel
    inbox: Inbox
    outbox: Outbox
    dispatcher: Dispatcher
    access: Access
    membership: Households
    ledger: Ledger
    toolbox: Toolbox
    names: StoredNames
    model: Model
    speaker: Speaker | None
    terminal: bool

    @property
    def owner(self) -> int:
        return self.access.owner

    def serves(self, user: int) -> bool:
        return self.access.allows(user)

    def is_banned_from(self, scope: int) -> bool:
        return scope in self.outbox.banned_from

    def report_alive(self, loop: str) -> None:
        health.beat(loop)

    def chat_for(self, scope: int, topic: int = 0) -> Chat:
        """Where this process reaches a chat. What was set up in the terminal rings in Telegram, and the reverse."""
        topic = TERMINAL_TOPIC if self.terminal else max(topic, 0)
        return Chat(self.db.scope_now(scope), topic)

    async def load_addressee(self, reader: Reader, user_id: int) -> User:
        user = await load_user(reader, user_id, self.settings.default_timezone, private=False)
        await use_language(user.language)
        return user

    async def send(self, chat_id: int, text: str) -> None:
        author = chat_id if chat_id > 0 else self.owner
        async with self.db.transaction() as tx:
            await self.outbox.put(tx, self.chat_for(chat_id), author, Outgoing(text))

    async def announce(
        self, tx: Transaction, origin: Origin, message: Outgoing, event: str, series: str = "", *, outside: bool = False
    ) -> None:
        chat = self.chat_for(origin.scope, origin.topic)
        await self.outbox.put(tx, chat, origin.author, message, bulk=True, series=series)
        await history.note(tx, chat, origin.author, event, outside=outside)

    async def has_unsent(self, tx: Transaction, series: str) -> bool:
        return await self.outbox.has_unsent(tx, series)

    async def queue_task(self, tx: Transaction, origin: Origin, run: TaskRun) -> None:
        chat = self.chat_for(origin.scope, origin.topic)
        fields = asdict(run)
        task = Incoming(chat, origin.author, time.time(), fields.pop("instruction"), kind="task", **fields)
        await self._queue(tx, task)

    async def queue_command(self, tx: Transaction, origin: Origin, name: str, series: str, text: str = "") -> None:
        chat = self.chat_for(origin.scope, origin.topic)
        command = Incoming(chat, origin.author, time.time(), text, kind="command", command=name, series=series)
        await self._queue(tx, command)

    async def _queue(self, tx: Transaction, incoming: Incoming) -> None:
        await self.inbox.put(tx, f"due:{secrets.token_hex(8)}", incoming)
