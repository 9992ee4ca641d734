"""The type of JSON whose shape is not ours to know, such as a schema or a model's arguments."""

from typing import Any, TypeAlias

JsonObject: TypeAlias = dict[str, Any]
