"""What Scrubjay can do. A plugin needs only the names below: see docs/writing-a-tool.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .kit.buttons import ButtonData, button
    from .kit.checks import check
    from .kit.commands import Request, command, shortcut
    from .kit.context import Context
    from .kit.errors import ToolError
    from .kit.jobs import Runtime, job
    from .kit.messages import Outgoing
    from .kit.results import ToolResult
    from .kit.tables import OfferedTable, TableSource
    from .kit.tool import tool

__all__ = [
    "ButtonData",
    "Context",
    "OfferedTable",
    "Outgoing",
    "Request",
    "Runtime",
    "TableSource",
    "ToolError",
    "ToolResult",
    "button",
    "check",
    "command",
    "job",
    "shortcut",
    "tool",
]
_HOMES = {
    "ButtonData": "buttons",
    "Context": "context",
    "OfferedTable": "tables",
    "Outgoing": "messages",
    "Request": "commands",
    "Runtime": "jobs",
    "TableSource": "tables",
    "ToolError": "errors",
    "ToolResult": "results",
    "button": "buttons",
    "check": "checks",
    "command": "commands",
    "job": "jobs",
    "shortcut": "commands",
    "tool": "tool",
}


def __getattr__(name: str) -> object:
    """Import a name on demand, so that a child process which only parses a file does not load the database layer."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"tools.kit.{_HOMES[name]}"), name)
