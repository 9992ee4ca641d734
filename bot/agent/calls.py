"""Running the calls of a step, so that one which changes something acts once in a turn, however often it is made."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.models.base import Call, Turn
from memory.transcripts import stock_phrase
from tools.kit.context import Context
from tools.kit.results import CallResult, Outcome
from tools.kit.toolbox import Toolbox

REPEATED = stock_phrase(
    "You already made this very call in this turn, so it was not done again. Do not repeat it: answer the user. "
    "If they do want a second one, word it differently."
)


@dataclass
class PlacedCall:
    """A call, and where it stands in its turn."""

    call: Call
    step: int
    index: int
    fingerprint: str


async def run_last_step(toolbox: Toolbox, ctx: Context, turn: Turn, on_result: Callable[[], None]) -> None:
    """Give each call of the step its result. Different calls run side by side, and copies of one wait for it."""
    placed = _placed_calls(toolbox, turn)
    last_step = len(turn.steps)
    ctx = replace(ctx, step=f"{ctx.source}:{last_step}")

    async def run_copies(fingerprint: str) -> None:
        copies = [each for each in placed if each.fingerprint == fingerprint]
        # All of them get the first one's key, under which a change is stored only once.
        keyed = replace(ctx, key=f"{ctx.source}:{copies[0].step}:{copies[0].index}")
        for before, copy in zip([None, *copies], copies, strict=False):
            if copy.step != last_step:
                continue
            result = None
            if before:
                result = await _as_repeat(toolbox, keyed, before, placed)
            if not result:
                result = await toolbox.call(keyed, copy.call.name, copy.call.arguments)
            copy.call.result = result
            on_result()

    fingerprints = dict.fromkeys(each.fingerprint for each in placed if each.step == last_step)
    # Every call is seen to its end before an error is raised, so that none is still running when it is run again.
    for error in await asyncio.gather(*map(run_copies, fingerprints), return_exceptions=True):
        if error:
            raise error
    if any(call.result and call.result.outcome is Outcome.WAITING for call in turn.steps[-1].calls):
        await toolbox.show_card(ctx)


def _placed_calls(toolbox: Toolbox, turn: Turn) -> list[PlacedCall]:
    placed = []
    for number, step in enumerate(turn.steps, 1):
        for index, call in enumerate(step.calls):
            placed.append(PlacedCall(call, number, index, toolbox.fingerprint(call.name, call.arguments)))
    return placed


async def _as_repeat(toolbox: Toolbox, ctx: Context, before: PlacedCall, placed: list[PlacedCall]) -> CallResult | None:
    """The result for a call that repeats `before`, or None if it is to be run: that one only read, or it failed."""
    result = before.call.result
    if not result:
        return None
    same_step = before.step == placed[-1].step
    if result.failed:
        return result if same_step else None
    tool = toolbox.tools.get(before.call.name)
    # Whether a plugin changes anything is not known. With no other call in between, reading again is no use either.
    others_ran = any(each.fingerprint != before.fingerprint for each in placed if each.step > before.step)
    if (tool and tool.from_plugin and not others_ran) or await toolbox.has_acted(ctx):
        return replace(result, response=result.response | {"note": REPEATED})
    return result if same_step else None
