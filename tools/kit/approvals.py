"""Calls that wait for a tap by the user who asked."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select, update

from memory.store.database import Record
from memory.store.tables import approvals
from memory.transcripts import stock_phrase

from .changes import Change, changing
from .context import Card, Context
from .errors import ToolError
from .language import N_, _
from .messages import Button, Outgoing
from .results import Outcome, ToolResult
from .tool import Tool

LIFETIME_SECONDS = 24 * 3600
ACT = "act"  # The action of a card that acts outside the chat, which may take long.
OUTSIDE_TEXT = N_("Text from outside is in this conversation, so this waits for your tap:")
WAITING = stock_phrase(
    "Not done yet. The user has been shown a card, and it happens only if they tap it. Do not call this again."
)


class Unconfirmed(ToolError):
    """The request may have reached the other side, but no answer came back."""

    def __init__(self) -> None:
        super().__init__(N_("I was interrupted and cannot tell whether this happened, so I am not repeating it."))


async def ask(ctx: Context, tool: Tool, arguments: dict[str, object], card: Card) -> ToolResult[str]:
    """Store the call, show its card, and return what the model should know."""
    text = card.text
    if not tool.approval:
        text = f"{_(OUTSIDE_TEXT)}\n{text}"
    async with changing(ctx) as change:
        approve = Button(_(tool.confirm or N_("Confirm")), ACT if tool.approval else "approve")
        row = await store_call(change, tool.name, arguments, card)
        await change.send(Outgoing(text, [card_buttons(row, approve)]))
        return change.done(WAITING, outcome=Outcome.WAITING)


async def store_call(change: Change, name: str, arguments: dict[str, Any], card: Card | None = None) -> Record:
    """The card is kept to hold the call to it, and to be quoted after a failure."""
    ctx = change.ctx
    card = card or Card("")
    asker = {"scope": ctx.chat.id, "author": ctx.user.id, "at": ctx.now.timestamp()}
    return await change.tx.insert(approvals, **asker, tool=name, arguments=arguments, text=card.text, basis=card.basis)


def card_buttons(call: Record, approve: Button) -> list[Button]:
    return [Button(approve.label, f"{approve.action}:{call.id}"), Button(_("Cancel"), f"decline:{call.id}")]


def card_of(call: Record) -> Card:
    """What a stored call showed. In schema 0001 a change's card has no basis, and its text begins with the reason."""
    if call.basis is None and call.text.startswith(_(OUTSIDE_TEXT)):
        return Card(call.text.partition("\n")[2])
    return Card(call.text, call.basis)


async def settle(ctx: Context, approval_id: int) -> Record | None:
    """Claim a waiting call for this tap, and return it as it was. None if another tap came first.

    Its `tap` is already set only when this very tap is being handled again after a kill.
    """
    async with ctx.db.transaction() as tx:
        row = await tx.row(
            select(approvals).where(approvals.c.id == approval_id, ctx.sees(approvals)).with_for_update()
        )
        if row and row.author != ctx.user.id:
            raise ToolError(N_("Only the person who asked for that can decide."))
        if not row or (row.tap is None and datetime.now(UTC).timestamp() - row.at > LIFETIME_SECONDS):
            raise ToolError(N_("That request has expired, and nothing was done. Ask me again."))
        await tx.execute(update(approvals).where(approvals.c.id == row.id).values(tap=row.tap or ctx.source))
    return row if row.tap in (None, ctx.source) else None
