"""Reading the calls that a model writes into its text, in each of the shapes that models are trained on."""

import ast
import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from ..base import Call
from .functiongemma import parse_calls

TAG = r"<tool_calls?>|<function_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call\|>|<function="
NAME_KEYS = ("name", "tool", "tool_name", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "tool_input")
# Where a call with no tag may begin: at a fence, at JSON, or at a line such as get_weather(location="Oslo").
MAY_BEGIN_CALL = re.compile(
    r"```(?:json|tool\w*)\s|(?:```\w*\s+)?(?:\[\s*)?(?:\{\s*(?:\"|\Z)|^\[?\w+\(\w+=|^\[?\w+_\w+\()", re.M
)
OPENING = re.compile(r"(?:```\w*\s+)?")
JSON_NAME = re.compile(rf'\{{\s*"(?:{"|".join(NAME_KEYS)})"\s*:\s*"([\w.-]{{1,64}})"')
PYTHON_NAME = re.compile(r"\[?(\w+)\(")
SNAKE_CASE = re.compile(r"[a-z]+(?:_[a-z0-9]+)+")
XML_CALL = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.DOTALL)
XML_ARGUMENT = re.compile(r"<parameter=(\w+)>(.*?)</parameter>", re.DOTALL)
MISTRAL_CALL = re.compile(r"\s*([\w.-]+)\s*(?:\[ARGS\])?\s*(\{.*)", re.DOTALL)


def start_of_untagged_call(text: str, tool_names: Collection[str]) -> int | None:
    """Where a call with no tag begins, whole or not.

    JSON is an answer, unless it names a tool, or has arguments and a name that is spelt like one.
    """
    for candidate in MAY_BEGIN_CALL.finditer(text):
        rest = _without_opening(text[candidate.start() :])
        python = PYTHON_NAME.match(rest)
        if python and python[1] in tool_names:
            return candidate.start()
        if not rest.startswith(("{", "[")):
            continue
        try:
            calls = _calls_in(json.JSONDecoder().raw_decode(rest)[0], needs_arguments=True)
            names = [call.name for call in calls if call.name in tool_names or SNAKE_CASE.fullmatch(call.name)]
        except (ValueError, RecursionError):
            named = JSON_NAME.match(rest.lstrip("[ \n"))
            names = [named[1]] if named and named[1] in tool_names else []
        if names:
            return candidate.start()
    return None


def read_written_calls(text: str) -> list[Call]:
    """Read a text that begins with a call. Raises ValueError unless all of its calls are whole."""
    try:
        if "<function=" in text:
            return _xml_calls(text)
        if re.match(TAG, text):
            return [call for block in re.split(TAG, text)[1:] for call in _block_calls(block)]
        if MAY_BEGIN_CALL.match(text):
            return _block_calls(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return parse_calls(text)


def checked_call(name: object, arguments: object) -> Call:
    if isinstance(arguments, str):
        arguments = from_json(arguments.strip() or "{}", allow_inf_nan=False)
    if not (name and isinstance(name, str) and isinstance(arguments, dict | None)):
        raise ValueError("it needs a name, and an object of arguments")
    return Call(name, arguments or {})


def _without_opening(text: str) -> str:
    return OPENING.sub("", text.lstrip(), count=1).lstrip()


def _block_calls(block: str) -> list[Call]:
    """Read the calls that stand one after another at the start of a text."""
    rest = _without_opening(block)
    if PYTHON_NAME.match(rest):
        return _python_calls(re.split(r"```|</tool_call", rest)[0].strip())
    named = MISTRAL_CALL.match(rest)
    if named:
        return [checked_call(named[1], _json_at_start(named[2])[0])]
    calls: list[Call] = []
    while not calls or rest.startswith(("{", "[")):
        value, rest = _json_at_start(rest)
        calls += _calls_in(value)
        rest = re.sub(r"\A(?:[\s,;]|```\w*)*", "", rest)
    return calls


def _json_at_start(text: str) -> tuple[Any, str]:
    """The JSON value that begins a text, and the rest."""
    _value, end = json.JSONDecoder().raw_decode(text)
    return from_json(text[:end], allow_inf_nan=False), text[end:]


def _calls_in(value: Any, *, needs_arguments: bool = False) -> list[Call]:
    if isinstance(value, list) and value:
        return [call for each in value for call in _calls_in(each, needs_arguments=needs_arguments)]
    if not isinstance(value, dict):
        raise ValueError("it should be a JSON object")
    for wrapper in ("tool_calls", "tool_call", "function_call", "function"):
        if isinstance(value.get(wrapper), dict | list):
            return _calls_in(value[wrapper], needs_arguments=needs_arguments)
    name = next((value[key] for key in NAME_KEYS if key in value), None)
    given = [value[key] for key in ARGUMENT_KEYS if key in value]
    if needs_arguments and not given:
        raise ValueError("it has no arguments")
    beside_name = {key: each for key, each in value.items() if key not in NAME_KEYS}
    return [checked_call(name, given[0] if given else beside_name)]


def _python_calls(text: str) -> list[Call]:
    calls = []
    try:
        for statement in ast.parse(text.partition("\n\n")[0]).body:
            node = getattr(statement, "value", None)
            for each in node.elts if isinstance(node, ast.List) else [node]:
                if not (isinstance(each, ast.Call) and isinstance(each.func, ast.Name)) or each.args:
                    raise ValueError("each argument needs its name")
                arguments = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in each.keywords}
                calls.append(checked_call(each.func.id, json.dumps(arguments)))
    except (SyntaxError, TypeError):
        raise ValueError("it is not a whole call") from None
    return calls


def _xml_calls(text: str) -> list[Call]:
    found = XML_CALL.findall(text)
    if len(found) < text.count("<function="):
        raise ValueError("the call has no end")
    calls = []
    for name, body in found:
        arguments = {key: _xml_value(value.strip()) for key, value in XML_ARGUMENT.findall(body)}
        calls.append(checked_call(name, arguments or body))
    return calls


def _xml_value(text: str) -> object:
    """A list or an object is written as JSON. The tool's check reads a number or a flag from its text."""
    if text.startswith(("[", "{")):
        with suppress(ValueError):
            return from_json(text, allow_inf_nan=False)
    return text
