"""The prompt for a small model's answer. Rules about tools would only turn up in its words, so it has none."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_core import to_json

from bot.models.base import Call, Prompt, Step, Turn

SYSTEM = (
    "You are Scrubjay, a personal assistant in a chat. Answer briefly, in the user's language. "
    "The notes before a message are true: use them if they hold the answer."
)
FROM_RESULTS = "\nGive me the answer, from that result and with its figures, in a sentence or two."
TURNS_KEPT = 4


def answer_prompt(prompt: Prompt, reads: Sequence[Call]) -> Prompt:
    """Ask for the answer from these calls' results, or with none from the memories and the conversation."""
    turn = prompt.turn
    system = f"{SYSTEM}\n{prompt.persona}".strip()
    if reads:
        notes = [f"I said: {turn.text}", *(f"The result of {call.name}: {_output_of(call)}" for call in reads)]
        asked = Turn(FROM_RESULTS, "\n".join(notes))
        return replace(prompt, system=system, turn=asked, history=(), may_call=False)
    history = [_words_only(earlier) for earlier in prompt.history if earlier.steps][-TURNS_KEPT:]
    asked = Turn(turn.text, "Notes on the user:" if turn.recalled else "", turn.recalled)
    return replace(prompt, system=system, turn=asked, history=history, may_call=False)


def _words_only(turn: Turn) -> Turn:
    """An earlier turn without its calls, which a small model would copy into its answer."""
    return Turn(turn.text, quoted=turn.quoted, steps=[Step(turn.answer)])


def _output_of(call: Call) -> str:
    return to_json(call.result.response.get("output") if call.result else None).decode()
