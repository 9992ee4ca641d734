"""What the bot offers with no plugin."""

from bot.config import all_settings
from bot.features import all_features
from tools.kit.commands import Command

REGISTRY = all_features(all_settings().model_construct()).registry
COMMANDS = REGISTRY.of(Command)
