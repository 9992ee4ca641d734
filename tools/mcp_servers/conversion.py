"""Turning a server's tools and their results into ours."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from memory.json_types import JsonObject
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.schema import plain_schema, takes_null
from tools.kit.tool import Tool

if TYPE_CHECKING:
    from mcp import types

LONGEST_DESCRIPTION = 1000
CALL_SECONDS = 120

Caller: TypeAlias = Callable[["types.Tool", JsonObject], Awaitable[str]]


def local_name(server: str, tool: str) -> str:
    """Name a tool after its server, in the characters that models take."""
    return re.sub(r"\W|^(?=\d)", "_", f"{server}_{tool}", flags=re.ASCII)


def is_read_only(remote: "types.Tool") -> bool:
    return bool(remote.annotations and remote.annotations.read_only_hint)


def local_tool(server: str, remote: "types.Tool", call: Caller) -> Tool:
    """Make a Tool that runs through `call`. Raises an exception if the schema is not valid."""
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

    parameters = plain_schema(remote.input_schema)
    Draft202012Validator.check_schema(parameters)
    schemas = remote.input_schema.get("properties", {})
    # The model is told that it may leave these out, but the server wants them.
    nullable = [name for name in remote.input_schema.get("required", []) if takes_null(schemas.get(name))]

    def check(arguments: JsonObject) -> JsonObject:
        given = {name: value for name, value in arguments.items() if value is not None}
        errors = Draft202012Validator(parameters).iter_errors(given)
        problems = [f"{error.json_path}: {error.message}" for error in errors if error.instance is not None]
        if problems:
            raise ToolError(f"Bad arguments. {'; '.join(problems)}")
        return given | {name: None for name in nullable if name not in given}

    async def run(ctx: Context, /, **arguments: Any) -> str:
        return await call(remote, arguments)

    description = " ".join((remote.description or remote.name).split())
    return Tool(
        local_name(server, remote.name),
        description[:LONGEST_DESCRIPTION],
        parameters,
        run,
        check,
        owner_only=True,
        approval=not is_read_only(remote),
        open_world=not remote.annotations or remote.annotations.open_world_hint is not False,
        outside=True,
        timeout=CALL_SECONDS,
        server=server,
    )


def result_text(remote: "types.Tool", result: "types.CallToolResult") -> str:
    """The text of a call's result. Raises it as a ToolError if the server marks it as an error."""
    text = "\n".join(_block_text(block) for block in result.content)
    if result.is_error:
        raise ToolError(text or remote.name, outside=True)
    if not text and result.structured_content:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return text


def _block_text(block: "types.ContentBlock") -> str:
    content = getattr(block, "resource", block)
    for field in ("text", "uri"):
        if hasattr(content, field):
            return str(getattr(content, field))
    return "(A file, which cannot be shown.)"
