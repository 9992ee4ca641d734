"""The example sentences and calls of examples.toml, whose head explains them."""

import tomllib
from functools import cache
from importlib.resources import files

from pydantic import BaseModel
from pydantic_core import to_json

from memory.json_types import JsonObject
from tools.kit.phrases.finding import find_times
from tools.kit.tool import Tool

NO_TOOL = "none"


class Examples(BaseModel, extra="forbid"):
    calls: list[tuple[str, JsonObject]] = []
    also: list[str] = []
    changes: bool = False
    after: dict[str, str] = {}  # The `tool`, beside its arguments.
    usually: dict[str, str] = {}

    @property
    def sentences(self) -> list[str]:
        return [*(sentence for sentence, _arguments in self.calls), *self.also]


@cache
def all_examples() -> dict[str, Examples]:
    text = files(__package__).joinpath("examples.toml").read_text("utf-8")
    return {name: Examples(**fields) for name, fields in tomllib.loads(text).items()}


def examples_of(tool_name: str) -> Examples:
    """A tool's examples. A plugin's or an MCP server's has none."""
    return all_examples().get(tool_name, Examples())


def example_call(tool: Tool) -> str:
    """A sentence and its whole call, to follow a tool's description. Empty if it has none."""
    for sentence, arguments in examples_of(tool.name).calls[:1]:
        times = find_times(sentence)
        phrases = " ".join(piece.text for phrase in times.phrases for piece in phrase)
        required = tool.parameters.get("required", [])
        whole = arguments | {name: phrases for name in ("when", "start") if name in required}
        if set(required) <= whole.keys():
            return f" For “{sentence}”: {to_json(whole).decode()}"
    return ""
