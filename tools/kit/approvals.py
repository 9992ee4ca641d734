"""Calls that wait for a tap by the user who asked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import delete, select, update

from memory.json_types import JsonObject
from memory.store.database import Database, Record, Transaction
from memory.store.erasing import run_in_batches
from memory.store.tables import approvals
from memory.sweep import Removal, Sweep, matching_ids
from memory.transcripts import stock_phrase, strings

from .buttons import ButtonData
from .changes import Change, changing
from .context import Card, Context
from .errors import NeedsTap, ToolError
from .language import N_, _
from .messages import Button
from .results import Outcome, ToolResult
from .stored_data import BookkeepingData, owned_by
from .tool import Tool

LIFETIME_SECONDS = 24 * 3600
ERASE_CALL = "erase"  # What an Erase card is stored under, in place of a tool's name.
WAITING = stock_phrase(
    "Not done yet. The user has been shown a card, and it happens only if they tap it. Do not call this again."
)


@dataclass(frozen=True)
class Approve(ButtonData):
    """Approves a change that had to wait because of outside text."""

    action = "approve"
    card: int  # The id of its first call,
    calls: int = 1  # and how many it shows.


@dataclass(frozen=True)
class ApproveAction(ButtonData):
    """Approves a call that acts outside the chat, which may take long."""

    action = "act"
    card: int
    calls: int = 1


@dataclass(frozen=True)
class ConfirmErase(ButtonData):
    action = "erase"
    card: int


@dataclass(frozen=True)
class Decline(ButtonData):
    action = "decline"
    card: int


@dataclass(frozen=True)
class StoredCall:
    """A call that waits for a tap, or has had it."""

    id: int
    at: float  # The date of the message that asked for it.
    tool: str
    arguments: JsonObject
    text: str  # of its card
    basis: str | None
    tap: int | None  # The inbox id of the tap that settled it.
    step: str | None  # Set if it shares a card with the other calls of that step. The first one's `tap` is theirs too.
    reason: str
    outside: bool  # Its words count as outside text.

    def card(self, tapped: ButtonData) -> Card:
        """What it showed. In schema 0001 a change's card has no basis, and its text has the reason as a first line."""
        if self.basis is None and isinstance(tapped, Approve):
            return Card(self.text.partition("\n")[2])
        return Card(self.text, self.basis)


class Unconfirmed(ToolError):
    """The request may have reached the other side, but no answer came back."""

    def __init__(self) -> None:
        super().__init__(N_("I was interrupted and cannot tell whether this happened, so I am not repeating it."))


async def hold(ctx: Context, tool: Tool, arguments: JsonObject, waiting: NeedsTap) -> ToolResult[str]:
    """Store a call for its step's card, and return what the model should know."""
    card = Card(waiting.summary, waiting.basis)
    async with changing(ctx) as change:
        columns = {"step": ctx.step, "reason": waiting.reason, "outside": ctx.writes_outside_text}
        await store_call(change, tool.name, arguments, card, **columns)
        return change.done(WAITING, outcome=Outcome.WAITING)


async def calls_of_step(db: Database, step: str) -> list[StoredCall]:
    """A step's waiting calls."""
    rows = await db.rows(select(approvals).where(approvals.c.step == step).order_by(approvals.c.id))
    return [_stored_call(row) for row in rows]


async def calls_on_card(db: Database, first: StoredCall) -> list[StoredCall]:
    """All the calls of the card whose first one has been settled."""
    if not first.step:
        return [first]
    return [first, *(call for call in await calls_of_step(db, first.step) if call.id != first.id)]


async def store_call(
    change: Change, name: str, arguments: JsonObject, card: Card | None = None, **columns: object
) -> StoredCall:
    """Store a call until its tap. The card is kept to hold the call to it, and to be quoted after a failure."""
    ctx = change.ctx
    card = card or Card("")
    row = await change.tx.insert(
        approvals,
        scope=ctx.chat.id,
        author=ctx.user.id,
        at=ctx.now.timestamp(),
        tool=name,
        arguments=arguments,
        text=card.text,
        basis=card.basis,
        **columns,
    )
    return _stored_call(row)


def card_buttons(call: StoredCall, label: str, data: ButtonData) -> list[Button]:
    """A card's row of buttons: the one that approves it, and Cancel."""
    return [data.button(label), Decline(call.id).button(_("Cancel"))]


async def settle(ctx: Context, approval_id: int) -> StoredCall | None:
    """Claim a waiting call for this tap, and return it as it was. None if another tap came first.

    Its `tap` is already set only when this very tap is being handled again after a kill.
    """
    this_one = approvals.c.id == approval_id
    async with ctx.db.transaction() as tx:
        row = await tx.row(select(approvals).where(this_one, ctx.sees(approvals)).with_for_update())
        if row and row.author != ctx.user.id:
            raise ToolError(N_("Only the person who asked for that can decide."))
        if not row or _has_expired(row):
            raise ToolError(N_("That request has expired, and nothing was done. Ask me again."))
        await tx.execute(update(approvals).where(this_one).values(tap=row.tap or ctx.source))
    if row.tap not in (None, ctx.source):
        return None
    return _stored_call(row)


@asynccontextmanager
async def reopened_on_failure(ctx: Context, call: StoredCall) -> AsyncIterator[None]:
    """Let the card be tapped again if the block fails. Only for a call that is safe to repeat."""
    try:
        yield
    except Exception:
        await ctx.db.execute(update(approvals).where(approvals.c.id == call.id).values(tap=None))
        raise


async def empty_call(tx: Transaction, approval_id: int) -> None:
    """Remove a call's arguments, which tells a rerun after a kill that the call has been carried out."""
    await tx.execute(update(approvals).where(approvals.c.id == approval_id).values(arguments={}))


def _has_expired(row: Record) -> bool:
    age = datetime.now(UTC).timestamp() - row.at
    return row.tap is None and age > LIFETIME_SECONDS


def _stored_call(row: Record) -> StoredCall:
    return StoredCall(
        row.id,
        row.at,
        row.tool,
        row.arguments,
        row.text,
        row.basis,
        row.tap,
        row.step,
        row.reason or "",
        bool(row.outside),
    )


class ApprovalData(BookkeepingData):
    """The card of a Forget or an Erase outlasts it, since a rerun after a kill starts from the card."""

    name = "approvals"
    tables = (approvals,)

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        def gives_away(row: Record) -> bool:
            return row.id != sweep.card_id and sweep.is_stated(strings([row.text, row.arguments]), None, row.at)

        return [Removal(delete(approvals), await matching_ids(db, approvals, sweep.scopes, gives_away))]

    async def erase(self, db: Database, user: int) -> None:
        """Delete all but the Erase cards, one of which is being carried out."""
        await run_in_batches(db, delete(approvals), owned_by(approvals, user) & (approvals.c.tool != ERASE_CALL))

    async def finish_erase(self, tx: Transaction, user: int, card_id: int) -> None:
        await tx.execute(delete(approvals).where(owned_by(approvals, user), approvals.c.id != card_id))


DATA = ApprovalData()
