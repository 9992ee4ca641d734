import gc
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import typer

from .chat import chat
from .launch import launch, plain_errors
from .setup import setup

# Our libraries load these whenever they are installed, for features that we never use, at a cost of about 20 MB.
LOADED_IF_PRESENT = ("PIL", "aiohttp", "cryptography", "httpx._main")


def default(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    from ..config import load_settings

    with plain_errors():
        settings = load_settings()
        if not (settings.gemini_api_key or settings.chat_models) and sys.stdin.isatty():
            setup()
            settings = load_settings()
    # With nobody to chat with, as on a host, `run` names what is missing.
    (chat if not settings.telegram_bot_token and (sys.stdin.isatty() or _lines_are_piped()) else run)()


def _lines_are_piped() -> bool:
    stdin: Any = sys.stdin.buffer
    return sys.platform != "win32" and bool(select.select([stdin], [], [], 0.5)[0] and stdin.peek(1))


def run() -> None:
    """Run the Telegram bot."""
    with _lean_imports(), plain_errors():
        from ..config import load_settings
        from ..worker import work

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
        gc.freeze()
        gc.set_threshold(5000, 5, 10)  # By default, reading a large file sets off full passes that stall the loop.
        gc.enable()
        for name in hidden:
            del sys.modules[name]
