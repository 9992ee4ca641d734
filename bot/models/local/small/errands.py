"""Deciding which tools a message calls for, and taking a small model through them."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from typing import TypeAlias

from bot.models.base import Call, Prompt, Step, Turn, Watcher, unwatched
from tools.kit.language import N_, _
from tools.kit.results import Outcome

from ..examples import NO_TOOL, all_examples, examples_of
from ..tool_choice import ToolChooser
from .answers import answer_prompt
from .arguments import Unclear, lacks_time, write_arguments
from .listings import worded_listing

Ask: TypeAlias = Callable[[Prompt, Watcher], Awaitable[Step]]
SURE_SCORE = 0.45
LEAST_SCORE = 0.2
CLOSE_SCORES = 0.25
LONGEST_REPLY_TO_A_QUESTION = 5  # words
FOLLOW_UP = re.compile(r"(?:and|what about|how about|also)\b(?:\W+\w+){1,4}\W*", re.IGNORECASE)
CLAUSE_BREAK = re.compile(r",? and (?:then |also )?|, then |[.;!?] (?:Then |Also,? |And )?")
NOT_DONE = N_("That did not work.")


@dataclass(frozen=True)
class Errand:
    """A message, or a clause of one, and the tool that it calls for."""

    text: str
    tool: str


class Errands:
    """One step of a turn. The errands that are left travel in the step before, so a kill loses none."""

    def __init__(self, prompt: Prompt, chooser: ToolChooser, ask: Ask, model: str) -> None:
        self._prompt = prompt
        self._chooser = chooser
        self._ask = ask
        self._model = model
        self._tools = {tool.name: tool for tool in prompt.tools}

    async def next_step(self, watch: Watcher) -> Step:
        turn = self._prompt.turn
        failure = next((result for result in turn.results if result.failed), None)
        if failure:
            return self._in_the_apps_words(failure.for_user if failure.suits_user else _(NOT_DONE))
        errands = self._errands_left() if turn.steps else await self._plan()
        if not errands or not self._prompt.may_call:
            return await self._answer(watch)
        try:
            return await self._call_for(errands)
        except Unclear as unclear:
            return self._in_the_apps_words(unclear.for_user())

    def _errands_left(self) -> list[Errand]:
        last = self._prompt.turn.steps[-1]
        stored = last.native if last.model == self._model else None
        return [errand for errand in (Errand(**each) for each in stored or []) if errand.tool in self._tools]

    async def _plan(self) -> list[Errand]:
        text = self._prompt.turn.text
        earlier = next((turn for turn in reversed(self._prompt.history) if turn.steps), None)
        clauses = _clauses_of(text)
        if len(clauses) > 1:
            errands = [await self._errand_in(clause, SURE_SCORE) for clause in clauses]
            if all(errands):
                return list(filter(None, errands))
        errand = await self._errand_in(text, LEAST_SCORE)
        if earlier and FOLLOW_UP.fullmatch(text):
            before = await self._errand_in(earlier.text, LEAST_SCORE)
            errand = Errand(text, before.tool) if before else errand
        elif earlier and _answers_question(earlier, text) and not await self._errand_in(text, SURE_SCORE):
            before = await self._errand_in(earlier.text, LEAST_SCORE)
            errand = Errand(f"{earlier.text.rstrip('.!?')} {text}", before.tool) if before else errand
        return [errand] if errand else []

    async def _errand_in(self, text: str, least_score: float) -> Errand | None:
        scores = await self._chooser.rank(text, self._prompt.tools)
        best, runner_up = list(scores)[:2]
        is_close = scores[runner_up] >= max(least_score, scores[best] - CLOSE_SCORES)
        if best != NO_TOOL and is_close and lacks_time(self._tools[best], text):
            best = runner_up
        score = scores[best]
        return Errand(text, best) if best != NO_TOOL and score >= least_score else None

    async def _call_for(self, errands: list[Errand]) -> Step:
        """The call for the first errand, or the look-up that has to come before it."""
        errand = errands[0]
        first = dict(examples_of(errand.tool).after)
        first_name = first.pop("tool", "")
        looked_up = next((call for call in self._prompt.turn.calls if call.name == first_name), None)
        if first_name and not looked_up:
            return self._step(Call(first_name, first), errands)
        found = looked_up.result.response.get("output") if looked_up and looked_up.result else None
        tool = self._tools[errand.tool]
        arguments = await write_arguments(self._prompt, tool, errand.text, found, self._ask_unwatched)
        return self._step(Call(tool.name, arguments), errands[1:])

    async def _answer(self, watch: Watcher) -> Step:
        """Have the model answer, unless receipts say it all: it would only get them wrong."""
        turn = self._prompt.turn
        look_ups = {examples_of(call.name).after.get("tool") for call in turn.calls}
        reads = [call for call in turn.calls if not examples_of(call.name).changes and call.name not in look_ups]
        if turn.has(Outcome.WAITING):
            return self._in_the_apps_words(_("That waits for your tap."))
        if turn.calls and not reads:
            return self._in_the_apps_words(_("Done."))
        listing = worded_listing(reads[0], turn.text) if len(reads) == 1 else ""
        if listing:
            return self._in_the_apps_words(listing)
        step = await self._ask(answer_prompt(self._prompt, reads), watch)
        return replace(step, calls=[])

    async def _ask_unwatched(self, prompt: Prompt) -> Step:
        return await self._ask(prompt, unwatched)

    def _step(self, call: Call, errands_left: list[Errand]) -> Step:
        return Step(calls=[call], model=self._model, native=list(map(asdict, errands_left)))

    def _in_the_apps_words(self, text: str) -> Step:
        return Step(text, model=self._model, by_app=True)


def _clauses_of(text: str) -> list[str]:
    """Cut a message where the next words begin as some example does, unlike those of "rice and soy sauce"."""
    openings = {sentence.split()[0].lower() for each in all_examples().values() for sentence in each.sentences}
    clauses = []
    start = 0
    for gap in CLAUSE_BREAK.finditer(text):
        before = text[start : gap.start()]
        after = text[gap.end() :].lower().split()
        if len(before.split()) > 2 and len(after) > 2 and after[0] in openings:
            clauses.append(before)
            start = gap.end()
    return [*clauses, text[start:]]


def _answers_question(earlier: Turn, text: str) -> bool:
    """Whether a message is a few words after the app has asked for what was missing."""
    was_asked = earlier.steps[-1].by_app and earlier.answer.endswith("?")
    return was_asked and len(text.split()) <= LONGEST_REPLY_TO_A_QUESTION
