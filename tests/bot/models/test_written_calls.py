"""Calls that a model writes into its text, in every shape."""

import json
from pathlib import Path

import pytest

from bot.models.base import Call
from bot.models.local.stream import StreamedReply
from tests.support.local import text

ARGUMENTS = {"name": "shopping", "action": "add", "items": ["tea {green}"]}
WRITTEN = json.dumps(ARGUMENTS)
CALL = json.dumps({"name": "change_list", "arguments": ARGUMENTS})
RECORDED = json.loads(Path(__file__).with_name("smollm2_replies.json").read_text())


def read(words, finish="stop", is_guided=False):
    """The step, and every draft on the way to it."""
    reply = StreamedReply(["change_list", "get_weather", "set_timer", "remember"], is_guided)
    drafts = []
    for item in text(words, finish, size=2):
        reply.add({"choices": [{"finish_reason": item} if isinstance(item, str) else {"delta": item}]})
        drafts.append(reply.draft)
    return reply.step("local:small"), drafts


@pytest.mark.parametrize("before", ["", "One moment.\n"])
@pytest.mark.parametrize(
    "written",
    [
        CALL,
        f"[{CALL}]",
        f"```json\n{CALL}\n```",
        f"```\n{CALL}\n```\nThat adds it.",
        json.dumps({"name": "change_list", "arguments": ARGUMENTS}, indent=2),
        f"<tool_call>[{CALL}]</tool_call>",
        f"<tool_call>\n{CALL}",
        f"[TOOL_CALLS] [{CALL}]",
        f"[TOOL_CALLS]change_list[ARGS]{WRITTEN}",
        f'<|python_tag|>{{"name": "change_list", "parameters": {WRITTEN}}}',
        f'{{"tool": "change_list", "args": {WRITTEN}}}',
        f'{{"tool_calls": [{{"type": "function", "function": {CALL}}}]}}',
        json.dumps({"name": "change_list", "arguments": WRITTEN}),
        f"<function=change_list>{WRITTEN}</function>",
        "<tool_call>\n<function=change_list>\n<parameter=name>\nshopping\n</parameter><parameter=action>add</parameter>"
        '<parameter=items>["tea {green}"]</parameter>\n</function>\n</tool_call>',
        "[change_list(name='shopping', action='add', items=['tea {green}'])]",
        "```tool_code\nchange_list(name='shopping', action='add', items=['tea {green}'])\n```",
    ],
)
def test_each_shape_is_read_and_never_shown(before, written):
    step, drafts = read(before + written)
    assert step.calls == [Call("change_list", ARGUMENTS)]
    assert step.text == before.strip()
    assert not any("shopping" in draft or "{" in draft for draft in drafts)


def test_several_calls_are_all_read():
    step, _drafts = read(f"{CALL}\n{CALL}")
    assert len(step.calls) == 2


def test_a_call_of_a_made_up_tool_is_not_shown_either():
    step, _drafts = read('{"name": "add_to_list", "arguments": {"item": "tea"}}')
    assert step.text == ""
    assert step.calls == [Call("add_to_list", {"item": "tea"})]


def test_a_bare_call_that_is_cut_off_is_an_error():
    step, _drafts = read(CALL[:50], "length")
    assert step.text == ""
    assert step.calls[0].result.failed


@pytest.mark.parametrize(
    "answer",
    [
        '{"name": "Rex", "arguments": {"legs": 4}}',
        '```json\n[{"name": "first_name", "type": "string"}]\n```',
        "Call `print_line(x)` like this:\nprint_line(x=1)",
        "The set {1, 2} is [finite].",
    ],
)
def test_json_and_code_that_call_no_tool_are_an_answer(answer):
    step, _drafts = read(answer)
    assert step.text == answer
    assert step.calls == []


def test_a_guided_answer_is_shown_as_it_comes_without_its_json():
    step, drafts = read(json.dumps({"answer": 'It is "mild".\nTake a coat.'}), is_guided=True)
    assert step.text == 'It is "mild".\nTake a coat.'
    assert "It is" in drafts
    assert all(step.text.startswith(draft) for draft in drafts)


@pytest.mark.parametrize("reply", RECORDED["replies"])
def test_what_a_real_model_wrote_is_read_as_its_call(reply):
    step, drafts = read(reply["wrote"])
    assert step.calls[0].name == reply["tool"]
    assert not any("arguments" in draft for draft in [*drafts, step.text])
