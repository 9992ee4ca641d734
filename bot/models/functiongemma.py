"""FunctionGemma's calls, for servers that leave them in the text: call:NAME{key:<escape>text<escape>,other:[1,true]}"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic_core import from_json

from .base import Call

Item = TypeVar("Item")
TRIGGER = "You are a model that can do function calling with the following functions"
START, END, ESCAPE = "<start_function_call>", "<end_function_call>", "<escape>"
STOPS = ("<start_function_response>", "<end_of_turn>")
STRING = rf"{ESCAPE}(.*?){ESCAPE}"


def parse_calls(text: str) -> list[Call]:
    """Every call of a text that begins with one. Raises ValueError unless all of them are whole."""
    reader, calls = _Reader(text), []
    try:
        # Servers that strip special tokens leave a bare call.
        while opening := reader.take(rf"({START})?\s*call:([\w.-]+)\s*\{{"):
            calls.append(Call(opening[2], reader.fields()))
            if not reader.take(END) and opening[1]:
                raise ValueError("the call has no end")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    # What follows a stop is the model's own invention of a result.
    if not calls or re.search(r"<start_|<escape>|call:", re.split("|".join(STOPS), text[reader.at :])[0]):
        raise ValueError("a call should begin as call:NAME{")
    return calls


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self.at = text, 0

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := re.compile(rf"\s*(?:{pattern})", re.DOTALL).match(self._text, self.at):
            self.at = match.end()
        return match

    def fields(self) -> dict[str, Any]:
        return dict(self._items(lambda: (self._key(), self._value()), "}"))

    def _expect(self, pattern: str, wanted: str) -> re.Match[str]:
        if not (match := self.take(pattern)):
            raise ValueError(f"expected {wanted} at character {self.at}")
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
        if string := self.take(STRING):
            return string[1]
        if self.take(r"\{"):
            return self.fields()
        if self.take(r"\["):
            return self._items(self._value, "]")
        return from_json(self._expect(r"true|false|null|-?\d[\d.eE+-]*", f"a value, with text between {ESCAPE}s")[0])
