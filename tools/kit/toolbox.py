"""Which tools a user is offered, and running one call safely."""

import asyncio
import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from memory.store.database import UNAVAILABLE

from . import approvals
from .changes import earlier_run
from .context import Context, Settings
from .errors import NeedsTap, ToolError
from .tool import Tool

log = logging.getLogger(__name__)
RESULT_CHARACTERS = 24_000
CUT_NOTE = "This result was too long and is cut. To get the rest, ask for a narrower range or the next part."


@dataclass
class Result:
    response: dict[str, Any]  # {"output": ...} or {"error": ...}
    outside: bool = False


class Toolbox:
    def __init__(self, settings: Settings, tools: Iterable[Tool]) -> None:
        self._settings = settings
        self.tools = {tool.name: tool for tool in tools}

    def missing_settings(self, tool: Tool) -> list[str]:
        return [name.upper() for name in tool.needs if not getattr(self._settings, name.lower(), None)]

    def offered(self, ctx: Context) -> list[Tool]:
        usable = (tool for tool in self.tools.values() if not self.missing_settings(tool))
        return [tool for tool in usable if ctx.user.is_owner or not tool.owner_only]

    async def call(self, ctx: Context, name: str, arguments: dict[str, Any]) -> Result:
        """Run a model's call. Whatever goes wrong, short of the database, comes back as words for the model."""
        try:
            output = to_jsonable_python(await self.run(ctx, name, arguments), fallback=str, inf_nan_mode="null")
        except ToolError as error:
            return Result({"error": str(error)}, ctx.returns_outside_text)
        except UNAVAILABLE:
            raise
        except Exception as error:
            log.exception("The tool %s failed", name)
            return Result({"error": f"{name} failed with {type(error).__name__}. Tell the user that it did not work."})
        outside = ctx.returns_outside_text or self.tools[name].outside
        if len(text := json.dumps(output, ensure_ascii=False)) > RESULT_CHARACTERS:
            return Result({"output": text[:RESULT_CHARACTERS], "note": CUT_NOTE}, outside)
        return Result({"output": output}, outside)

    async def run(self, ctx: Context, name: str, arguments: dict[str, Any]) -> Any:
        offered = {tool.name: tool for tool in self.offered(ctx)}
        if not (tool := offered.get(name)):
            raise ToolError(f"There is no tool named {name}. Use one of: {', '.join(offered)}.")
        if earlier := await earlier_run(ctx):
            return earlier.output
        checked = tool.check(arguments)
        try:
            async with asyncio.timeout(tool.timeout):
                if tool.approval and not ctx.approved:
                    raise NeedsTap(await _card(ctx, tool, checked))
                return await tool.run(ctx, **checked)
        except NeedsTap as waiting:
            return await approvals.ask(ctx, tool, arguments, waiting.summary)
        except TimeoutError:
            raise ToolError(f"{name} gave no result within {tool.timeout:g} seconds.") from None


async def _card(ctx: Context, tool: Tool, arguments: dict[str, Any]) -> str:
    if callable(tool.approval):
        return await tool.approval(ctx, **arguments)
    return "\n".join([f"🔧 {tool.name}", *(f"{name}: {value}" for name, value in arguments.items())])
