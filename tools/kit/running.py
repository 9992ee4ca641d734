"""Running one call of a tool: once, within its time, and after a tap if it needs one."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic_core import to_json, to_jsonable_python

from memory.json_types import JsonObject

from . import approvals
from .changes import earlier_run
from .context import Card, Context
from .errors import NeedsTap, ToolError
from .exposure import ACTS_OUTSIDE, OutsideText, Stakes
from .guarding import guard, require_as_shown
from .language import N_
from .own_words import has_words
from .pausable_timeout import pausable_timeout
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
    ctx = ctx.with_words(*_texts_in(tool, checked))
    acting = False
    try:
        async with pausable_timeout(tool.timeout):
            if tool.approval:
                await _require_tap(ctx, tool, checked)
                ctx = replace(ctx, card=None)
                acting = True
            elif tool.open_world:
                # With no arguments it can carry nothing out, so only new outside text holds it up.
                stakes = Stakes(steers=has_words(ctx.words) or ctx.exposure.outside is OutsideText.NEW)
                await guard(ctx, ctx.db, stakes, Card(await _card_text(ctx, tool, checked)))
            returned = await tool.run(ctx, **checked)
            return returned if isinstance(returned, ToolResult) else ToolResult(returned)
    except NeedsTap as waiting:
        return await approvals.hold(ctx, tool, arguments, waiting)
    except TimeoutError:
        if acting:
            raise approvals.Unconfirmed from None
        reason = N_("{tool} gave no result within {seconds} s.")
        raise ToolError(reason, tool=tool.name, seconds=tool.timeout) from None


async def _require_tap(ctx: Context, tool: Tool, arguments: JsonObject) -> None:
    """Pass only if the user has tapped the very card that this call would show now."""
    text = await _card_text(ctx, tool, arguments)
    if not ctx.card:
        raise NeedsTap(text, None, ACTS_OUTSIDE)
    require_as_shown(ctx, Card(text))


def _texts_in(tool: Tool, arguments: JsonObject) -> Iterator[str]:
    """The words that a call writes or sends."""
    names = arguments if tool.words is None else tool.words
    values = to_jsonable_python([arguments[name] for name in names], fallback=str, inf_nan_mode="null")
    return _leaves(values)


def _leaves(value: object) -> Iterator[str]:
    """Every text and figure in a piece of JSON."""
    if isinstance(value, dict):
        yield from _leaves(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


async def _card_text(ctx: Context, tool: Tool, arguments: JsonObject) -> str:
    if callable(tool.approval):
        return await tool.approval(ctx, **arguments)
    # As JSON, so that no value can pass for a further argument.
    lines = [f"{name}: {to_json(value, fallback=str).decode()}" for name, value in arguments.items()]
    return "\n".join([f"🔧 {tool.name}", *lines])
