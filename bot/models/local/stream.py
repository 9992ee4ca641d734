"""A local model's streamed reply, parted into words for the user, reasoning, and calls."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass

from pydantic_core import to_json

from tools.kit.results import CallResult

from ..base import Call, Step
from .functiongemma import ESCAPE, START, STOPS
from .guided import answer_in
from .wire import Chunk, Delta, Function, ToolCall
from .written_calls import MAY_BEGIN_CALL, TAG, checked_call, read_written_calls, start_of_untagged_call

LOOP_CHARACTERS = 200
LOOP_ROUNDS = 5
CALL = rf"{START}|{TAG}|\bcall:[\w.-]+\{{|\b\w+\{{\w+:{ESCAPE}|<(?:start_|tool_)\w*\Z"
THOUGHT_OR_CALLS = re.compile(rf"<think>.*?(?:</think>|\Z)|((?:{CALL}).*)", re.DOTALL | re.MULTILINE)
OPENED = re.compile(rf"<think>|{START}|{ESCAPE}|<tool_call>\s*\{{(?!.*</tool_call>)", re.DOTALL)
ENDING = re.compile("|".join([*STOPS, "<tool_response>"]))  # A model that writes a result is making it up.
FENCE = re.compile(r"\A```\w*|```\Z")
UNFINISHED_MARK = re.compile(r"(?:</?\|?\w*\|?|\[[A-Z_]*|^(?:c|ca|cal|call)|\bcall:[\w.-]*)\Z", re.MULTILINE)
UNFINISHED_OPENING = re.compile(r"(?:`{1,3}\w*|^\[?\w+_\w*)\Z", re.MULTILINE)
CALL_NAME = re.compile(r'(?:call:|<function=|"name":\s*")([\w.-]{1,64})')


@dataclass
class _NativeCall:
    """A call that the server has set apart from the text, as far as its fragments have come."""

    id: str | None
    name: str = ""
    arguments: str = ""


class StreamedReply:
    def __init__(self, tool_names: Collection[str], is_guided: bool = False) -> None:
        self.finish = ""  # The server's finish_reason, once it has given one.
        self.call_error = ""  # Set if the server itself could not read the model's call.
        self.prompt_tokens = 0
        self.completion_tokens = 0
        self.began_in_thought = False  # Some templates write the opening <think> themselves.
        self.deltas = 0  # Each holds at least one token.
        self._tool_names = tool_names
        self._is_guided = is_guided  # Its answer comes as JSON.
        self._content = ""
        self._reasoning = ""
        self._calls: list[_NativeCall] = []
        self._call_at_index: dict[int | None, _NativeCall] = {}

    def add(self, chunk: Chunk) -> None:
        usage = chunk.get("usage")
        if usage:
            self.prompt_tokens = usage.get("prompt_tokens") or 0
            self.completion_tokens = usage.get("completion_tokens") or 0
        for choice in chunk.get("choices") or []:
            self.finish = choice.get("finish_reason") or self.finish
            self._add_delta(choice.get("delta") or Delta())
        before, closing, after = self._content.partition("</think>")
        if closing and not OPENED.search(before):
            self._content = after
            self.began_in_thought = True

    @property
    def is_looping(self) -> bool:
        """Whether the text repeats itself. A small model can do so until its context is full, which takes minutes."""
        return self._content.count(self._content[-LOOP_CHARACTERS:]) >= LOOP_ROUNDS

    @property
    def draft(self) -> str:
        """The words so far, short of anything that may yet turn out to open a thought or a call."""
        words = self._whole_words()
        undecided = MAY_BEGIN_CALL.search(words) if self._tool_names else None
        if undecided:
            return words[: undecided.start()].strip()
        return UNFINISHED_OPENING.sub("", words).strip() if self._tool_names else words

    def step(self, model: str) -> Step:
        if self._is_guided and not self._content.strip():
            self._content = self.json_text()
        words, written = self._split()
        text = self._whole_words() if self.finish == "length" else words.strip()
        try:
            calls = self._read_calls(written)
        except ValueError as error:
            # One call that already has its result, so that not even the whole ones beside it are run.
            advice = f"Your call could not be read ({error}), and nothing was run. Make it again, whole."
            name = self._name_of_broken_call(written) or "unreadable"
            calls = [Call(name, {}, result=CallResult({"error": advice}))]
        step = Step(text, calls, model=model)
        if not calls and self.finish == "length":
            step.finish = "cut"
        elif not calls and self.finish == "content_filter":
            step.finish = "withheld"
        return step

    def json_text(self) -> str:
        """The answer to a request with a schema. It may be taken from the reasoning, so it is not for users' eyes."""
        words, _written = self._split()
        words = words.strip()
        if words or self.finish != "stop":
            return FENCE.sub("", words).strip()  # A server that cannot enforce a schema tends to fence the JSON.
        # Held to a schema, a model cannot close the thought that its template opened.
        return _last_object(self._reasoning + self._content)

    def _whole_words(self) -> str:
        words, _written = self._split()
        return UNFINISHED_MARK.sub("", words).strip()

    def _add_delta(self, delta: Delta) -> None:
        self.deltas += 1
        self._content += delta.get("content") or ""
        self._reasoning += str(delta.get("reasoning_content") or delta.get("reasoning") or "")
        for fragment in delta.get("tool_calls") or []:
            self._add_call_fragment(fragment)

    def _add_call_fragment(self, fragment: ToolCall) -> None:
        index = fragment.get("index")
        call_id = fragment.get("id")
        function = fragment.get("function") or Function()
        name = function.get("name")
        call = self._call_at_index.get(index)
        # Some servers give every call one index, or none.
        if not call or (name and (call_id != call.id or index is None)):
            call = _NativeCall(call_id)
            self._calls.append(call)
            self._call_at_index[index] = call
        if name:
            call.name = name
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = to_json(arguments).decode()
        call.arguments += arguments

    def _read_calls(self, written: str) -> list[Call]:
        """Read the native calls, or else the written ones. Raises ValueError unless all of them are whole."""
        if self.call_error:
            raise ValueError(self.call_error)
        if not self._calls:
            return read_written_calls(written) if written else []
        if self.finish == "length":
            raise ValueError("it was cut off")
        return [checked_call(call.name, call.arguments) for call in self._calls]

    def _name_of_broken_call(self, written: str) -> str:
        if self._calls:
            return self._calls[-1].name
        named = CALL_NAME.search(written)
        return named[1] if named else ""

    def _split(self) -> tuple[str, str]:
        """Split the text into its words, without thoughts, and all from the first written call on."""
        answer = answer_in(self._content) if self._is_guided else None
        if answer is not None:
            return answer, ""
        # Words alternate with the pattern's group, which is None for a thought.
        pieces = THOUGHT_OR_CALLS.split(self._content)
        words = "".join(pieces[::2])
        written = "".join(filter(None, pieces[1::2]))
        if not self._tool_names:
            return ENDING.split(words + written)[0], ""
        words = ENDING.split(words)[0]
        untagged = None if written else start_of_untagged_call(words, self._tool_names)
        if untagged is None:
            return words, written
        return words[:untagged], words[untagged:]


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
