"""Finding what there is: the subjects in this folder, the plugins in PLUGINS_DIR, and those of installed packages."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from tools.kit.commands import Command
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.receipts import ReceiptData
from tools.kit.registry import Registered, Registry, entries_in
from tools.kit.settings import SettingsSection
from tools.kit.tool import Tool, tools_in
from tools.kit.toolbox import Toolbox
from tools.subjects import PluginSettings, subject_modules

ENTRY_POINTS = "scrubjay.tools"
COMMAND_NAME = re.compile(r"[a-z0-9_]{1,32}")
LONGEST_SUMMARY = 256
MOST_COMMANDS = 100


class Features(NamedTuple):
    toolbox: Toolbox
    registry: Registry
    added: list[str]  # The names of what plugins have added.


def load_features(settings: SettingsSection, more_modules: Iterable[ModuleType] = ()) -> Features:
    """Load every subject, the bot's own modules, and then the plugins, which cannot replace any of those."""
    plugin_settings = settings.section(PluginSettings)
    modules = [*more_modules, *_built_in_modules()]
    toolbox = Toolbox(settings, built_in_tools(), plugin_settings.shared_tools)
    features = Features(toolbox, Registry(entry for module in modules for entry in entries_in(module)), [])
    features.registry.add(ReceiptData(features.registry))  # It needs the registry, to ask the other owners.
    for name, load in _plugins(_plugin_folder(plugin_settings, toolbox)):
        try:
            plugin = load()
        except (Exception, SystemExit) as error:
            toolbox.leave_out(name, error)
        else:
            _add_plugin(features, name, plugin)
    return features


def built_in_tools() -> list[Tool]:
    tools = {}
    for module in _built_in_modules():
        for name, tool in tools_in(module).items():
            if isinstance(tool, Exception):
                raise tool
            tools[name] = tool
    return list(tools.values())


def describe_plugins(settings: SettingsSection, features: Features) -> str:
    """Name what plugins add. Raises a ToolError for whatever was left out."""
    toolbox = features.toolbox
    toolbox.raise_problems()
    unknown = set(settings.section(PluginSettings).shared_tools) - toolbox.tools.keys()
    if unknown and not settings.value_of("MCP_CONFIG"):
        raise ToolError(f"SHARED_TOOLS names {min(unknown)}, which is no tool. docs/tools.md lists them.")
    return ", ".join(sorted(features.added)) or "none"


def _built_in_modules() -> list[ModuleType]:
    return [import_module(name) for name in subject_modules("tools", "commands", "jobs", "checks", "store")]


def _plugin_folder(settings: PluginSettings, toolbox: Toolbox) -> Path | None:
    if not settings.plugins_dir:
        return None
    folder = settings.plugins_dir.expanduser().absolute()
    if not folder.is_dir():
        toolbox.leave_out("PLUGINS_DIR", ToolError(N_("There is no such folder.")))
        return None
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # For the plugins' own helpers. Being last, it hides no library.
    return folder


def _plugins(folder: Path | None) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each plugin's name, and a function that imports it."""
    if folder:
        for path in sorted(folder.glob("[!_.]*.py")):
            yield path.name, partial(_import_file, path)
    for entry in metadata.entry_points(group=ENTRY_POINTS):
        yield entry.value, entry.load


def _import_file(path: Path) -> ModuleType:
    """Import a file under a name of its own, so that a plugin called email.py hides nothing."""
    spec = util.spec_from_file_location(f"scrubjay_plugin_{path.stem}", path)
    assert spec and spec.loader
    module = util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def _add_plugin(features: Features, name: str, plugin: object) -> None:
    toolbox = features.toolbox
    tools = tools_in(plugin)
    entries = entries_in(plugin)
    if not tools and not entries:
        toolbox.leave_out(name, ToolError(N_("It has no function marked with @tool, @command or @job.")))
    for tool_name, tool in tools.items():
        if isinstance(tool, Exception):
            toolbox.leave_out(tool_name, tool)
        elif toolbox.tools.get(tool.name) is not tool:
            tool.from_plugin = True
            toolbox.add(tool)
            features.added.append(tool.name)
    for entry in entries:
        label = f"/{entry.name}" if isinstance(entry, Command) else entry.name
        try:
            _add_entry(features.registry, entry)
        except ToolError as error:
            toolbox.leave_out(label, error)
        else:
            features.added.append(label)


def _add_entry(registry: Registry, entry: Registered) -> None:
    """Add a plugin's entry, or raise a ToolError that says why not."""
    if isinstance(entry, Command):
        fits_menu = COMMAND_NAME.fullmatch(entry.name) and 0 < len(entry.summary) <= LONGEST_SUMMARY
        if not fits_menu or len(registry.of(Command)) >= MOST_COMMANDS:
            reason = N_(
                "Telegram's menu takes 100 commands, each with a summary of up to 256 characters "
                "and a name of up to 32 small Latin letters, digits and underscores."
            )
            raise ToolError(reason)
    run = getattr(entry, "run", None)
    if run and not inspect.iscoroutinefunction(inspect.unwrap(run)):
        raise ToolError(N_("It should be an async function."))
    if not registry.add(entry):
        raise ToolError(N_("That name is taken."))
