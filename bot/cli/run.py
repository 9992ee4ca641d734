"""Starting the worker, with as little loaded as will do."""

import gc
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from bot.config import load_settings

from .launch import launch, plain_errors
from .memory_tuning import tune_memory

# Our libraries load these whenever they are installed, for features that we never use, at a cost of about 20 MB.
LOADED_IF_PRESENT = ("PIL", "aiohttp", "cryptography", "httpx._main")


def is_set_up() -> bool:
    """Or else there is nobody to ask, as on a host, where `run` names what is missing."""
    with plain_errors():
        settings = load_settings()
    return bool(settings.gemini_api_key or settings.chat_models) or not sys.stdin.isatty()


def wants_terminal() -> bool:
    return not load_settings().telegram_bot_token and (sys.stdin.isatty() or _lines_are_piped())


def _lines_are_piped() -> bool:
    stdin: Any = sys.stdin.buffer
    return sys.platform != "win32" and bool(select.select([stdin], [], [], 0.5)[0] and stdin.peek(1))


def run() -> None:
    with _lean_imports(), plain_errors():
        from bot.worker import work

        if load_settings().gemini_api_key:
            import_module("bot.models.gemini")
    launch(work, verbose=True)


@contextmanager
def _lean_imports() -> Iterator[None]:
    hidden = [name for name in LOADED_IF_PRESENT if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail.
    gc.disable()  # Importing makes many objects and no garbage.
    try:
        yield
    finally:
        tune_memory()
        for name in hidden:
            del sys.modules[name]
