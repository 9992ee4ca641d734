"""Cutting a prompt down to a small context."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from pydantic_core import to_json

from memory.ranking import best_matches
from tools.kit.language import catalogues, language
from tools.kit.results import CallResult
from tools.kit.tool import Tool
from tools.kit.toolbox import CUT_NOTE

from .base import Call, ModelError, Prompt, Trouble, Turn

FEW_TOOLS = 8
EVERYDAY = ("create_reminder", "get_weather", "remember", "web_search", "set_timer", "get_stock_price", "show_lists")
REPLY_TOKENS, IMAGE_TOKENS, FRAME_TOKENS, SHORTEST_RESULT = 1024, 600, 12, 100


def fit(prompt: Prompt, context: int, *, few_tools: bool) -> tuple[Prompt, int]:
    """The prompt as it fits, and the tokens left for the reply.

    Tools are chosen by the message alone, so they stay the same all turn. Then come the turn, recall and history.
    """
    reserve = reply_reserve(context)
    room = context - reserve - tokens(prompt.system) - IMAGE_TOKENS * len(prompt.media)
    turn = replace(prompt.turn, recalled=[])
    share = (room - _size(replace(turn, steps=[]))) * 3 // 4
    tools = list(prompt.tools)
    if few_tools or sum(map(_declared, tools)) > share:
        tools = _best_tools(prompt)
        tools = tools[: _how_many([_declared(tool) for tool in tools], share)]
    room -= sum(map(_declared, tools))
    longest = room
    while _size(turn) > room:
        if (longest := longest * 3 // 4) < SHORTEST_RESULT:
            raise ModelError(Trouble.TOO_LONG)
        steps = [replace(step, calls=[_cut(call, longest) for call in step.calls]) for step in prompt.turn.steps]
        turn = replace(turn, steps=steps)
    room -= _size(turn)
    past = [_size(earlier) for earlier in reversed(prompt.history)]
    memories = [tokens(line) for line in prompt.turn.recalled]
    recalled = _how_many(memories, max(room // 2, room - sum(past)))
    room -= sum(memories[:recalled])
    kept = _how_many(past, room)
    turn.recalled = prompt.turn.recalled[:recalled]
    fitted = replace(prompt, turn=turn, tools=tools, history=prompt.history[len(past) - kept :])
    return fitted, reserve + room - sum(past[:kept])


def reply_reserve(context: int) -> int:
    """The tokens that no prompt may take from the reply."""
    return min(REPLY_TOKENS, context // 4)


def tokens(value: object) -> int:
    """On the high side, with no tokenizer to ask. Many give each digit a token of its own."""
    text = to_json(value)
    return (len(text) + 2 * sum(map(text.count, b"0123456789"))) // 3


def _best_tools(prompt: Prompt) -> list[Tool]:
    """Those that match the message, the last turn's for a follow-up such as "at six", and then everyday ones."""
    texts = list(map(_searchable, prompt.tools))
    last = next((turn for turn in reversed(prompt.history) if turn.steps), Turn(""))
    used = {call.name for step in last.steps for call in step.calls}
    matches = best_matches(prompt.turn.text, texts, FEW_TOOLS)
    followed = [at for at, tool in enumerate(prompt.tools) if tool.name in used] + best_matches(last.text, texts, 1)
    rest = sorted(range(len(texts)), key=lambda at: prompt.tools[at].name not in EVERYDAY)
    return [prompt.tools[at] for at in dict.fromkeys([*matches[:5], *followed, *matches, *rest])][:FEW_TOOLS]


def _searchable(tool: Tool) -> str:
    catalogue = catalogues.get(language.get())
    translated = catalogue.gettext(tool.example) if catalogue and tool.example else ""
    return f"{tool.name.replace('_', ' ')} {tool.description} {tool.example} {translated}"


def _how_many(sizes: Sequence[int], room: int) -> int:
    return sum(total <= room for total in accumulate(sizes))


def _declared(tool: Tool) -> int:
    return tokens([tool.name, tool.description, tool.parameters]) + FRAME_TOKENS


def _size(turn: Turn) -> int:
    calls = [(c.name, c.arguments, c.result and c.result.response) for step in turn.steps for c in step.calls]
    return tokens([turn.context, turn.text, turn.answer, calls]) + FRAME_TOKENS * (2 + 2 * len(calls))


def _cut(call: Call, longest: int) -> Call:
    if not call.result or (size := tokens(call.result.response)) <= longest:
        return call
    text = to_json(call.result.response.get("output", call.result.response)).decode()
    return replace(call, result=CallResult({"output": text[: len(text) * longest // size], "note": CUT_NOTE}))
