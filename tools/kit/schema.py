"""JSON schemas cut down to what models depend on, since every request pays for every declaration."""

from functools import reduce
from operator import getitem
from typing import Any

KEPT = {"type", "description", "enum", "minItems", "maxItems", "minimum", "maximum"}
DEEPEST = 20


def plain_schema(root: dict[str, Any]) -> dict[str, Any]:
    """With its references written out. Raises ValueError if they cannot be."""

    def plain(schema: Any, depth: int) -> dict[str, Any]:
        if depth > DEEPEST:
            raise ValueError("its schema refers to itself, or is nested too deeply")
        if not isinstance(schema, dict):
            return {}
        kept = {key: value for key, value in schema.items() if key in KEPT}
        if "const" in schema:
            kept["enum"] = [schema["const"]]
        if "properties" in schema:
            kept["properties"] = {name: plain(inner, depth + 1) for name, inner in schema["properties"].items()}
            needed = {name for name, inner in schema["properties"].items() if not takes_null(inner)}
            if required := [name for name in schema.get("required", []) if name in needed]:
                kept["required"] = required
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                kept[key] = plain(schema[key], depth + 1)
        if "$ref" in schema:
            return plain(_target(root, schema["$ref"]), depth + 1) | kept
        choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf", [])[:1]
        if isinstance(kept.get("type"), list):
            choices = [{"type": name} for name in kept.pop("type")]
        # Leaving an argument out says the same as null.
        choices = [choice for each in choices if (choice := plain(each, depth + 1)).get("type") != "null"]
        if len(choices) == 1:
            return dict(choices[0] | kept)
        return kept | {"anyOf": choices} if choices else kept

    return plain(root, 0)


def takes_null(schema: Any) -> bool:
    choices = [schema, *schema.get("anyOf", []), *schema.get("oneOf", [])] if isinstance(schema, dict) else []
    return any(isinstance(choice, dict) and "null" in choice.get("type", "") for choice in choices)


def _target(root: dict[str, Any], reference: str) -> Any:
    try:
        return reduce(getitem, reference.split("/"), {"#": root})
    except (LookupError, TypeError):
        raise ValueError(f"its schema refers to {reference}, which it does not hold") from None
