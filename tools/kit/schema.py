"""JSON schemas cut down to what models depend on, since every request pays for every declaration."""

import json
import re
from functools import reduce
from operator import getitem
from typing import Any

from memory.json_types import JsonObject

KEPT_KEYWORDS = {"type", "description", "minItems", "maxItems", "minimum", "maximum"}
# The keywords that mean something for one type only.
TYPE_OF_KEYWORD = {
    "items": "array",
    "minItems": "array",
    "maxItems": "array",
    "properties": "object",
    "required": "object",
    "additionalProperties": "object",
}
# Gemini can refuse every request over one array that does not describe its items. This rules out none.
ANY_ITEM = {"description": "Any JSON value."}
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")  # What models take for a tool or a property.
DEEPEST = 20


def plain_schema(root: JsonObject) -> JsonObject:
    """Cut a schema down and write out its references, allowing all that it allowed. Raises ValueError on failure."""
    schema = _plain(root, root, 0)
    _merge_choices(schema)
    for inner in _inner_schemas(schema):
        _make_declarable(inner)
    return schema


def _plain(root: JsonObject, schema: Any, depth: int) -> JsonObject:
    if depth > DEEPEST:
        raise ValueError("its schema refers to itself, or is nested too deeply")
    if not isinstance(schema, dict):
        return {}
    kept = {key: value for key, value in schema.items() if key in KEPT_KEYWORDS}
    values = _enum(schema)
    if values:
        kept["enum"] = values
    if "properties" in schema:
        kept["properties"] = {name: _plain(root, inner, depth + 1) for name, inner in schema["properties"].items()}
        required = _required_names(schema)
        if required:
            kept["required"] = required
    if isinstance(schema.get("additionalProperties"), dict):
        kept["additionalProperties"] = _plain(root, schema["additionalProperties"], depth + 1)
    items = _any_of([_plain(root, item, depth + 1) for item in _item_schemas(schema)])
    if items:
        kept["items"] = items
    if "$ref" in schema:
        return _plain(root, _resolve_reference(root, schema["$ref"]), depth + 1) | kept
    if isinstance(kept.get("type"), list):
        return _split_by_type(kept)
    choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf", [])[:1]
    return _any_of([_plain(root, choice, depth + 1) for choice in choices]) | kept


def _required_names(schema: JsonObject) -> list[str]:
    """The required properties, without those that take null, which may be left out instead."""
    never_null = {name for name, inner in schema["properties"].items() if not takes_null(inner)}
    return [name for name in schema.get("required", []) if name in never_null]


def _enum(schema: JsonObject) -> list[Any]:
    """The allowed values, or none if Gemini would refuse one: it takes only numbers and strings that are not empty."""
    listed = [schema["const"]] if "const" in schema else schema.get("enum", [])
    values = [value for value in listed if value is not None]
    if all(type(value) in (str, int, float) and value != "" for value in values):
        return values
    return []


def _item_schemas(schema: JsonObject) -> list[Any]:
    """The schemas that an array's items may have, with a tuple's in the present form or the older one."""
    leading = schema.get("prefixItems", [])
    rest = schema.get("items", True)
    if isinstance(rest, list):
        leading = rest
        rest = schema.get("additionalItems", True)
    if rest is False or (leading and schema.get("maxItems") == len(leading)):
        return list(leading)
    return [*leading, rest]


def _split_by_type(schema: JsonObject) -> JsonObject:
    """Turn a list of types into a choice, in which each type has its own keywords."""
    choices = []
    for name in schema["type"]:
        own = {key: value for key, value in schema.items() if TYPE_OF_KEYWORD.get(key) == name}
        choices.append({"type": name} | own)
    shared = {key: value for key, value in schema.items() if key != "type" and key not in TYPE_OF_KEYWORD}
    return _any_of(choices) | shared


def _any_of(choices: list[JsonObject]) -> JsonObject:
    """Join schemas into one choice. Null is dropped, since leaving an argument out says the same."""
    distinct: list[JsonObject] = []
    for choice in choices:
        if choice.get("type") != "null" and choice not in distinct:
            distinct.append(choice)
    if not distinct or {} in distinct:
        return {}
    if len(distinct) == 1:
        return distinct[0]
    return {"anyOf": distinct}


def _merge_choices(root: JsonObject) -> None:
    """Turn a choice of objects into one with the properties of all, since a tool's arguments must be one object."""
    options: dict[str, list[JsonObject]] = {}
    for choice in root.pop("anyOf", []):
        for name, inner in choice.get("properties", {}).items():
            options.setdefault(name, []).append(inner)
    for name, schemas in options.items():
        root.setdefault("properties", {}).setdefault(name, _any_of(schemas))


def _make_declarable(schema: JsonObject) -> None:
    """Mend, at every depth, what Gemini would refuse."""
    for inner in _inner_schemas(schema):
        _make_declarable(inner)
    if schema.get("type") == "array":
        schema.setdefault("items", dict(ANY_ITEM))
    _describe_refused_names(schema)


def _describe_refused_names(schema: JsonObject) -> None:
    """Move the properties whose names models refuse, such as Content-Type, into the description."""
    properties = schema.get("properties", {})
    refused = {name: properties.pop(name) for name in list(properties) if not NAME.fullmatch(name)}
    if not refused:
        return
    words = json.dumps(refused, ensure_ascii=False)
    schema["description"] = f"{schema.get('description', '')} It also has these properties: {words}".strip()
    schema.pop("additionalProperties", None)
    required = [name for name in schema.pop("required", []) if name in properties]
    if required:
        schema["required"] = required


def _inner_schemas(schema: JsonObject) -> list[JsonObject]:
    single = [schema[key] for key in ("items", "additionalProperties") if key in schema]
    return [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *single]


def takes_null(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    choices = [schema, *schema.get("anyOf", []), *schema.get("oneOf", [])]
    return any(isinstance(choice, dict) and "null" in choice.get("type", "") for choice in choices)


def _resolve_reference(root: JsonObject, reference: str) -> Any:
    try:
        return reduce(getitem, reference.split("/"), {"#": root})
    except (LookupError, TypeError):
        raise ValueError(f"its schema refers to {reference}, which it does not hold") from None
