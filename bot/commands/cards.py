"""The two buttons of a card: approving its calls, and declining them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pydantic_core import to_json

from bot.request import Request
from tools.kit.approvals import Approve, ApproveAction, Decline, StoredCall, Unconfirmed, calls_on_card, settle
from tools.kit.buttons import button
from tools.kit.changes import earlier_run
from tools.kit.commands import Reply
from tools.kit.context import Card, Context
from tools.kit.errors import CardOutdated, ToolError
from tools.kit.exposure import Exposure, OutsideText
from tools.kit.language import _
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult

LONGEST_SHOWN = 3000
LONGEST_FOR_MODEL = 1000


@button(ApproveAction, spent=True)  # The dispatcher lets the chat go on while one of these runs.
@button(Approve, spent=True)
async def approve(request: Request, data: Approve | ApproveAction) -> Reply:
    first = await settle(request.ctx, data.card)
    if not first:
        return None
    calls = await calls_on_card(request.ctx.db, first)
    if len(calls) != data.calls:  # A Forget has taken one.
        raise CardOutdated
    if len(calls) > 1 and not first.tap:
        refusal = await _rehearse(request, calls)
        if refusal:
            return refusal
    replies = []
    for call in calls:
        # The rehearsal has compared the words, which the calls before may change, as by a clash.
        card = call.card(data) if call is first else Card(None, call.basis)
        ctx = _context_for(request, call, card, is_last=call is calls[-1])
        try:
            result = await request.runtime.toolbox.run_approved(ctx, replace(call, tap=first.tap))
        except ToolError as error:
            replies.append(_report_failure(request, call, error))
        else:
            replies.append(await _report_result(request, ctx, call, result))
    return "\n\n".join(filter(None, replies))


@button(Decline)
async def decline(request: Request, data: Decline) -> Reply:
    first = await settle(request.ctx, data.card)
    if request.message_id:
        request.also_send(Outgoing(edit=request.message_id))  # All of the card's buttons go.
    if not first:
        return _("That was already decided, so this tap changes nothing.")
    tools = [call.tool for call in await calls_on_card(request.ctx.db, first)]
    request.tell_model(f"The user declined {', '.join(tools)}.")
    return _("Cancelled. Nothing was done.")


async def _rehearse(request: Request, calls: Sequence[StoredCall]) -> str:
    """Take each call as far as its card without doing it. Return the reply if one of them would not do as shown."""
    for call in calls:
        ctx = _context_for(request, call, Card(call.text, call.basis, rehearsing=True), is_last=False)
        try:
            await request.runtime.toolbox.rehearse(ctx, call)
        except ToolError as error:
            return _report_failure(request, call, error) + "\n\n" + _("Nothing else on that card was done either.")
    return ""


def _context_for(request: Request, call: StoredCall, card: Card, *, is_last: bool) -> Context:
    """The context in which a call was asked for. The last has the tap's own key, which marks the tap as carried out."""
    ctx = request.ctx
    return replace(
        ctx,
        key=ctx.key if is_last else f"{ctx.source}:card:{call.id}",
        now=datetime.fromtimestamp(call.at, UTC),
        card=card,
        exposure=Exposure(OutsideText.NEW if call.outside else OutsideText.NONE),
    )


async def _report_result(request: Request, ctx: Context, call: StoredCall, result: ToolResult[object]) -> str:
    """Tell the model of the result, and return the reply. A long result is also sent whole, as a file."""
    output = result.output
    text = output if isinstance(output, str) else to_json(output, indent=1, fallback=str).decode()
    shown = text
    if len(text) > LONGEST_SHOWN:
        shown = f"{text[:LONGEST_SHOWN]}…"
        request.also_send(Outgoing(file=File(f"{call.tool}.txt", text.encode(errors="replace"))))
    _tell_model(request, call, text, outside=result.outside)
    run = await earlier_run(ctx)
    if run and run.receipt:
        return ""  # The receipt says what was done.
    return f"✅ {shown if output else _('Done')}"


def _report_failure(request: Request, call: StoredCall, error: ToolError) -> str:
    """Tell the model of the failure, and return the reply."""
    tool = request.runtime.toolbox.tools.get(call.tool)
    _tell_model(request, call, str(error), outside=error.outside or bool(tool and tool.outside))
    reason = error.for_user()
    if not isinstance(error, Unconfirmed):
        reason = _("That did not work: {reason}", reason=reason)
    return f"⚠️ {reason}\n\n{call.text}"


def _tell_model(request: Request, call: StoredCall, outcome: str, *, outside: bool) -> None:
    told = "not shown" if outside else outcome[:LONGEST_FOR_MODEL]
    request.tell_model(f"The user approved {call.tool}. Result: {told}")
