"""Model, tools, model again, until there is an answer."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from memory.store.columns import storable
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.toolbox import Toolbox

from ..models.base import Model, Prompt, Step, Watcher

MOST_STEPS = 10


async def run_turn(
    model: Model, toolbox: Toolbox, ctx: Context, prompt: Prompt, store: Callable[[], Awaitable[None]], watch: Watcher
) -> None:
    """Add steps to the prompt's turn until one calls no tool. A turn that already has steps goes on from them."""
    turn = prompt.turn

    def show(text: str, status: str = "") -> None:
        watch(f"{turn.answer}\n\n{text}".strip(), status)

    while not turn.steps or turn.steps[-1].calls:
        if turn.steps and not all(call.result for call in turn.steps[-1].calls):
            show("", _status(toolbox, turn.steps[-1]))
            await _run_calls(toolbox, _informed(ctx, prompt), turn.steps[-1], len(turn.steps))
            await store()
        prompt.may_call = len(turn.steps) < MOST_STEPS
        step = await model.generate(prompt, show)
        prompt.insist = False  # A Retry has now shown which models are back.
        if not step.text.strip() and not step.calls and step.finish in ("stop", "slip"):
            step = await model.generate(prompt, show)  # An empty or malformed reply seldom comes twice.
        if not prompt.may_call:
            step.calls, step.native = [], None
        step.text = storable(step.text)
        turn.steps.append(step)
        if step.calls:
            await store()


async def _run_calls(toolbox: Toolbox, ctx: Context, step: Step, number: int) -> None:
    async def run(index: int) -> None:
        call = step.calls[index]
        call.result = await toolbox.call(replace(ctx, key=f"{ctx.source}:{number}:{index}"), call.name, call.arguments)

    # Every call is seen to its end before an error is raised, so that none is still running when it is run again.
    for outcome in await asyncio.gather(*map(run, range(len(step.calls))), return_exceptions=True):
        if outcome:
            raise outcome


def _informed(ctx: Context, prompt: Prompt) -> Context:
    """The context, with what the prompt held when the model chose its calls."""
    turns = [*prompt.history, prompt.turn]
    results = [result for turn in turns for result in turn.results]
    return replace(
        ctx,
        supplied="\n".join(f"{turn.text}\n{turn.quoted}" for turn in turns),
        holds_outside_text=any(turn.outside for turn in turns) or any(result.outside for result in results),
    )


def _status(toolbox: Toolbox, step: Step) -> str:
    tools = (toolbox.tools.get(call.name) for call in step.calls)
    return ", ".join(dict.fromkeys(_(tool.status) for tool in tools if tool and tool.status)) or _("Working on it")
