"""The running bot's parts, as commands and jobs reach them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from memory.ledger import Ledger
from memory.store.database import Database, Reader
from tools.kit.context import Services, User
from tools.kit.people import load_user
from tools.kit.toolbox import Toolbox

from .access import Access
from .config import Settings
from .delivery.dispatcher import Dispatcher
from .delivery.inbox import Inbox
from .delivery.outbox import Outbox
from .locales import use_language
from .messages import TERMINAL_TOPIC, Channel, Chat
from .models.base import Model

Speaker: TypeAlias = Callable[[int, str], Awaitable[bytes]]


@dataclass
class Parts:
    settings: Settings
    db: Database
    services: Services
    channel: Channel
    inbox: Inbox
    outbox: Outbox
    dispatcher: Dispatcher
    access: Access
    ledger: Ledger
    toolbox: Toolbox
    model: Model
    speaker: Speaker | None
    terminal: bool

    def reach(self, scope: int, topic: int = 0) -> Chat:
        """Where this process can reach a chat: what was set up in the terminal rings in Telegram, and the reverse."""
        return Chat(self.db.scope_now(scope), TERMINAL_TOPIC if self.terminal else max(topic, 0))

    async def address(self, reader: Reader, user_id: int) -> User:
        """Load a user who has not just written, and say fixed text in their language from here on."""
        user = await load_user(reader, user_id, self.settings.default_timezone, private=False)
        await use_language(user.language)
        return user
