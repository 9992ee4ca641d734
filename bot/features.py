"""Everything that the bot offers: its own commands and jobs, every subject's, and the plugins'."""

import pkgutil
from importlib import import_module
from types import ModuleType

from tools.discovery import Features, load_features

from .config import Settings

PACKAGES = ("bot.commands", "bot.privacy", "bot.jobs")
MODULES_WITH_DATA = ("bot.agent.history",)


def all_features(settings: Settings) -> Features:
    return load_features(settings, _own_modules())


def _own_modules() -> list[ModuleType]:
    names = list(MODULES_WITH_DATA)
    for package in PACKAGES:
        names += [module.name for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}.")]
    return [import_module(name) for name in names]
