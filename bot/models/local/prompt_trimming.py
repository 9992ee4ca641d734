"""Cutting a prompt down to a small context."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from pydantic_core import to_json

from memory.ranking import best_matches
from tools.kit.results import CallResult
from tools.kit.tool import Tool
from tools.kit.toolbox import CUT_NOTE

from ..base import Call, ModelError, Prompt, Trouble, Turn

REPLY_TOKENS = 1024
IMAGE_TOKENS = 600
FRAME_TOKENS = 12  # What a template puts around a message or a declaration.
SHORTEST_RESULT_TOKENS = 100


def fit_to_context(prompt: Prompt, context: int, best_tools: Sequence[Tool], *, few_tools: bool) -> tuple[Prompt, int]:
    """Cut the prompt until it fits, and return it with the tokens that are left for the reply.

    `best_tools` stand in if not all fit, and stay the same all turn. Then come the turn, recall and history.
    """
    reserve = reply_reserve(context)
    room = context - reserve - estimate_tokens(prompt.system) - IMAGE_TOKENS * len(prompt.media)
    message = replace(prompt.turn, recalled=[], steps=[])
    room_for_tools = (room - _turn_tokens(message)) * 3 // 4
    tools = _tools_that_fit(prompt, best_tools, room_for_tools, few_tools)
    room -= sum(map(_tool_tokens, tools))

    turn = _cut_results(replace(prompt.turn, recalled=[]), room)
    room -= _turn_tokens(turn)

    history_sizes = [_turn_tokens(earlier) for earlier in reversed(prompt.history)]
    room_for_memories = max(room // 2, room - sum(history_sizes))
    turn.recalled = _memories_that_fit(prompt.turn, room_for_memories)
    room -= sum(map(estimate_tokens, turn.recalled))

    turns_kept = _count_that_fit(history_sizes, room)
    history = prompt.history[len(prompt.history) - turns_kept :]
    room -= sum(history_sizes[:turns_kept])
    return replace(prompt, turn=turn, tools=tools, history=history), reserve + room


def reply_reserve(context: int) -> int:
    """The tokens that no prompt may take from the reply."""
    return min(REPLY_TOKENS, context // 4)


def estimate_tokens(value: object) -> int:
    """Estimate the tokens of a value's JSON, on the high side, since there is no tokenizer to ask."""
    text = to_json(value)
    digits = sum(map(text.count, b"0123456789"))  # Many tokenizers give each digit a token of its own.
    return (len(text) + 2 * digits) // 3


def _tools_that_fit(prompt: Prompt, best_tools: Sequence[Tool], room: int, few_tools: bool) -> list[Tool]:
    if not prompt.may_call:
        return []
    if not few_tools and sum(map(_tool_tokens, prompt.tools)) <= room:
        return list(prompt.tools)
    sizes = [_tool_tokens(tool) for tool in best_tools]
    return list(best_tools[: _count_that_fit(sizes, room)])


def _memories_that_fit(turn: Turn, room: int) -> list[str]:
    """Keep the entries that fit, in their order. A day that is too long leaves its room to the facts after it."""
    entries = list(turn.recalled)
    if entries and estimate_tokens(entries[0]) > room:
        entries[0] = _best_line_of(entries[0], turn.text)
    kept = []
    for entry in entries:
        size = estimate_tokens(entry)
        if size <= room:
            kept.append(entry)
            room -= size
    return kept


def _best_line_of(entry: str, message: str) -> str:
    """Cut a day down to its heading and the speaker's lines that match the message best."""
    heading, *speeches = re.split(r"\n(?! )", entry)  # An indented line has no name of its own.
    best = [speeches[place] for place in best_matches(message, speeches, 1)]
    if not best:
        return entry
    return "\n".join([heading, *best])


def _count_that_fit(sizes: Sequence[int], room: int) -> int:
    return sum(1 for total in accumulate(sizes) if total <= room)


def _tool_tokens(tool: Tool) -> int:
    return estimate_tokens([tool.name, tool.description, tool.parameters]) + FRAME_TOKENS


def _turn_tokens(turn: Turn) -> int:
    calls = []
    for call in turn.calls:
        response = call.result.response if call.result else None
        calls.append((call.name, call.arguments, response))
    messages = 2 + 2 * len(calls)
    return estimate_tokens([turn.context, turn.text, turn.answer, calls]) + FRAME_TOKENS * messages


def _cut_results(turn: Turn, room: int) -> Turn:
    """Shorten the longest results until the turn fits. Raises ModelError if it never does."""
    shortened = turn
    longest = room
    while _turn_tokens(shortened) > room:
        longest = longest * 3 // 4
        if longest < SHORTEST_RESULT_TOKENS:
            raise ModelError(Trouble.TOO_LONG)
        shortened = replace(turn, steps=[])
        for step in turn.steps:
            calls = [_cut_result(call, longest) for call in step.calls]
            shortened.steps.append(replace(step, calls=calls))
    return shortened


def _cut_result(call: Call, longest: int) -> Call:
    if not call.result:
        return call
    response = call.result.response
    size = estimate_tokens(response)
    if size <= longest:
        return call
    text = to_json(response.get("output", response)).decode()
    kept = text[: len(text) * longest // size]
    return replace(call, result=CallResult({"output": kept, "note": CUT_NOTE}))
