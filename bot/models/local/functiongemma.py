"""FunctionGemma's calls, for servers that leave them in the text: call:NAME{key:<escape>text<escape>,other:[1,true]}"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic_core import from_json

from memory.json_types import JsonObject

from ..base import Call

Item = TypeVar("Item")
TRIGGER = "You are a model that can do function calling with the following functions"
START = "<start_function_call>"
END = "<end_function_call>"
ESCAPE = "<escape>"
STOPS = ("<start_function_response>", "<end_of_turn>")
STRING = rf"{ESCAPE}(.*?){ESCAPE}"


def parse_calls(text: str) -> list[Call]:
    """Read every call of a text that begins with one. Raises ValueError unless all of them are whole."""
    reader = _Reader(text)
    calls = []
    try:
        # Servers that strip special tokens leave a bare call.
        while opening := reader.take(rf"({START})?\s*call:([\w.-]+)\s*\{{"):
            calls.append(Call(opening[2], reader.fields()))
            if not reader.take(END) and opening[1]:
                raise ValueError("the call has no end")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    # What follows a stop is the model's own invention of a result.
    rest = re.split("|".join(STOPS), text[reader.position :])[0]
    if not calls or re.search(r"<start_|<escape>|call:", rest):
        raise ValueError("a call should begin as call:NAME{")
    return calls


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self.position = 0

    def take(self, pattern: str) -> re.Match[str] | None:
        """Move past the pattern, if it comes next after any spaces."""
        match = re.compile(rf"\s*(?:{pattern})", re.DOTALL).match(self._text, self.position)
        if match:
            self.position = match.end()
        return match

    def fields(self) -> JsonObject:
        return dict(self._items(lambda: (self._key(), self._value()), "}"))

    def _expect(self, pattern: str, wanted: str) -> re.Match[str]:
        match = self.take(pattern)
        if not match:
            raise ValueError(f"expected {wanted} at character {self.position}")
        return match

    def _items(self, read: Callable[[], Item], closing: str) -> list[Item]:
        items: list[Item] = []
        while not self.take(re.escape(closing)):
            if items:
                self._expect(",", f"a comma or {closing}")
            items.append(read())
        return items

    def _key(self) -> str:
        key = self.take(STRING) or self._expect(r"([\w.$-]+)", "a name")
        self._expect(":", "a colon")
        return key[1]

    def _value(self) -> Any:
        string = self.take(STRING)
        if string:
            return string[1]
        if self.take(r"\{"):
            return self.fields()
        if self.take(r"\["):
            return self._items(self._value, "]")
        scalar = self._expect(r"true|false|null|-?\d[\d.eE+-]*", f"a value, with text between {ESCAPE}s")
        return from_json(scalar[0])
