"""The buttons that any answer can carry: Undo, Retry, and a card's two choices."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import delete

from memory.store.tables import inbox, turns
from tools.kit import approvals, changes
from tools.kit.errors import ToolError
from tools.kit.language import N_, _

from ..agent import history
from .kit import Reply, Request, button


@button("undo", spent=True)
async def undo(request: Request) -> Reply:
    await changes.undo(request.ctx, int(request.text))
    return None


@button("retry", spent=True)
async def retry(request: Request) -> Reply:
    ctx, source = request.ctx, int(request.text)
    async with ctx.db.transaction() as tx:
        if await request.parts.inbox.retry(tx, source, ctx.sees(inbox) & (inbox.c.author == ctx.user.id)):
            await tx.execute(delete(turns).where(ctx.sees(turns), turns.c.source == source))
        elif not request.entry.resumed:
            raise ToolError(N_("There is nothing of yours to try again there."))
    return None


@button("approve", spent=True)
async def approve(request: Request) -> Reply:
    if not (call := await approvals.settle(request.ctx, int(request.text))):
        return None
    toolbox = request.parts.toolbox
    tool = toolbox.tools.get(call.tool)
    if call.tap and tool and tool.approval:
        return _(
            "I was interrupted while doing this and cannot tell whether it happened, so I am not repeating it:"
        ) + (f"\n{call.text}")
    ctx = replace(request.ctx, approved=True, now=datetime.fromtimestamp(call.at, UTC))
    result = await toolbox.call(ctx, call.tool, call.arguments)
    failed = "error" in result.response
    outcome = "not shown" if result.outside else str(result.response)[:1000]
    request.with_reply.append(
        lambda tx: history.note(tx, ctx.chat, ctx.user.id, f"The user approved {call.tool}. Result: {outcome}")
    )
    if failed:
        return "⚠️ " + _("That did not work: {reason}", reason=result.response["error"])
    if await changes.earlier_run(ctx):
        return None  # Its receipt says it all.
    output = result.response["output"]
    return f"✅ {output if isinstance(output, str) and output else _('Done')}"


@button("decline", spent=True)
async def decline(request: Request) -> Reply:
    ctx = request.ctx
    if not (call := await approvals.settle(ctx, int(request.text))):
        return None
    request.with_reply.append(lambda tx: history.note(tx, ctx.chat, ctx.user.id, f"The user declined {call.tool}."))
    return _("Cancelled. Nothing was done.")
