"""Model, tools, model again, until there is an answer."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from bot.models.base import Model, Prompt, Step, Watcher
from memory.store.columns import storable
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.toolbox import Toolbox

from .calls import run_last_step
from .exposure import exposure_of
from .failures import repeated_failure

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
            show_status = partial(show, "", _status(toolbox, turn.steps[-1]))
            show_status()
            if ctx.viewer.private:  # The model may have taken longer than an answer holds.
                await ctx.membership.confirm(ctx.user.id)
            await run_last_step(toolbox, _with_prompt_facts(ctx, prompt), turn, show_status)
            await store()
        prompt.may_call = len(turn.steps) < MOST_STEPS and not repeated_failure(toolbox, turn)
        step = await model.generate(prompt, show)
        prompt.insist = False  # A Retry has now shown which models are back.
        needs_words = step.finish == "slip" or (step.finish == "stop" and not ctx.quiet_task)
        if not step.text.strip() and not step.calls and needs_words:
            step = await model.generate(prompt, show)  # An empty or malformed reply seldom comes twice.
        if not prompt.may_call:
            step.calls = []
            step.native = None
        step.text = storable(step.text)
        turn.steps.append(step)
        if step.calls:
            await store()


def _with_prompt_facts(ctx: Context, prompt: Prompt) -> Context:
    """The context, with what the prompt held when the model chose its calls."""
    turns = [*prompt.history, prompt.turn]
    return replace(
        ctx,
        supplied="\n".join(f"{turn.text}\n{turn.quoted}\n{turn.recalled_links}" for turn in turns),
        exposure=exposure_of(ctx, prompt.history, prompt.turn),
    )


def _status(toolbox: Toolbox, step: Step) -> str:
    """What to show while a step's calls run."""
    tools = [toolbox.tools.get(call.name) for call in step.calls]
    statuses = [_(tool.status) for tool in tools if tool and tool.status]
    if not statuses:
        return _("Working on it")
    return ", ".join(dict.fromkeys(statuses))
