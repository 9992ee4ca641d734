"""Finding the tools: those in this folder, those in PLUGINS_DIR, and those that installed packages offer."""

import asyncio
import pkgutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module, metadata, util
from pathlib import Path

from .kit.context import Settings
from .kit.errors import ToolError
from .kit.language import N_
from .kit.tool import Tool, tools_in
from .kit.toolbox import Toolbox

ENTRY_POINTS = "scrubjay.tools"


def make_toolbox(settings: Settings) -> Toolbox:
    toolbox = Toolbox(settings, built_in())
    folder = settings.plugins_dir.expanduser() if settings.plugins_dir else None
    if folder and not folder.is_dir():
        toolbox.leave_out("PLUGINS_DIR", ToolError(N_("There is no such folder.")))
    elif folder and str(folder.absolute()) not in sys.path:
        sys.path.append(str(folder.absolute()))  # For the plugins' own helpers. Being last, it hides no library.
    for plugin, load in _plugins(folder):
        try:
            found = tools_in(load()) or {plugin: ToolError(N_("It has no function marked with @tool."))}
        except (Exception, SystemExit) as error:
            toolbox.leave_out(plugin, error)
            continue
        for name, tool in found.items():
            if isinstance(tool, Tool):
                tool.from_plugin = toolbox.tools.get(tool.name) is not tool or tool.from_plugin
                toolbox.add(tool)
            else:
                toolbox.leave_out(name, tool)
    return toolbox


def built_in() -> list[Tool]:
    """Every tool that a module or package in this folder offers, so that a new one takes one file."""
    tools = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        for name, tool in tools_in(import_module(f"tools.{module.name}")).items():
            if isinstance(tool, Exception):
                raise tool
            tools[name] = tool
    return list(tools.values())


async def check_plugins(settings: Settings) -> str:
    toolbox = await asyncio.to_thread(make_toolbox, settings)
    toolbox.raise_problems()
    if not settings.mcp_config and (unknown := set(settings.shared_tools) - toolbox.tools.keys()):
        raise ToolError(f"SHARED_TOOLS names {min(unknown)}, which is no tool. /tools lists them.")
    return ", ".join(sorted(toolbox.tools.keys() - {tool.name for tool in built_in()})) or "none"


def _plugins(folder: Path | None) -> Iterator[tuple[str, Callable[[], object]]]:
    for path in sorted(folder.glob("[!_.]*.py")) if folder else []:
        yield path.name, partial(_import_file, path)
    for entry in metadata.entry_points(group=ENTRY_POINTS):
        yield entry.value, entry.load


def _import_file(path: Path) -> object:
    """Under a name of its own, so that a plugin called email.py hides nothing."""
    spec = util.spec_from_file_location(f"scrubjay_plugin_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
