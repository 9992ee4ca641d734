"""The one card that the waiting calls of a step share."""

from collections.abc import Mapping
from dataclasses import replace

from .approvals import Approve, ApproveAction, Decline, calls_of_step
from .changes import changing, earlier_run
from .context import Context
from .exposure import ACTS_OUTSIDE
from .language import N_, _
from .messages import Outgoing
from .tool import Tool


async def show_card(ctx: Context, tools: Mapping[str, Tool]) -> None:
    """Show the calls of the context's step that wait for a tap, once, under a line that says why."""
    ctx = replace(ctx, key=f"{ctx.step}:card")
    calls = await calls_of_step(ctx.db, ctx.step)
    if not calls or await earlier_run(ctx):
        return
    reasons = [call.reason for call in calls]
    acts_outside = ACTS_OUTSIDE in reasons
    reason = ACTS_OUTSIDE if acts_outside else reasons[0]
    first = calls[0]
    if len(calls) == 1:
        tool = tools.get(first.tool)
        label = _(tool.confirm if tool and tool.confirm else N_("Confirm"))
        text = first.text
    else:
        label = _("Confirm all {count}", count=len(calls))
        text = "\n" + "\n\n".join(f"{number}. {call.text}" for number, call in enumerate(calls, 1))
    approve = ApproveAction(first.id, len(calls)) if acts_outside else Approve(first.id, len(calls))
    buttons = [approve.button(label), Decline(first.id).button(_("Cancel"))]
    async with changing(ctx) as change:
        await change.send(Outgoing(f"{_(reason)}\n{text}", [buttons]))
