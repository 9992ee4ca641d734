"""JSON schemas cut down to what models depend on, since every request pays for every declaration."""

from typing import Any

KEPT = {"type", "description", "required", "enum", "minItems", "maxItems", "minimum", "maximum", "$ref"}


def plain_schema(schema: dict[str, Any]) -> dict[str, Any]:
    plain = {key: value for key, value in schema.items() if key in KEPT}
    if "const" in schema:
        plain["enum"] = [schema["const"]]
    for key in ("properties", "$defs"):
        if key in schema:
            plain[key] = {name: plain_schema(inner) for name, inner in schema[key].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            plain[key] = plain_schema(schema[key])
    # Leaving an argument out says the same as null.
    choices = [plain_schema(c) for c in schema.get("anyOf") or schema.get("oneOf", []) if c.get("type") != "null"]
    if len(choices) == 1:
        return choices[0] | plain
    return plain | {"anyOf": choices} if choices else plain
