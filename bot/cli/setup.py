import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import typer

from .launch import plain_errors

if TYPE_CHECKING:
    from ..config import Settings

TOKEN_HELP = """\
1. The Telegram bot
   In Telegram, open https://t.me/BotFather, send /newbot, and copy the token that it gives you.
   Leave this empty to chat in the terminal instead."""
KEY_HELP = """\
2. The model
   Make a free Gemini key at https://aistudio.google.com/apikey.
   On the free tier, Google uses what is sent to it to improve its products, and people there may read it.
   Its terms ask that every user is 18 or older, and that users in the EEA, Switzerland or the UK are
   served with a paid key."""


def setup() -> None:
    """Ask for the bot token and the model's key, check them, and write .env."""
    from ..config import ENV_FILE, StartError, load_settings

    with plain_errors():
        if not sys.stdin.isatty():
            raise StartError("Setting up needs a terminal. Set TELEGRAM_BOT_TOKEN and GEMINI_API_KEY instead.")
        settings = load_settings()
        print("Setting up Scrubjay. What you paste is not shown.\n")
        print(TOKEN_HELP)
        token = _ask("telegram_bot_token", "Bot token", settings, _check_token, optional=True)
        print(f"\n{KEY_HELP}")
        key = _ask("gemini_api_key", "Gemini key", settings, _check_key)
        _write({"TELEGRAM_BOT_TOKEN": token, "GEMINI_API_KEY": key})
        print(f"\nSaved in {ENV_FILE.absolute()}, which only you can read.")
        if not settings.database_url:
            print(f"Your data will be kept in {settings.folder}.")
        print()


def _ask(
    name: str, label: str, settings: "Settings", check: "Callable[[Settings], Awaitable[str]]", optional: bool = False
) -> str:
    """Ask until the answer works. An empty one keeps the present value."""
    import asyncio

    from ..config import StartError, load_settings

    present = getattr(settings, name)

    async def checked(value: str) -> str:
        return await check(load_settings(**{name: value}))

    while True:
        question = f"   {label}{' (Enter keeps the present one)' if present else ''}"
        value: str = typer.prompt(question, default="", hide_input=True, show_default=False).strip().strip("'\"")
        if not value and (present or optional):
            return ""
        try:
            if value:
                print(f"   {asyncio.run(checked(value))}")
                return value
        except StartError as error:
            print(f"   {error}")


async def _check_token(settings: "Settings") -> str:
    from ..messages import Later
    from ..telegram.client import make_bot, sign_in

    assert settings.telegram_bot_token
    bot = make_bot(settings.telegram_bot_token.get_secret_value(), settings.telegram_api_url)
    try:
        await sign_in(bot)
    except Later:
        return "Telegram is out of reach, so the token is saved unchecked."
    finally:
        await bot.shutdown()
    return f"That works: your bot is @{bot.username}."


async def _check_key(settings: "Settings") -> str:
    from ..models.providers import Providers

    providers = Providers(settings)
    await providers.check()
    if providers.listed is None:
        return "Google is out of reach, so the key is saved unchecked."
    return f"That works: I will use {providers.names[0]}."


def _write(values: dict[str, str]) -> None:
    from dotenv import set_key

    from ..config import ENV_FILE, StartError

    try:
        ENV_FILE.touch(0o600)
        ENV_FILE.chmod(0o600)
        for name, value in values.items():
            if value:
                set_key(ENV_FILE, name, value, quote_mode="never")
    except OSError as error:
        raise StartError(f"{ENV_FILE.absolute()} cannot be written: {error.strerror}.") from None
