"""Everything that the bot offers: its own commands and jobs, every subject's, and the plugins'."""

import pkgutil
from importlib import import_module
from types import ModuleType

from tools.discovery import Features, load_features

from .config import Settings

PACKAGES = ("bot.commands", "bot.privacy", "bot.jobs")
# The owners of the tables that belong to no subject, in the order of their files in an export.
MODULES_WITH_DATA = (
    "tools.kit.users",
    "bot.usage",
    "bot.agent.chats",
    "bot.agent.history",
    "bot.membership.roster",
    "bot.stored_question",
    "bot.delivery.stored_data",
    "tools.kit.approvals",
    "tools.kit.panels",
)


def all_features(settings: Settings) -> Features:
    return load_features(settings, _own_modules())


def _own_modules() -> list[ModuleType]:
    names = list(MODULES_WITH_DATA)
    for package in PACKAGES:
        modules = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
        names += [module.name for module in modules]
    return [import_module(name) for name in names]
