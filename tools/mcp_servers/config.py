"""Reading the file that MCP_CONFIG names."""

import json
import os
import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TypedDict

from tools.kit.errors import ToolError
from tools.kit.language import N_

LIBRARIES = ("mcp", "mcp.client.sse", "jsonschema")
VARIABLE = re.compile(r"\$\{(\w+)\}")


class ServerEntry(TypedDict, total=False):
    """A server in the file. It is not validated here, so that a bad one costs only itself, when it is started."""

    command: str
    args: list[str]
    cwd: str
    env: dict[str, str] | None
    url: str
    type: str
    headers: dict[str, str] | None
    disabled: bool


def load_entries(path: Path) -> dict[str, ServerEntry]:
    """Read the servers that are not disabled, and import the libraries. Both block, so call it in a thread."""
    try:
        config = json.loads(path.expanduser().read_bytes())
        entries = config["mcpServers"].items()
        for library in LIBRARIES:
            import_module(library)
    except ImportError:
        raise ToolError(N_("It needs the mcp extra. In the project's folder: pip install '.[mcp]'")) from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise ToolError(N_("It should name a JSON file that holds an mcpServers object.")) from None
    return {name: entry for name, entry in entries if not _is_disabled(entry)}


def expand_variables(values: Mapping[str, object] | None) -> dict[str, str]:
    """Fill in each ${NAME} in an entry's `env` or `headers` from the environment."""
    return {key: _expand(str(value)) for key, value in (values or {}).items()}


def _is_disabled(entry: object) -> bool:
    return isinstance(entry, dict) and bool(entry.get("disabled"))


def _expand(text: str) -> str:
    for name in VARIABLE.findall(text):
        if name not in os.environ:
            raise ToolError(
                N_("It needs {name} in the bot's environment. The .env file does not supply it."), name=name
            )
    return os.path.expandvars(text)
