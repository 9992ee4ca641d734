"""Holding a reply to a schema of the tools, for a model whose template has no place for them."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic_core import from_json

from memory.json_types import JsonObject
from tools.kit.tool import Tool

ANSWER = "answer"
INSTRUCTION = """

Tools, one a line:
{tools}
Reply with one JSON object: {{"name": "a tool", "arguments": {{...}}}} to use a tool and get its result, \
or {{"answer": "your words"}} to write to the user."""


def reply_schema(tools: Sequence[Tool]) -> JsonObject:
    """The schema that allows a call of one of these tools, or an answer."""
    choices = [closed_object({"name": {"enum": [tool.name]}, "arguments": _arguments_of(tool)}) for tool in tools]
    return {"anyOf": [*choices, closed_object({ANSWER: {"type": "string"}})]}


def closed_object(properties: JsonObject, required: Sequence[str] | None = None) -> JsonObject:
    """The schema of an object with no other properties. By default all of them are required."""
    names = list(properties if required is None else required)
    return {"type": "object", "properties": properties, "required": names, "additionalProperties": False}


def answer_in(text: str) -> str | None:
    """The words of a reply that is an answer, as far as they have come."""
    with suppress(ValueError):
        reply = from_json(text, allow_partial="trailing-strings")
        if isinstance(reply, dict) and list(reply) == [ANSWER] and isinstance(reply[ANSWER], str):
            return str(reply[ANSWER])
    return None


def _arguments_of(tool: Tool) -> JsonObject:
    if "additionalProperties" in tool.parameters:
        return tool.parameters
    return closed_object(tool.parameters.get("properties", {}), tool.parameters.get("required", []))
