"""Finding the tools."""

import importlib
import pkgutil
from pathlib import Path

from .kit.context import Settings
from .kit.tool import Tool, tools_in
from .kit.toolbox import Toolbox


def make_toolbox(settings: Settings) -> Toolbox:
    return Toolbox(settings, built_in())


def built_in() -> list[Tool]:
    """Every tool that a module or package in this folder offers, so that a new one takes one file."""
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    found = (tool for name in names for tool in tools_in(importlib.import_module(f"tools.{name}")))
    return list({tool.name: tool for tool in found}.values())
