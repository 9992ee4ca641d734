"""What Scrubjay can do. A tool of your own needs only the names below: see docs/writing-a-tool.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .kit.context import Context
    from .kit.errors import ToolError
    from .kit.tool import tool

__all__ = ["Context", "ToolError", "tool"]
_HOMES = {"Context": "context", "ToolError": "errors", "tool": "tool"}


def __getattr__(name: str) -> object:
    """Loaded on demand, so that a child process which only parses a file does not load the database layer."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"tools.kit.{_HOMES[name]}"), name)
