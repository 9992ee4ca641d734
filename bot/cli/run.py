import sys

import typer

from .chat import chat
from .launch import launch, plain_errors
from .setup import setup


def default(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    from ..config import load_settings

    with plain_errors():
        settings = load_settings()
        if not (settings.gemini_api_key or settings.chat_models) and sys.stdin.isatty():
            setup()
            settings = load_settings()
    # With no terminal there is nobody to chat with, and `run` names what is missing.
    (run if settings.telegram_bot_token or not sys.stdin.isatty() else chat)()


def run() -> None:
    """Run the Telegram bot."""
    import gc

    gc.disable()  # Importing makes many objects and no garbage.
    from ..worker import work

    gc.freeze()
    gc.enable()
    launch(work, verbose=True)
