"""What a tool is given: who is asking, where and when, and the services that it may use."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol, TypedDict
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Table

from memory.recall import Memory
from memory.store.columns import storable
from memory.store.database import Database, Transaction
from memory.store.scope import Viewer, visible

from .errors import CardOutdated, NeedsTap, ToolError
from .http import Http
from .messages import Chat, Outgoing
from .registry import Registry
from .research import Researcher
from .settings import Section, SettingsSection


class Outbox(Protocol):
    async def put(self, tx: Transaction, chat: Chat, author: int, message: Outgoing, *, bulk: bool = False) -> None: ...


@dataclass
class Services:
    db: Database
    settings: SettingsSection
    registry: Registry
    http: Http
    memory: Memory
    outbox: Outbox
    research: Researcher | None = None


class Home(TypedDict):
    """Where a user lives, as it is stored."""

    name: str
    latitude: float
    longitude: float
    timezone: str | None


@dataclass
class User:
    id: int
    name: str = ""
    is_owner: bool = False
    language: str = "en"  # chosen, or else their app's; it may have no catalogue
    zone: ZoneInfo | None = None
    units: str = "metric"
    home: Home | None = None  # Always none in a group.
    speak: bool = False
    learn: bool = True

    def refresh(self, stored: "User") -> None:
        """Take on new settings, for the rest of the turn that changed them."""
        vars(self).update(vars(stored))


@dataclass(frozen=True)
class Card:
    """What a user is shown before a call that waits for their tap."""

    text: str
    basis: str | None = None  # A digest of the rows that the call would change.

    def describes(self, call: "Card") -> bool:
        """Whether this stored card is the one that a call would show now."""
        return storable(call.text) == self.text and self.basis in (None, call.basis)


@dataclass(frozen=True)
class Context:
    services: Services
    user: User
    origin: Chat  # Where the message was written. Use `chat`.
    now: datetime  # The date of the user's message, which may be long before it is handled.
    source: int  # The inbox id of that message.
    key: str  # Names this call, and is the same when it is run again after a kill.
    mentioned: dict[str, int] = field(default_factory=dict)  # People named in the message, where their id is known.
    supplied: str = ""  # All that users have written or quoted in the prompt.
    scheduled: bool = False  # The turn was begun by the schedule.
    holds_outside_text: bool = False
    card: Card | None = None  # The one whose tap this call carries out.

    @property
    def chat(self) -> Chat:
        """The chat as it is now. It follows a group that becomes a supergroup in the middle of a turn."""
        if self.origin.id >= 0:
            return self.origin
        return Chat(self.db.scope_now(self.origin.id), self.origin.topic)

    @property
    def db(self) -> Database:
        return self.services.db

    def settings_of(self, section: type[Section]) -> Section:
        return self.services.settings.section(section)

    @property
    def http(self) -> Http:
        return self.services.http

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.user.id, self.chat.id)

    def sees(self, table: Table) -> ColumnElement[bool]:
        """The condition for the rows that this user may see in this chat."""
        return visible(table, self.viewer)

    def refuse_if_scheduled(self) -> None:
        """Raise a ToolError in a scheduled run, since a task that could schedule would keep going, and multiply."""
        if self.scheduled:
            raise ToolError("A scheduled task cannot schedule anything. Give its result now.")

    def guard(self, summary: str, basis: str) -> None:
        """Stop here for a tap if outside text could be what asked for this. After the tap, stop if it has changed."""
        if self.card:
            if not self.card.describes(Card(summary, basis)):
                raise CardOutdated
        elif self.holds_outside_text:
            raise NeedsTap(summary, basis)
