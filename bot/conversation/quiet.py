"""Ending the run of a task that says nothing unless it has called `notify`."""

from collections.abc import Sequence

from bot.models.base import Step, Turn
from tools.kit.language import _
from tools.kit.results import Outcome


class NoPreview:
    def show(self, text: str, status: str = "") -> None:
        """Nothing is shown."""

    def pause(self) -> None:
        """Nothing was shown."""

    async def close(self) -> None:
        """Nothing was shown."""


def notifications(turn: Turn) -> str:
    """What the run asked to have sent."""
    calls = [call for call in turn.calls if call.result and call.result.outcome is Outcome.NOTIFIED]
    return "\n\n".join(dict.fromkeys(str(call.arguments["text"]) for call in calls))


def with_answer(steps: Sequence[Step], answer: str) -> list[Step]:
    """The steps with this as their only words, since the user sees no others."""
    return [*(Step(calls=step.calls) for step in steps if step.calls), Step(answer)]


def failure_of_tools(turn: Turn) -> str:
    """Why a run that ended in silence could not check, if a tool never gave it a result."""
    worked = {call.name for call in turn.calls if call.result and not call.result.failed}
    failed = [call.name for call in turn.calls if call.name not in worked]
    if failed:
        return _("{tool} gave me no result.", tool=failed[-1])
    if turn.steps[-1].finish != "stop":
        return _("My model gave no usable answer. Please try again, perhaps in other words.")
    return ""
