"""Running the cases through the real loop, prompt and tool declarations. No database is opened."""

import asyncio
import os
import re

from sqlalchemy import URL
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from bot.agent import history, prompt
from bot.agent.loop import run_turn
from bot.config import Settings
from bot.embedding import make_embedder
from bot.locales import use_language
from bot.models.base import Call, ModelError, Prompt, Trouble, Watcher
from bot.models.chain import SLOW, Chain
from bot.models.providers import Providers
from memory.json_types import JsonObject
from memory.ledger import Ledger
from memory.store.database import Database
from tools.discovery import built_in_tools
from tools.kit.approvals import WAITING
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.results import CallResult
from tools.kit.tool import Tool
from tools.kit.toolbox import Toolbox, failure, no_such_tool

from .cases import Case, Exchange, Suite, call_text, judge
from .report import CaseResult
from .situation import context_for, first_history, new_turn

PAUSES = (5, 30, 60)  # after the chain has itself given up on a busy model or a quota's wait
TEMPORARY = (*SLOW, Trouble.BUSY, Trouble.MINUTE_QUOTA)
FAILS_THE_CASE = (Trouble.TOO_LONG, Trouble.REQUEST)


class FixedTools(Toolbox):
    """Every built-in tool with its own check of arguments. Only those that touch nothing are run."""

    def __init__(self, settings: Settings, suite: Suite, exchange: Exchange, *, quiet: bool) -> None:
        super().__init__(settings, [tool for tool in built_in_tools() if quiet or not tool.quiet_only])
        self._suite = suite
        self._results = [*exchange.results, *suite.results]

    async def has_acted(self, ctx: Context) -> bool:
        return False

    async def call(self, ctx: Context, name: str, arguments: JsonObject) -> CallResult:
        try:
            tool = self.tools.get(name)
            if not tool:
                raise no_such_tool(name, self.tools.values())
            checked = tool.check(arguments)
            if name in self._suite.real:
                return CallResult({"output": await tool.run(ctx, **checked)})
        except ToolError as error:
            return failure(error)
        arguments_text = call_text(Call("", arguments))
        for fixed in self._results:
            if fixed.tool == name and re.search(fixed.about, arguments_text, re.IGNORECASE):
                return _as_result(tool, fixed.output)
        if name in self._suite.reading:
            return failure(ToolError("Nothing was found for that."))
        if tool.approval:
            return CallResult({"output": WAITING})
        return CallResult({"output": {"id": 90} | arguments})


def _as_result(tool: Tool, output: object) -> CallResult:
    """An output as the real toolbox hands it over."""
    response: JsonObject = {"quoted_from": tool.name} if tool.outside else {}
    return CallResult(response | {"output": output}, tool.outside)


class Examiner:
    """Examines the first model of the chain alone, so that the score is one model's."""

    def __init__(self, settings: Settings, providers: Providers, suite: Suite) -> None:
        self._db = Database(URL.create("sqlite+aiosqlite", database=os.devnull))
        ledger = Ledger(self._db)  # It is never saved.
        self.name = providers.names[0]
        self._settings = settings
        self._suite = suite
        models = providers.models(ledger, make_embedder(settings, providers.gemini, ledger))
        self._model = Chain(models[:1], ledger, settings.daily_request_quota, lambda _trouble: None)

    async def examine(self, case: Case, watch: Watcher) -> CaseResult:
        """Run a case's turns up to the first that fails.

        Raises ModelError if the model cannot be had, which is no mark against it.
        """
        await use_language(case.language)
        ctx = context_for(self._suite, case, self._db)
        past = first_history(ctx, case)
        calls = []
        for number, exchange in enumerate(case.exchanges, 1):
            turn = new_turn(ctx, case, exchange)
            toolbox = FixedTools(self._settings, self._suite, exchange, quiet=bool(case.only_if))
            request = Prompt(ctx.user.id, prompt.system(ctx, ""), turn, past, tools=list(toolbox.tools.values()))
            problems = await self._take_turn(ctx, toolbox, request, exchange, watch)
            calls += [call_text(call) for call in turn.calls]
            if problems and case.then:
                problems = [f"turn {number}: {problem}" for problem in problems]
            if problems:
                break
            past = [*past, history.as_kept(turn, prompt.stamp(ctx))]
        return CaseResult(case.id, case.kind, not problems, problems, calls, turn.answer)

    async def _take_turn(
        self, ctx: Context, toolbox: Toolbox, request: Prompt, exchange: Exchange, watch: Watcher
    ) -> list[str]:
        """Run one turn, and list what is wrong with it."""
        try:
            async for attempt in _retries(request, watch):
                with attempt:
                    await run_turn(self._model, toolbox, ctx, request, lambda: asyncio.sleep(0), watch)
        except ModelError as error:
            if error.trouble not in FAILS_THE_CASE:
                raise
            return [f"the request was refused: {error.trouble.name}"]
        return judge(self._suite, exchange, ctx, request.turn)


def _retries(request: Prompt, watch: Watcher) -> AsyncRetrying:
    """Wait out a temporary trouble, so that it costs the model no points."""

    def before_pause(state: RetryCallState) -> None:
        watch("", f"Waiting {state.upcoming_sleep:g} s for the model")
        request.insist = True

    return AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, ModelError) and error.trouble in TEMPORARY),
        wait=wait_chain(*map(wait_fixed, PAUSES)),
        stop=stop_after_attempt(len(PAUSES) + 1),
        before_sleep=before_pause,
        reraise=True,
    )
