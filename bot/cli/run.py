"""scrubjay run, and what scrubjay does with no command."""

import gc
import select
import sys
from importlib import import_module
from io import BufferedReader
from typing import cast

from bot.config import load_settings

from .launch import launch, plain_errors
from .memory_tuning import tune_memory


def wants_setup() -> bool:
    """Whether no model is set and there is a terminal to ask in. On a host, `run` names what is missing instead."""
    with plain_errors():
        settings = load_settings()
    has_model = settings.gemini_api_key or settings.chat_models
    return not has_model and sys.stdin.isatty()


def wants_terminal() -> bool:
    """Whether there is no bot token, and somebody types or pipes lines in."""
    if load_settings().telegram_bot_token:
        return False
    return sys.stdin.isatty() or _lines_are_piped()


def _lines_are_piped() -> bool:
    if sys.platform == "win32":
        return False
    stdin = cast(BufferedReader, sys.stdin.buffer)
    readable, _writable, _failed = select.select([stdin], [], [], 0.5)
    return bool(readable and stdin.peek(1))


def run() -> None:
    gc.disable()  # Importing makes many objects and no garbage. This cuts the start's CPU from 1.86 to 1.65 s.
    with plain_errors():
        from bot.worker import run_worker

        if load_settings().gemini_api_key:
            import_module("bot.models.gemini")  # Now, so that it is frozen with the rest.
    tune_memory()
    gc.enable()
    launch(run_worker, is_service=True)
