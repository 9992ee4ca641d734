"""What a tool is given: who is asking, where and when, and the services that it may use."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol, Self, TypeVar
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Table

from memory.recall import Memory
from memory.store.columns import storable
from memory.store.database import Database, Transaction
from memory.store.scope import Viewer, visible

from .errors import ToolError
from .exposure import Exposure
from .groups import Home, Household, Membership, NoGroups
from .http import Http
from .looking import Looker
from .messages import Chat, Outgoing
from .own_words import are_own_words, has_words
from .registry import Registry
from .research import Researcher
from .results import ToolResult
from .settings import Section, SettingsSection

Output = TypeVar("Output")


class Written(Protocol):
    """A row with words in it."""

    @property
    def writers(self) -> set[int]: ...

    @property
    def outside(self) -> bool:
        """Whether it is stored as outside text."""


class Outbox(Protocol):
    async def put(
        self, tx: Transaction, chat: Chat, author: int, message: Outgoing, *, bulk: bool = False, series: str = ""
    ) -> None: ...

    async def send_unstored(self, chat: Chat, message: Outgoing) -> None: ...


@dataclass
class Services:
    db: Database
    settings: SettingsSection
    registry: Registry
    http: Http
    memory: Memory
    outbox: Outbox
    looker: Looker
    use_language: Callable[[str], Awaitable[None]]  # Says fixed text in a language from here on.
    default_zone: ZoneInfo | None
    research: Researcher | None = None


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
    share_busy: bool = False
    accounts: frozenset[str] = frozenset()  # The kinds that they have connected. Always none in a group.

    def refresh(self, stored: "User") -> None:
        """Take on new settings, for the rest of the turn that changed them."""
        vars(self).update(vars(stored))


@dataclass(frozen=True)
class Card:
    """What a user is shown before a call that waits for their tap."""

    text: str | None  # None once it has been compared.
    basis: str | None = None  # A digest of the rows that the call would change.
    rehearsing: bool = False  # The call is only to be compared with it.

    def describes(self, call: "Card") -> bool:
        """Whether this stored card is the one that a call would show now."""
        return self.text in (None, storable(call.text or "")) and self.basis in (None, call.basis)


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
    quiet_task: int | None = None  # The id of the task, in a run that says nothing unless it notifies.
    step: str = ""  # Names the step of the turn that made this call.
    exposure: Exposure = field(default_factory=Exposure)
    words: str = ""  # The text that this call writes or sends.
    card: Card | None = None  # The one whose tap this call carries out.
    membership: Membership = field(default_factory=NoGroups)
    named_space: int | None = None  # The one space that this call reads and writes, if it named one.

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
    def household(self) -> Household:
        """The user's groups. Only their private chat knows of them."""
        if self.origin.id != self.user.id:
            return Household()
        return self.membership.household_of(self.user.id)

    @property
    def viewer(self) -> Viewer:
        return self.household.viewer(self.user.id, self.chat.id)

    @property
    def space(self) -> int:
        """Where new rows go."""
        return self.db.scope_now(self.named_space) if self.named_space else self.chat.id

    @property
    def topic_in_space(self) -> int:
        """The topic in which a new row rings."""
        return self.chat.topic if self.space == self.chat.id else 0

    @property
    def home(self) -> Home | None:
        """The place that this chat means by "here": the user's in private, and else the group's."""
        if self.viewer.private:
            return self.user.home
        return self.membership.group(self.chat.id).home

    def within(self, space: int | None) -> Self:
        """This context, for one of the spaces that it sees, or with None for all of them."""
        return replace(self, named_space=space)

    def sees(self, table: Table) -> ColumnElement[bool]:
        """The condition for the rows that this user may see in this chat, within any space that the call named."""
        if not self.named_space:
            return visible(table, self.viewer)
        if self.space == self.chat.id:
            return visible(table, self.viewer.within([]))
        return self.keeps(table)

    def keeps(self, table: Table) -> ColumnElement[bool]:
        """The condition for the rows of the one space to which new rows go."""
        return (table.c.scope == self.space) & visible(table, self.viewer.within([self.space]))

    def title_of(self, space: int) -> str:
        """The title of the group that a row belongs to. Empty for a row of this chat."""
        group = self.household.groups.get(space)
        return group.title if group else ""

    def distrusts(self, writers: Iterable[int]) -> bool:
        """Whether one of them is neither the user nor someone whom the owner let in, so that it is outside text."""
        return any(writer != self.user.id and not self.membership.trusts(writer) for writer in writers)

    def refuse_if_scheduled(self) -> None:
        """Raise a ToolError in a scheduled run, since a task that could schedule would keep going, and multiply."""
        if self.scheduled:
            raise ToolError("A scheduled task cannot schedule anything. Give its result now.")

    @property
    def has_own_words(self) -> bool:
        return are_own_words(self.words, self.exposure.typed, self.user.name)

    @property
    def writes_outside_text(self) -> bool:
        """Whether what this call writes counts as outside text, since such text is in the prompt."""
        return bool(self.exposure.outside) and has_words(self.words) and not self.has_own_words

    def with_words(self, *texts: str) -> Self:
        """This context, for a call that writes these words too."""
        return replace(self, words="\n".join([self.words, *texts]))

    def is_outside(self, row: Written) -> bool:
        return row.outside or self.distrusts(row.writers)

    def showing(self, output: Output, rows: Collection[Written]) -> ToolResult[Output]:
        """The result of a call that gives the model these rows' words."""
        by_others = any(row.writers - {self.user.id} for row in rows)
        return ToolResult(output, outside=any(map(self.is_outside, rows)), by_others=by_others)
