"""One message from the inbox, while it is being handled."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import bindparam, select

from memory.store.database import Database, Record, Transaction
from memory.store.tables import chats, users
from tools.kit.context import Context
from tools.kit.listings import ShownLine
from tools.kit.messages import Outgoing
from tools.kit.sealing import unseal
from tools.kit.users import user_from

from .agent import history
from .agent.listings import listing_note
from .delivery.inbox import Entry
from .messages import Incoming
from .runtime import AppRuntime
from .stored_question import Question, question_from

USER_AND_CHAT = (
    select(users, chats.c.persona, chats.c.since)
    .outerjoin(chats, (chats.c.scope == bindparam("chat")) & (chats.c.topic == bindparam("thread")))
    .where(users.c.id == bindparam("user"))
)


@dataclass
class Request:
    """Subjects and plugins see only what `tools.kit.commands.Request` lists."""

    runtime: AppRuntime
    entry: Entry
    ctx: Context
    persona: str
    since: float  # Where this conversation begins.
    question: Question | None  # What the bot had asked the user when this began,
    had_zone: bool  # and whether it knew their time zone.
    corrects: Mapping[str, Sequence[int]] = field(default_factory=dict)
    footnote: str = ""  # It ends the reply, whatever that is.
    # Writes to commit along with the reply, so that both happen or neither.
    writes_with_reply: list[Callable[[Transaction], Awaitable[object]]] = field(default_factory=list)

    @property
    def incoming(self) -> Incoming:
        return self.entry.incoming

    @property
    def text(self) -> str:
        """A message's words, or a command's argument."""
        if self.incoming.sealed:
            return unseal(self.runtime.settings, self.incoming.text).strip()
        return self.incoming.text.strip()

    @property
    def message_id(self) -> int:
        return self.incoming.message

    @property
    def replied_message(self) -> int:
        return self.incoming.replied_message

    @property
    def app_language(self) -> str:
        return self.incoming.language

    @property
    def is_owner_in_private(self) -> bool:
        return self.ctx.user.is_owner and self.ctx.viewer.private

    def also_send(self, message: Outgoing) -> None:
        self.writes_with_reply.append(
            lambda tx: self.runtime.outbox.put(tx, self.ctx.origin, self.ctx.user.id, message)
        )

    def tell_model(self, event: str, *, outside: bool = False) -> None:
        self.writes_with_reply.append(
            lambda tx: history.note(tx, self.ctx.chat, self.ctx.user.id, event, outside=outside)
        )

    def note_listing(self, command: str, lines: Sequence[ShownLine]) -> None:
        note = listing_note(command, lines)
        self.writes_with_reply.append(lambda tx: history.replace_listing(tx, self.ctx.chat, self.ctx.user.id, note))


async def load_request(runtime: AppRuntime, entry: Entry) -> Request:
    """Load what handling a message needs to know of its sender and its chat."""
    incoming = entry.incoming
    row = await _user_and_chat(runtime.db, incoming)
    is_owner = incoming.user == runtime.access.owner
    private = incoming.user == incoming.chat.id
    user = user_from(row, runtime.settings.default_timezone, is_owner=is_owner, private=private)
    ctx = Context(
        services=runtime.services,
        user=user,
        origin=incoming.chat,
        now=datetime.fromtimestamp(incoming.at, UTC),
        source=entry.id,
        key=f"{entry.id}:0:0",
        mentioned=incoming.mentioned,
        scheduled=incoming.kind == "task",
        quiet_task=incoming.quiet_task,
        membership=runtime.membership,
    )
    return Request(
        runtime=runtime,
        entry=entry,
        ctx=ctx,
        persona=row.persona or "",
        since=row.since or 0,
        question=question_from(row.question),
        had_zone=user.zone is not None,
    )


async def _user_and_chat(db: Database, incoming: Incoming) -> Record:
    """Read the sender's row, joined to the chat's. Their name and their app's language are stored first, if new."""
    where = {"user": incoming.user, "chat": incoming.chat.id, "thread": incoming.chat.topic}
    profile = {}
    if incoming.name:
        profile["name"] = incoming.name
    if incoming.language:
        profile["app_language"] = incoming.language
    row = await db.row(USER_AND_CHAT, where)
    if row and all(getattr(row, column) == value for column, value in profile.items()):
        return row
    await db.execute(db.put(users, {"id": incoming.user}, profile))
    (stored,) = await db.rows(USER_AND_CHAT, where)
    return stored
