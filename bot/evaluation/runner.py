"""Running the cases through the real loop, prompt and tool declarations. No database is opened."""

import asyncio
import os
import re
from dataclasses import dataclass
from typing import Any, cast
from zoneinfo import ZoneInfo

from sqlalchemy import URL

from bot.agent import prompt
from bot.agent.loop import run_turn
from bot.config import Settings
from bot.locales import use_language
from bot.models.base import Call, ModelError, Prompt, Step, Trouble, Turn, Watcher
from bot.models.chain import SLOW, Chain
from bot.models.providers import Providers
from memory.ledger import Ledger
from memory.recall import Hit
from memory.store.database import Database
from tools.discovery import built_in_tools
from tools.kit.approvals import WAITING
from tools.kit.context import Context, Services, User
from tools.kit.errors import ToolError
from tools.kit.messages import Chat
from tools.kit.results import CallResult
from tools.kit.toolbox import Toolbox, no_such_tool

from .cases import Case, Suite, judge, written

PAUSES = (5, 30, 60)  # after the chain has itself given up on a busy model or a quota's wait
MODELS_FAULT = (Trouble.TOO_LONG, Trouble.REQUEST)


@dataclass
class Outcome:
    id: str
    kind: str
    passed: bool
    problems: list[str]
    calls: list[str]
    answer: str


class FixedTools(Toolbox):
    """Every built-in tool with its own check of arguments. Only those that touch nothing are run."""

    def __init__(self, settings: Settings, suite: Suite, case: Case) -> None:
        super().__init__(settings, built_in_tools())
        self._suite, self._results = suite, [*case.results, *suite.results]

    async def has_acted(self, ctx: Context) -> bool:
        return False

    async def call(self, ctx: Context, name: str, arguments: dict[str, Any]) -> CallResult:
        try:
            if not (tool := self.tools.get(name)):
                raise no_such_tool(name, self.tools.values())
            checked = tool.check(arguments)
            if name in self._suite.real:
                return CallResult({"output": await tool.run(ctx, **checked)})
        except ToolError as error:
            return CallResult({"error": str(error)})
        for fixed in self._results:
            if fixed.tool == name and re.search(fixed.about, written(Call("", arguments)), re.IGNORECASE):
                return CallResult({"output": fixed.output}, tool.outside)
        if name in self._suite.reading:
            return CallResult({"error": "Nothing was found for that."})
        return CallResult({"output": WAITING if tool.approval else {"id": 90} | arguments})


class Examiner:
    """Examines the first model of the chain alone, so that the score is one model's."""

    def __init__(self, settings: Settings, providers: Providers, suite: Suite) -> None:
        ledger = Ledger(Database(URL.create("sqlite+aiosqlite", database=os.devnull)))  # It is never saved.
        self._settings, self._suite, self.name = settings, suite, providers.names[0]
        self._model = Chain(providers.models(ledger)[:1], ledger, settings.daily_request_quota, lambda _trouble: None)

    async def examine(self, case: Case, watch: Watcher) -> Outcome:
        """Raises ModelError if the model cannot be had, which says nothing of how good it is."""
        suite, zone = self._suite, ZoneInfo(self._suite.zone)
        await use_language(case.language)
        user = User(1, is_owner=True, language=case.language, zone=zone)
        ctx = Context(cast(Services, None), user, Chat(user.id), suite.now, 0, "")
        hits = [Hit(number, "fact", text, "", at.timestamp()) for number, (at, text) in enumerate(case.facts, 1)]
        turn = Turn(case.say, prompt.heading(ctx, []), prompt.recalled(ctx, hits))
        history = [Turn(said, prompt.stamp(ctx), steps=[Step(answer)]) for said, answer in case.earlier]
        toolbox = FixedTools(self._settings, suite, case)
        asking = Prompt(user.id, prompt.system(ctx, ""), turn, history, tools=list(toolbox.tools.values()))
        for pause in (*PAUSES, None):
            try:
                await run_turn(self._model, toolbox, ctx, asking, lambda: asyncio.sleep(0), watch)
                problems = judge(suite, case, ctx, turn)
                break
            except ModelError as error:
                if error.trouble in MODELS_FAULT:
                    problems = [f"the request was refused: {error.trouble.name}"]
                    break
                if pause is None or error.trouble not in (*SLOW, Trouble.BUSY, Trouble.MINUTE_QUOTA):
                    raise
                watch("", f"Waiting {pause} s for the model")
                await asyncio.sleep(pause)
                asking.insist = True
        calls = [written(call) for step in turn.steps for call in step.calls]
        return Outcome(case.id, case.kind, not problems, problems, calls, turn.answer)
