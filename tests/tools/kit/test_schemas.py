"""Schemas from plugins and MCP servers that could make Gemini refuse every request."""

import pytest
from jsonschema import Draft202012Validator

from tests.support.gemini import call
from tests.support.plugins import configure_mcp, install_plugins, serve_mcp_tool
from tools.kit.schema import plain_schema

MIXED = [1, "two", {"three": 3}, [4.5], True, None]
TEXT = {"type": "string"}
NUMBER = {"type": "number"}
# Each argument's schema, and a value that it allows.
ARGUMENTS = {
    "bare": ({"type": "array"}, MIXED),
    "empty_items": ({"type": "array", "items": {}}, MIXED),
    "true_items": ({"type": "array", "items": True}, MIXED),
    "false_items": ({"type": "array", "items": False}, []),
    "nested": ({"type": "array", "items": {"type": "array"}}, [MIXED]),
    "in_object": ({"type": "object", "properties": {"a": {"type": "array"}}}, {"a": MIXED}),
    "in_map": ({"type": "object", "additionalProperties": {"type": "array"}}, {"a": MIXED}),
    "in_choice": ({"anyOf": [{"type": "array"}, TEXT]}, MIXED),
    "referred": ({"$ref": "#/properties/bare"}, MIXED),
    "nullable": ({"type": ["array", "null"]}, MIXED),
    "or_text": ({"type": ["array", "string"], "items": NUMBER}, [1]),
    "old_tuple": ({"type": "array", "items": [TEXT, NUMBER], "additionalItems": False}, ["a", 1]),
    "open_tuple": ({"type": "array", "prefixItems": [NUMBER]}, MIXED),
    "tuple_and_rest": ({"type": "array", "prefixItems": [TEXT], "items": NUMBER}, ["a", 1, 2]),
    "blank_choice": ({"type": "string", "enum": ["", "a"]}, ""),
    "null_choice": ({"type": ["string", "null"], "enum": ["a", None]}, "a"),
    "true_only": ({"const": True}, True),
    "headers": ({"type": "object", "properties": {"X-Key": TEXT, "$ref": TEXT}, "required": ["X-Key"]}, {"X-Key": "a"}),
}
PLUGIN = """
from typing import Any
from tools import tool

@tool
def gather(a: list, b: tuple, c: set, d: tuple[str, int], e: list[list] | None, f: list[Any], g: dict[str, list]):
    return [a, b, sorted(c), d, e, f, g]
"""


def declared(world, name):
    tools = world.gemini.asked[-1].body["tools"][0]["functionDeclarations"]
    return next(tool["parametersJsonSchema"] for tool in tools if tool["name"] == name)


def assert_gemini_takes(schema):
    assert isinstance(schema.get("type", ""), str)
    assert bool(schema.get("items")) == (schema.get("type") == "array")
    assert not {"", None} & set(schema.get("enum", []))
    assert all(name.isidentifier() for name in schema.get("properties", {}))
    assert set(schema.get("required", [])) <= set(schema.get("properties", {}))
    single = [schema[key] for key in ("items", "additionalProperties") if key in schema]
    for inner in [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *single]:
        assert_gemini_takes(inner)


async def serve(world, schema):
    """Start the bot with an MCP tool of this schema, and return the list of the arguments that reach it."""
    received = []

    def take(arguments):
        received.append(arguments)
        return {"content": [{"type": "text", "text": "Taken."}]}

    declaration = {"name": "take", "inputSchema": schema, "annotations": {"readOnlyHint": True}}
    configure_mcp(world, odd={"url": serve_mcp_tool(world, declaration, take)})
    await world.start()
    return received


async def test_an_mcp_tool_is_declared_as_gemini_wants_and_takes_every_valid_call(world):
    properties = {name: schema for name, (schema, _value) in ARGUMENTS.items()}
    values = {name: value for name, (_schema, value) in ARGUMENTS.items()}
    received = await serve(world, {"type": "object", "properties": properties})
    me = world.person()
    assert await me.use(call("odd_take", **values)) == {"quoted_from": "odd_take", "output": "Taken."}
    assert received == [values]
    assert_gemini_takes(declared(world, "odd_take"))
    assert "X-Key" in declared(world, "odd_take")["properties"]["headers"]["description"]
    for wrong in ({"bare": "a"}, {"or_text": ["a"]}, {"old_tuple": [True]}, {"null_choice": "b"}):
        assert "Bad arguments" in (await me.use(call("odd_take", **wrong)))["error"]


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
async def test_a_choice_of_arguments_is_declared_as_one_object(world, keyword):
    by_id = {"properties": {"by": {"const": "id"}, "ids": {"type": "array"}}, "required": ["ids"]}
    by_name = {"properties": {"by": {"const": "name"}, "title": TEXT}, "required": ["title"]}
    await serve(world, {"type": "object", keyword: [by_id, by_name]})
    assert await world.person().use(call("odd_take", by="name", title="a")) == {
        "quoted_from": "odd_take",
        "output": "Taken.",
    }
    assert declared(world, "odd_take").keys() == {"type", "properties"}
    assert_gemini_takes(declared(world, "odd_take"))


async def test_a_plugin_may_take_collections_of_anything(world):
    install_plugins(world, gather=PLUGIN)
    await world.start()
    values = {"a": MIXED, "b": MIXED, "c": [1, 2], "d": ["a", 1], "e": [MIXED], "f": MIXED, "g": {"a": MIXED}}
    assert await world.person().use(call("gather", **values)) == {"output": list(values.values())}
    assert_gemini_takes(declared(world, "gather"))
    assert Draft202012Validator(declared(world, "gather")).is_valid(values)


def test_schemas_of_other_makers_are_made_plain():
    properties = {"a": {"type": ["string", "null"], "format": "uri"}, "b": {"$ref": "#/properties/a"}, "c": True}
    properties["d"] = {"allOf": [{"$ref": "#/definitions/d"}], "description": "D"}
    schema = {"properties": properties, "required": ["a", "d", "z"], "definitions": {"d": {"const": 1}}}
    plain = {"a": {"type": "string"}, "b": {"type": "string"}, "c": {}, "d": {"enum": [1], "description": "D"}}
    assert plain_schema(schema) == {"properties": plain, "required": ["d"]}
    with pytest.raises(ValueError, match="does not hold"):
        plain_schema({"properties": {"a": {"$ref": "other.json"}}})
