"""Running one call of a tool: once, within its time, and after a tap if it needs one."""

import asyncio
from dataclasses import replace

from pydantic_core import to_json

from memory.json_types import JsonObject

from . import approvals
from .changes import earlier_run
from .context import Card, Context
from .errors import CardOutdated, NeedsTap, ToolError
from .language import N_
from .results import Outcome, ToolResult
from .tool import Tool


async def run_once(ctx: Context, tool: Tool, arguments: JsonObject) -> ToolResult[object]:
    """Run a call, or return its stored result if it has run before."""
    earlier = await earlier_run(ctx)
    if earlier:
        result = earlier.result
    else:
        result = await _run_or_ask(ctx, tool, arguments)
    if tool.outside and result.outcome is not Outcome.WAITING:
        return replace(result, outside=True)
    return result


async def _run_or_ask(ctx: Context, tool: Tool, arguments: JsonObject) -> ToolResult[object]:
    """Run a call, or show its card if it needs a tap."""
    checked = tool.check(arguments)
    acting = False
    try:
        async with asyncio.timeout(tool.timeout):
            if tool.approval:
                await _require_tap(ctx, tool, checked)
                ctx = replace(ctx, card=None)
                acting = True
            returned = await tool.run(ctx, **checked)
            return returned if isinstance(returned, ToolResult) else ToolResult(returned)
    except NeedsTap as waiting:
        return await approvals.ask(ctx, tool, arguments, Card(waiting.summary, waiting.basis))
    except TimeoutError:
        if acting:
            raise approvals.Unconfirmed from None
        reason = N_("{tool} gave no result within {seconds} s.")
        raise ToolError(reason, tool=tool.name, seconds=tool.timeout) from None


async def _require_tap(ctx: Context, tool: Tool, arguments: JsonObject) -> None:
    """Pass only if the user has tapped the very card that this call would show now."""
    text = await _card_text(ctx, tool, arguments)
    if not ctx.card:
        raise NeedsTap(text)
    if not ctx.card.describes(Card(text)):
        raise CardOutdated


async def _card_text(ctx: Context, tool: Tool, arguments: JsonObject) -> str:
    if callable(tool.approval):
        return await tool.approval(ctx, **arguments)
    # As JSON, so that no value can pass for a further argument.
    lines = [f"{name}: {to_json(value, fallback=str).decode()}" for name, value in arguments.items()]
    return "\n".join([f"🔧 {tool.name}", *lines])
