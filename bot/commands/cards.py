"""The two buttons of a card: approving its call, and declining it."""

from dataclasses import replace
from datetime import UTC, datetime

from pydantic_core import to_json

from bot.request import Request
from tools.kit.approvals import Approve, ApproveAction, Decline, StoredCall, Unconfirmed, settle
from tools.kit.buttons import button
from tools.kit.changes import earlier_run
from tools.kit.commands import Reply
from tools.kit.errors import ToolError
from tools.kit.language import _
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult

LONGEST_SHOWN = 3000
LONGEST_FOR_MODEL = 1000


@button(ApproveAction, spent=True)  # The dispatcher lets the chat go on while one of these runs.
@button(Approve, spent=True)
async def approve(request: Request, data: Approve | ApproveAction) -> Reply:
    call = await settle(request.ctx, data.card)
    if not call:
        return None
    ctx = replace(request.ctx, card=call.card(data), now=datetime.fromtimestamp(call.at, UTC))
    try:
        result = await request.runtime.toolbox.run_approved(ctx, call)
    except ToolError as error:
        return _report_failure(request, call, error)
    return await _report_result(request, call, result)


@button(Decline)
async def decline(request: Request, data: Decline) -> Reply:
    call = await settle(request.ctx, data.card)
    if request.message_id:
        request.also_send(Outgoing(edit=request.message_id))  # All of the card's buttons go.
    if not call:
        return _("That was already decided, so this tap changes nothing.")
    request.tell_model(f"The user declined {call.tool}.")
    return _("Cancelled. Nothing was done.")


async def _report_result(request: Request, call: StoredCall, result: ToolResult[object]) -> str:
    """Tell the model of the result, and return the reply. A long result is also sent whole, as a file."""
    output = result.output
    text = output if isinstance(output, str) else to_json(output, indent=1, fallback=str).decode()
    shown = text
    if len(text) > LONGEST_SHOWN:
        shown = f"{text[:LONGEST_SHOWN]}…"
        request.also_send(Outgoing(file=File(f"{call.tool}.txt", text.encode(errors="replace"))))
    _tell_model(request, call, text, outside=result.outside)
    run = await earlier_run(request.ctx)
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
