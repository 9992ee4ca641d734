"""The buttons that any answer can carry: Undo, Retry, and a card's two choices."""

from dataclasses import replace
from datetime import UTC, datetime

from pydantic_core import to_json
from sqlalchemy import delete

from bot.request import Request
from memory.store.tables import inbox, turns
from tools.kit import approvals, changes
from tools.kit.buttons import button
from tools.kit.commands import Reply
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing

LONGEST_OUTCOME = 3000


@button("undo", spent=True)
async def undo(request: Request) -> Reply:
    await changes.undo(request.ctx, int(request.text))
    return None


@button("retry", spent=True)
async def retry(request: Request) -> Reply:
    ctx, source = request.ctx, int(request.text)
    async with ctx.db.transaction() as tx:
        if await request.runtime.inbox.retry(tx, source, ctx.sees(inbox) & (inbox.c.author == ctx.user.id)):
            await tx.execute(delete(turns).where(ctx.sees(turns), turns.c.source == source))
        elif not request.entry.resumed:
            raise ToolError(N_("There is nothing of yours to try again there."))
    return None


@button(approvals.ACT, spent=True)  # The dispatcher lets the chat go on while one of these runs.
@button("approve", spent=True)
async def approve(request: Request) -> Reply:
    if not (call := await approvals.settle(request.ctx, int(request.text))):
        return None
    ctx = replace(request.ctx, card=approvals.card_of(call), now=datetime.fromtimestamp(call.at, UTC))
    try:
        result = await request.runtime.toolbox.run_approved(ctx, call)
    except ToolError as error:
        known = not isinstance(error, approvals.Unconfirmed)
        reason = _("That did not work: {reason}", reason=error.for_user()) if known else error.for_user()
        reply, outcome = f"⚠️ {reason}\n\n{call.text}", str(error)
        tool = request.runtime.toolbox.tools.get(call.tool)
        outside = error.outside or bool(tool and tool.outside)
    else:
        output = result.output
        outside = result.outside
        outcome = output if isinstance(output, str) else to_json(output, indent=1, fallback=str).decode()
        if len(shown := outcome) > LONGEST_OUTCOME:
            shown = f"{outcome[:LONGEST_OUTCOME]}…"
            request.also_send(Outgoing(file=File(f"{call.tool}.txt", outcome.encode(errors="replace"))))
        receipt = await changes.earlier_run(ctx)
        reply = "" if receipt and receipt.receipt else f"✅ {shown if output else _('Done')}"
    event = f"The user approved {call.tool}. Result: {'not shown' if outside else outcome[:1000]}"
    request.tell_model(event)
    return reply


@button("decline", spent=True)
async def decline(request: Request) -> Reply:
    ctx = request.ctx
    if not (call := await approvals.settle(ctx, int(request.text))):
        return _("That was already decided, so this tap changes nothing.")
    request.tell_model(f"The user declined {call.tool}.")
    return _("Cancelled. Nothing was done.")
