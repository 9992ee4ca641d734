"""Which tools a user is offered, and running one call safely."""

import asyncio
import json
import logging
import time
from collections.abc import Iterable
from contextlib import suppress

from pydantic_core import to_jsonable_python

from memory.json_types import JsonObject
from memory.store.columns import storable
from memory.store.outages import UNAVAILABLE
from memory.transcripts import stock_phrase

from . import approvals, cards, links
from .changes import earlier_run
from .context import Context
from .errors import Rehearsed, ToolError
from .language import N_
from .results import CallResult, ToolResult
from .running import run_once
from .schema import NAME
from .settings import SettingsSection
from .tool import Tool
from .waiting import raise_if_cancelled, wait_for

log = logging.getLogger(__name__)
MOST_TOOLS = 128
CONNECTING_SECONDS = 10
RESULT_CHARACTERS = 24_000
CUT_NOTE = stock_phrase(
    "This result was too long and is cut. To get the rest, ask for a narrower range or the next part."
)


class Toolbox:
    def __init__(self, settings: SettingsSection, tools: Iterable[Tool], shared: Iterable[str] = ()) -> None:
        """`shared` names the tools and servers that are not the owner's alone after all."""
        self._settings = settings
        self._shared = set(shared)
        self.tools = {tool.name: tool for tool in tools}
        self.problems: dict[str, ToolError] = {}  # Why a plugin, a server or one of their tools is left out.
        self.complete = asyncio.Event()  # It is cleared while a job is still fetching tools, as from MCP servers.
        self.complete.set()
        self._wait_until = time.monotonic() + CONNECTING_SECONDS

    def add(self, tool: Tool) -> None:
        """Take in a tool from outside the project, unless it would make Gemini refuse every request."""
        arguments = tool.parameters.get("properties", {})
        bad_names = [name for name in (tool.name, *arguments) if not NAME.fullmatch(name)]
        if self.tools.get(tool.name, tool) is not tool:
            self.leave_out(tool.name, ToolError(N_("Another tool has that name.")))
        elif bad_names:
            reason = N_("Models refuse the name “{name}”. Use up to 64 Latin letters, digits and underscores.")
            self.leave_out(tool.name, ToolError(reason, name=bad_names[0]))
        elif len(self.tools) >= MOST_TOOLS:
            self.leave_out(tool.name, ToolError(N_("The limit on the number of tools is {count}."), count=MOST_TOOLS))
        else:
            self.tools[tool.name] = tool
            self.problems.pop(tool.name, None)

    def leave_out(self, name: str, reason: BaseException) -> None:
        """Note why something is left out, and log it unless the reason is the same as last time."""
        if not isinstance(reason, ToolError):
            first_line = f"{type(reason).__name__}: {reason}".splitlines()[0]
            reason = ToolError(first_line[:200])
        if str(reason) != str(self.problems.get(name)):
            log.warning("%s is left out. %s", name, reason)
        self.problems[name] = reason

    def raise_problems(self) -> None:
        """Raise a ToolError that lists what is left out, if anything is."""
        if self.problems:
            raise ToolError("\n".join(f"{name} is left out. {reason}" for name, reason in self.problems.items()))

    async def ready(self) -> None:
        """Wait for the tools that are still being fetched, but only just after a start."""
        if not self.complete.is_set():
            await wait_for(self.complete, self._wait_until - time.monotonic())

    def missing_settings(self, tool: Tool) -> list[str]:
        return self._settings.missing(tool.needs)

    def offered(self, ctx: Context) -> list[Tool]:
        """The tools that this user may use in this chat."""
        return [tool for tool in self.tools.values() if self._allows(ctx, tool) and not self.missing_settings(tool)]

    def _allows(self, ctx: Context, tool: Tool) -> bool:
        if tool.needs_account and tool.needs_account not in ctx.user.accounts:
            return False
        if tool.quiet_only:
            return bool(ctx.quiet_task)
        if not tool.owner_only or {tool.name, tool.server} & self._shared:
            return True
        # A group reads every result, so there the owner has only the tools that act after a tap and fetch nothing.
        fit_for_group = bool(tool.approval) and not tool.outside
        return ctx.user.is_owner and (ctx.viewer.private or fit_for_group)

    def fingerprint(self, name: str, arguments: JsonObject) -> str:
        """A text that equal calls share, however their arguments are ordered, spaced or left out."""
        with suppress(Exception):  # The call itself will say what is wrong.
            arguments = self.tools[name].check(arguments)
        plain = to_jsonable_python(arguments, fallback=str, inf_nan_mode="null")
        stripped = {key: value.strip() if isinstance(value, str) else value for key, value in plain.items()}
        return json.dumps([name, stripped], sort_keys=True)

    async def call(self, ctx: Context, name: str, arguments: JsonObject) -> CallResult:
        """Run a model's call. Whatever goes wrong, short of the database, comes back as words for the model."""
        written = json.dumps(arguments, ensure_ascii=False)
        try:
            tool = await self._find(ctx, name)
            if not tool:
                raise no_such_tool(name, self.offered(ctx))
            if not tool.gives_links:
                links.note_written(ctx, written)
            result = await run_once(ctx, tool, arguments)
            output = to_jsonable_python(result.output, fallback=str, inf_nan_mode="null")
        except ToolError as error:
            return failure(error)
        except UNAVAILABLE:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            raise_if_cancelled()
            log.exception("The tool %s failed", name)
            reason = f"{name} failed with {type(error).__name__}. Tell the user that it did not work."
            return CallResult({"error": reason})
        text = storable(json.dumps(output, ensure_ascii=False))
        # A page could have had the model build a link out of pieces, in SQL or in code.
        if tool.gives_links or not ctx.exposure.outside:
            links.note_given(ctx, written, text[:RESULT_CHARACTERS])
        response: JsonObject = {"quoted_from": name} if result.outside else {}
        if len(text) > RESULT_CHARACTERS:
            response |= {"output": text[:RESULT_CHARACTERS], "note": CUT_NOTE}
        else:
            response["output"] = json.loads(text)
        return CallResult(response, result.outside, result.outcome, result.by_others, result.page)

    async def show_card(self, ctx: Context) -> None:
        await cards.show_card(ctx, self.tools)

    async def has_acted(self, ctx: Context) -> bool:
        """Whether the call with this context's key has changed or shown something."""
        return bool(await earlier_run(ctx))

    async def run_approved(self, ctx: Context, call: approvals.StoredCall) -> ToolResult[object]:
        """Run a call that `approvals.settle` has claimed. A failure is a ToolError that is fit for the user."""
        tool = await self._find(ctx, call.tool)
        if call.tap and (not tool or tool.approval):  # It was begun before a kill, and left no record here.
            raise approvals.Unconfirmed
        if not tool:
            raise ToolError(N_("That tool is not available now, so nothing was done."))
        try:
            return await run_once(ctx, tool, call.arguments)
        except (ToolError, Rehearsed, *UNAVAILABLE):
            raise
        except (Exception, SystemExit):
            log.exception("The tool %s failed", tool.name)
            raise approvals.Unconfirmed from None

    async def rehearse(self, ctx: Context, call: approvals.StoredCall) -> None:
        """Raise the ToolError that a call would meet before it acts. The context's card says that it is rehearsing."""
        with suppress(Rehearsed):
            await self.run_approved(ctx, call)

    async def _find(self, ctx: Context, name: str) -> Tool | None:
        if name not in self.tools:
            await self.ready()
        return next((tool for tool in self.offered(ctx) if tool.name == name), None)


def failure(error: ToolError) -> CallResult:
    response: JsonObject = {"error": str(error)[:RESULT_CHARACTERS]}
    for_user = error.for_user()[:RESULT_CHARACTERS]
    return CallResult(response, error.outside, error.outcome, for_user=for_user, suits_user=error.suits_user)


def no_such_tool(name: str, offered: Iterable[Tool]) -> ToolError:
    names = ", ".join(tool.name for tool in offered)
    return ToolError(f"There is no tool named {name}. Use one of: {names}.")
