"""What a local model writes, taken apart."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.models.base import Call
from bot.models.local.functiongemma import END, ESCAPE, START, parse_calls
from bot.models.local.stream import StreamedReply
from tests.support.local import native, text

AWKWARD = st.lists(st.sampled_from([*',:{}[]" \n<>é', "call:x{", START, END, "<think>", "</think>", "<end_of_turn>"]))
STRINGS = (st.text() | AWKWARD.map("".join)).filter(lambda value: ESCAPE not in value)
NAMES = st.from_regex(r"[a-z_][a-z0-9_]{0,8}", fullmatch=True)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | STRINGS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(NAMES | STRINGS, inner), max_leaves=8)
CALLS = st.builds(Call, NAMES, st.dictionaries(NAMES, VALUES, max_size=3))


def written(value):
    if isinstance(value, Call):
        return f"{START}call:{value.name}{written(value.arguments)}{END}"
    if isinstance(value, dict):
        fields = []
        for key, item in value.items():
            name = key if key.isascii() and key.isidentifier() else written(key)
            fields.append(f"{name}:{written(item)}")
        return "{" + ",".join(fields) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(written, value))}]"
    return f"{ESCAPE}{value}{ESCAPE}" if isinstance(value, str) else json.dumps(value)


def read(stream):
    """The step, and every draft on the way to it."""
    reply = StreamedReply(tool_names=["get_weather", "change_list"])
    drafts = []
    for item in stream:
        choice = {"finish_reason": item} if isinstance(item, str) else {"delta": item}
        reply.add({"choices": [choice]})
        drafts.append(reply.draft)
    return reply.step("local:small"), drafts


@given(st.lists(CALLS, min_size=1, max_size=3), st.integers(1, 30))
def test_calls_survive_a_round_trip_and_are_never_shown(calls, size):
    step, drafts = read(text("One moment. " + "".join(map(written, calls)), size=size))
    assert step.text == "One moment."
    assert step.calls == calls
    assert all("One moment.".startswith(draft) for draft in drafts)


@given(CALLS, CALLS, st.data())
def test_a_call_cut_anywhere_is_an_error_and_nothing_beside_it_runs(whole, cut, data):
    kept = written(cut)[: data.draw(st.integers(len("<start_"), len(written(cut)) - 1))]
    for before in ("", written(whole)):
        step, drafts = read(text(before + kept, "length", size=7))
        assert [list(call.result.response) for call in step.calls] == [["error"]]
        assert not step.text
        assert not any(drafts)


@pytest.mark.parametrize(
    "body", ["f{a:tea}", "f{a:1 b:2}", "f{a:1,}", "f{a:[1}", "f{a}", "{a:1}", "f{a:1.2.3}", "f{a:" + "[" * 5000]
)
def test_a_malformed_call_is_refused(body):
    with pytest.raises(ValueError):
        parse_calls(f"{START}call:{body}{END}")


@pytest.mark.parametrize(
    "stream",
    [
        text(f"{START}call:f{{ a : 1 }}{END}<start_function_response>response:f{{ok:true}}call:g{{}}"),
        text("call:f{a:1}"),
        text('<think>Use <tool_call>?</think><tool_call>\n{"name": "f", "arguments": {"a": 1}}\n</tool_call>'),
        native("f", '{"a": 1}'),
        [{"tool_calls": [{"function": {"name": "f", "arguments": {"a": 1}}}]}, "stop"],
    ],
)
def test_each_way_of_calling_is_read(stream):
    step, drafts = read(stream)
    assert step.calls == [Call("f", {"a": 1})]
    assert not any(drafts)


@pytest.mark.parametrize(("opening", "runs"), [("call:f", True), ("f", False)])
def test_a_call_that_lost_its_opening_is_not_an_answer(opening, runs):
    step, _drafts = read(text(f"Sure: {opening}{{a:{ESCAPE}tea{ESCAPE}}}{END}"))
    assert step.text == "Sure:"
    assert [call.result is None for call in step.calls] == [runs]


@pytest.mark.parametrize("second_index", [0, 1])
def test_parallel_calls_are_kept_apart_even_under_one_index(second_index):
    step, _drafts = read(native("f", '{"a": 1}')[:-1] + native("g", "", index=second_index))
    assert step.calls == [Call("f", {"a": 1}), Call("g", {})]


@pytest.mark.parametrize(
    "stream",
    [
        native("f", '{"a": '),
        native("f", "[1]"),
        native("f", "", "length"),
        text('<tool_call>{"name": "f", "arguments": {"a"'),
        text('<tool_call>{"name": "f", "arguments": 3}</tool_call>'),
    ],
)
def test_broken_json_is_an_error_under_the_tools_name(stream):
    step, drafts = read(stream)
    (call,) = step.calls
    assert call.name == "f"
    assert "nothing was run" in call.result.response["error"]
    assert not any(drafts)


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("<think>secret</think>\n\nHello", "Hello"),
        ("Hel<think>secret</think>lo<think>more secrets", "Hello"),
        ("Hello<end_of_turn>", "Hello"),
        ('Hello\n<tool_response>{"error": "No."}</tool_response>', "Hello"),
        ("Use List<int> if a <b, and call: me\nc", "Use List<int> if a <b, and call: me\nc"),
    ],
)
def test_reasoning_is_never_shown_and_other_text_is_left_alone(words, shown):
    step, drafts = read(text(words, size=1))
    assert step.text == shown
    assert all(shown.startswith(draft) for draft in drafts)
