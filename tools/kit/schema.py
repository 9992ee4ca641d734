"""JSON schemas cut down to what models depend on, since every request pays for every declaration."""

import json
import re
from functools import reduce
from operator import getitem
from typing import Any

KEPT = {"type", "description", "minItems", "maxItems", "minimum", "maximum"}
# The keywords that mean something for one type only.
OWNERS = {
    "items": "array",
    "minItems": "array",
    "maxItems": "array",
    "properties": "object",
    "required": "object",
    "additionalProperties": "object",
}
# Gemini can refuse every request over one array that does not describe its items. This rules out none.
ANY_ITEM = {"description": "Any JSON value."}
PROPERTY_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
DEEPEST = 20
Schema = dict[str, Any]


def plain_schema(root: Schema) -> Schema:
    """With its references written out, and allowing all that it allowed. Raises ValueError if that cannot be."""
    schema = _plain(root, root, 0)
    _merge_choices(schema)
    for inner in _inner_schemas(schema):
        _make_declarable(inner)
    return schema


def _plain(root: Schema, schema: Any, depth: int) -> Schema:
    if depth > DEEPEST:
        raise ValueError("its schema refers to itself, or is nested too deeply")
    if not isinstance(schema, dict):
        return {}
    kept = {key: value for key, value in schema.items() if key in KEPT}
    if values := _enum(schema):
        kept["enum"] = values
    if "properties" in schema:
        kept["properties"] = {name: _plain(root, inner, depth + 1) for name, inner in schema["properties"].items()}
        needed = {name for name, inner in schema["properties"].items() if not takes_null(inner)}
        if required := [name for name in schema.get("required", []) if name in needed]:
            kept["required"] = required
    if isinstance(schema.get("additionalProperties"), dict):
        kept["additionalProperties"] = _plain(root, schema["additionalProperties"], depth + 1)
    if items := _any_of([_plain(root, item, depth + 1) for item in _item_schemas(schema)]):
        kept["items"] = items
    if "$ref" in schema:
        return _plain(root, _target(root, schema["$ref"]), depth + 1) | kept
    if isinstance(kept.get("type"), list):
        return _split_by_type(kept)
    choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf", [])[:1]
    return _any_of([_plain(root, choice, depth + 1) for choice in choices]) | kept


def _enum(schema: Schema) -> list[Any]:
    """The allowed values, or none if Gemini would refuse one: it takes only numbers and strings that are not empty."""
    listed = [schema["const"]] if "const" in schema else schema.get("enum", [])
    values = [value for value in listed if value is not None]
    if all(type(value) in (str, int, float) and value != "" for value in values):
        return values
    return []


def _item_schemas(schema: Schema) -> list[Any]:
    """The schemas that an array's items may have, with a tuple's in the present form or the older one."""
    leading = schema.get("prefixItems", [])
    rest = schema.get("items", True)
    if isinstance(rest, list):
        leading = rest
        rest = schema.get("additionalItems", True)
    if rest is False or (leading and schema.get("maxItems") == len(leading)):
        return list(leading)
    return [*leading, rest]


def _split_by_type(schema: Schema) -> Schema:
    """A list of types as a choice, in which each type has its own keywords."""
    choices = []
    for name in schema["type"]:
        own = {key: value for key, value in schema.items() if OWNERS.get(key) == name}
        choices.append({"type": name} | own)
    shared = {key: value for key, value in schema.items() if key != "type" and key not in OWNERS}
    return _any_of(choices) | shared


def _any_of(choices: list[Schema]) -> Schema:
    """Without null, since leaving an argument out says the same."""
    distinct: list[Schema] = []
    for choice in choices:
        if choice.get("type") != "null" and choice not in distinct:
            distinct.append(choice)
    if not distinct or {} in distinct:
        return {}
    if len(distinct) == 1:
        return distinct[0]
    return {"anyOf": distinct}


def _merge_choices(root: Schema) -> None:
    """A tool's arguments must be one object, so a choice of objects becomes one that has the properties of all."""
    options: dict[str, list[Schema]] = {}
    for choice in root.pop("anyOf", []):
        for name, inner in choice.get("properties", {}).items():
            options.setdefault(name, []).append(inner)
    for name, schemas in options.items():
        root.setdefault("properties", {}).setdefault(name, _any_of(schemas))


def _make_declarable(schema: Schema) -> None:
    for inner in _inner_schemas(schema):
        _make_declarable(inner)
    if schema.get("type") == "array":
        schema.setdefault("items", dict(ANY_ITEM))
    _describe_refused_names(schema)


def _describe_refused_names(schema: Schema) -> None:
    """Move the properties whose names models refuse, such as Content-Type, into the description."""
    properties = schema.get("properties", {})
    refused = {name: properties.pop(name) for name in list(properties) if not PROPERTY_NAME.fullmatch(name)}
    if not refused:
        return
    words = json.dumps(refused, ensure_ascii=False)
    schema["description"] = f"{schema.get('description', '')} It also has these properties: {words}".strip()
    schema.pop("additionalProperties", None)
    if required := [name for name in schema.pop("required", []) if name in properties]:
        schema["required"] = required


def _inner_schemas(schema: Schema) -> list[Schema]:
    single = [schema[key] for key in ("items", "additionalProperties") if key in schema]
    return [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *single]


def takes_null(schema: Any) -> bool:
    choices = [schema, *schema.get("anyOf", []), *schema.get("oneOf", [])] if isinstance(schema, dict) else []
    return any(isinstance(choice, dict) and "null" in choice.get("type", "") for choice in choices)


def _target(root: dict[str, Any], reference: str) -> Any:
    try:
        return reduce(getitem, reference.split("/"), {"#": root})
    except (LookupError, TypeError):
        raise ValueError(f"its schema refers to {reference}, which it does not hold") from None
