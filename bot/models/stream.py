"""A local model's streamed reply, parted into words for the user, reasoning, and calls."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json, to_json

from tools.kit.results import CallResult

from .base import Call, Step
from .functiongemma import ESCAPE, START, STOPS, parse_calls

LOOP_CHARACTERS, LOOP_ROUNDS = 200, 5
CALL = rf"{START}|<tool_call>|\bcall:[\w.-]+\{{|\b\w+\{{\w+:{ESCAPE}|<(?:start_|tool_)\w*\Z"
THOUGHT_OR_CALLS = re.compile(rf"<think>.*?(?:</think>|\Z)|((?:{CALL}).*)", re.DOTALL | re.MULTILINE)
OPENED = re.compile(rf"<think>|{START}|{ESCAPE}|<tool_call>\s*\{{(?!.*</tool_call>)", re.DOTALL)
ENDING = re.compile("|".join([*STOPS, "<tool_response>"]))  # A model that writes a result is making it up.
FENCE = re.compile(r"\A```\w*|```\Z")
UNFINISHED_MARK = re.compile(r"(?:</?\w*|^(?:c|ca|cal|call)|\bcall:[\w.-]*)\Z", re.MULTILINE)


@dataclass
class _Fragments:
    id: str | None
    name: str = ""
    arguments: str = ""


class Stream:
    def __init__(self, expects_calls: bool) -> None:
        self.finish, self.fault = "", ""
        self.usage: dict[str, int] = {}
        self.began_in_thought = False  # Some templates write the opening <think> themselves.
        self._expects_calls, self._content = expects_calls, ""
        self.deltas = 0  # Each holds at least one token.
        self._reasoning = ""
        self._calls: list[_Fragments] = []
        self._open: dict[int | None, _Fragments] = {}

    def add(self, chunk: dict[str, Any]) -> None:
        self.usage = chunk.get("usage") or self.usage
        for choice in chunk.get("choices") or []:
            self.finish, delta = choice.get("finish_reason") or self.finish, choice.get("delta") or {}
            self.deltas += 1
            self._content += delta.get("content") or ""
            self._reasoning += str(delta.get("reasoning_content") or delta.get("reasoning") or "")
            for piece in delta.get("tool_calls") or []:
                self._add_to_call(piece.get("index"), piece.get("id"), piece.get("function") or {})
        before, closing, after = self._content.partition("</think>")
        if closing and not OPENED.search(before):
            self._content, self.began_in_thought = after, True

    @property
    def is_looping(self) -> bool:
        """A small model can repeat itself until its context is full, which takes minutes."""
        return self._content.count(self._content[-LOOP_CHARACTERS:]) >= LOOP_ROUNDS

    @property
    def draft(self) -> str:
        """The words so far, short of anything that may yet turn out to open a thought or a call."""
        return UNFINISHED_MARK.sub("", self._parted()[0]).strip()

    def step(self, model: str) -> Step:
        words, written = self._parted()
        step = Step(self.draft if self.finish == "length" else words.strip(), model=model)
        try:
            if self.fault or (self._calls and self.finish == "length"):
                raise ValueError(self.fault or "it was cut off")
            step.calls = [_call(call.name, call.arguments) for call in self._calls] or _written_calls(written)
        except ValueError as error:
            # One call that already has its result, so that not even the whole ones beside it are run.
            named = re.search(r'(?:call:|"name":\s*")([\w.-]{1,64})', written)
            name = (self._calls[-1].name if self._calls else named and named[1]) or "unreadable"
            advice = f"Your call could not be read ({error}), and nothing was run. Make it again, whole."
            step.calls = [Call(name, {}, result=CallResult({"error": advice}))]
        if self.finish in ("length", "content_filter") and not step.calls:
            step.finish = "cut" if self.finish == "length" else "withheld"
        return step

    def json_text(self) -> str:
        """The answer to a request with a schema. It may be taken from the reasoning, so it is not for users' eyes."""
        words = self._parted()[0].strip()
        if words or self.finish != "stop":
            return FENCE.sub("", words).strip()  # A server that cannot enforce a schema tends to fence the JSON.
        # Held to a schema, a model cannot close the thought that its template opened.
        return _last_object(self._reasoning + self._content)

    def _add_to_call(self, index: int | None, id: str | None, function: dict[str, Any]) -> None:
        call, name, arguments = self._open.get(index), function.get("name"), function.get("arguments") or ""
        if not call or (name and (id != call.id or index is None)):  # Some servers give every call one index.
            self._calls.append(call := _Fragments(id))
            self._open[index] = call
        call.name = name or call.name
        call.arguments += arguments if isinstance(arguments, str) else to_json(arguments).decode()

    def _parted(self) -> tuple[str, str]:
        """The words, and the text from the first written call on."""
        *pieces, last = THOUGHT_OR_CALLS.split(self._content)
        words, written = "".join(pieces[::2]) + last, (pieces[-1] or "") if pieces else ""
        if not self._expects_calls:
            words, written = words + written, ""
        return ENDING.split(words)[0], written


def _last_object(text: str) -> str:
    """The last JSON object that stands in the text, or nothing."""
    found = ""
    start = text.find("{")
    while start >= 0:
        try:
            _value, end = json.JSONDecoder().raw_decode(text, start)
            found = text[start:end]
        except (ValueError, RecursionError):
            end = start + 1
        start = text.find("{", end)
    return found


def _written_calls(text: str) -> list[Call]:
    if not text.startswith("<tool_call>"):
        return parse_calls(text) if text else []
    blocks = [from_json(block.partition("</tool_call>")[0]) for block in text.split("<tool_call>")[1:]]
    if not all(isinstance(block, dict) for block in blocks):
        raise ValueError("it should be a JSON object")
    return [_call(block.get("name"), block.get("arguments")) for block in blocks]


def _call(name: object, arguments: object) -> Call:
    if isinstance(arguments, str):
        arguments = from_json(arguments.strip() or "{}", allow_inf_nan=False)
    if not (name and isinstance(name, str) and isinstance(arguments, dict | None)):
        raise ValueError("it needs a name, and an object of arguments")
    return Call(name, arguments or {})
