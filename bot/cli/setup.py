"""Asking for the token, the model and a contact, and checking each answer."""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine
from importlib.util import find_spec
from typing import Any

import typer
from dotenv import set_key

from bot.config import Settings, StartError, load_settings
from bot.embedding import INSTALL
from bot.logs import start_logging
from bot.messages import TryLater
from bot.models.providers import LocalKeyRefused, Providers
from bot.telegram.client import look_up
from tools.kit.settings import ENV_FILE
from tools.web.settings import WebSettings

from .launch import plain_errors

TOKEN_HELP = """\
1. The Telegram bot
   In Telegram, open https://t.me/BotFather, send /newbot, and copy the token that it gives you.
   Leave this empty to chat in the terminal instead."""
KEY_HELP = """\
2. The model
   Make a free Gemini key at https://aistudio.google.com/apikey.
   On the free tier, Google uses what is sent to it to improve its products, and people there may read it.
   Its terms ask that every user is 18 or older, and that users in the EEA, Switzerland or the UK are
   served with a paid key.
   Or type "local" for a model on your own machine, which needs no key and sends nothing to Google."""
LOCAL_HELP = """\
   Start an OpenAI-compatible server and give its address. The usual ones are http://localhost:PORT/v1,
   with port 11434 for Ollama, 1234 for LM Studio, 8080 for llama.cpp and mlx-lm, and 8000 for vLLM."""
CONTACT_HELP = """\
3. A contact for Wikipedia (optional)
   Wikipedia may refuse searches from a program that does not say how to reach whoever runs it.
   Give an email address or the URL of a page of yours. Only Wikipedia and its sister sites get it."""
LOCAL_CHOICE = "local"  # Typed in place of a Gemini key.


def setup() -> None:
    with plain_errors():
        if not sys.stdin.isatty():
            raise StartError("Setting up needs a terminal. Set TELEGRAM_BOT_TOKEN and GEMINI_API_KEY instead.")
        settings = load_settings()
        start_logging(settings.secrets, logging.ERROR)
        print("Setting up Scrubjay. What you paste is not shown.\n")
        print(TOKEN_HELP)
        token = _ask_secret("telegram_bot_token", "Bot token", settings, _check_token, optional=True)
        print(f"\n{KEY_HELP}")
        key = _ask_secret("gemini_api_key", "Gemini key", settings, _check_key)
        model_values = _ask_local(settings) if key == LOCAL_CHOICE else {"GEMINI_API_KEY": key}
        _write({"TELEGRAM_BOT_TOKEN": token} | model_values)
        print(f"\n{CONTACT_HELP}")
        _write({"CONTACT": _ask_contact(settings)})
        print(f"\nSaved in {ENV_FILE.absolute()}, which only you can read.")
        if not settings.database_url:
            print(f"Your data will be kept in {settings.folder}.")
        print("To let users connect Google Calendar, run later: scrubjay setup google\n")


def setup_google() -> None:
    from .setup_google import ask_for_key

    with plain_errors():
        if not sys.stdin.isatty():
            raise StartError("Setting up needs a terminal. Set GOOGLE_SERVICE_ACCOUNT instead.")
        _write({"GOOGLE_SERVICE_ACCOUNT": ask_for_key()})
        print(f"\nSaved in {ENV_FILE.absolute()}, so you can delete the JSON file.")
        print("Start Scrubjay again, and each user can send it /connect.")


def _ask_secret(
    name: str,
    label: str,
    settings: Settings,
    check: Callable[[Settings], Coroutine[Any, Any, str]],
    optional: bool = False,
) -> str:
    """Ask for a setting until the answer passes the check. An empty one keeps the present value."""
    present = getattr(settings, name)
    question = f"   {label}"
    if present:
        question += " (Enter keeps the present one)"
    while True:
        answer = _unquoted(typer.prompt(question, default="", hide_input=True, show_default=False))
        if not answer and (present or optional):
            return ""
        if not answer:
            continue
        if name == "gemini_api_key" and answer.lower() == LOCAL_CHOICE:
            return LOCAL_CHOICE
        try:
            finding = asyncio.run(check(load_settings(**{name: answer})))
        except StartError as error:
            print(f"   {error}")
        else:
            print(f"   {finding}")
            return answer


def _ask_local(settings: Settings) -> dict[str, str]:
    """Ask for a local server, its key if it wants one, and a model. Returns the settings to write."""
    print(LOCAL_HELP)
    url = ""
    key = ""
    while True:
        if not url:
            url = typer.prompt("   Address", settings.local_model_url or "http://localhost:11434/v1").strip()
        try:
            trial = load_settings(local_model_url=url, local_model_key=key or settings.local_model_key)
            names = asyncio.run(_list_chat_models(trial))
            break
        except LocalKeyRefused as error:
            print(f"   {error}")
            key = typer.prompt("   The server's key", hide_input=True).strip()
        except StartError as error:
            print(f"   {error}")
            url = ""
            key = ""
    print(f"   It serves: {', '.join(names) or 'no model yet'}")
    suggested = names[0] if names else None
    name = typer.prompt("   Model", suggested).strip().removeprefix("local:")
    embedder = "local" if find_spec("fastembed") else "none"
    print("   To see how well it does, run: scrubjay eval")
    if embedder == "none":
        print(f"   Memory is searched by keyword until you set EMBEDDER=local, which needs an extra.\n   {INSTALL}")
    return {"CHAT_MODELS": f"local:{name}", "LOCAL_MODEL_URL": url, "LOCAL_MODEL_KEY": key, "EMBEDDER": embedder}


def _ask_contact(settings: Settings) -> str:
    """Ask until the answer is valid or empty. The end of the input skips it too."""
    if settings.section(WebSettings).contact:
        question = "   Contact (Enter keeps the present one): "
    else:
        question = "   Contact (Enter skips): "
    while True:
        try:
            answer = _unquoted(input(question))
        except EOFError:
            return ""
        if not answer:
            return ""
        try:
            return load_settings(contact=answer).section(WebSettings).contact or ""
        except StartError as error:
            print(f"   {error}")


def _unquoted(answer: str) -> str:
    return answer.strip().strip("'\"")


async def _list_chat_models(settings: Settings) -> list[str]:
    providers = Providers(settings)
    await providers.check_local()
    if providers.served is None:
        raise StartError("No server answers there. Start it, and try again.")
    return [name for name in providers.served if "embed" not in name]


async def _check_token(settings: Settings) -> str:
    assert settings.telegram_bot_token
    try:
        name, _webhook = await look_up(settings.telegram_bot_token.get_secret_value(), settings.telegram_api_url)
    except TryLater:
        return "Telegram is out of reach, so the token is saved unchecked."
    return f"That works: your bot is @{name}."


async def _check_key(settings: Settings) -> str:
    providers = Providers(settings)
    await providers.check()
    if providers.listed is None:
        return "Google is out of reach, so the key is saved unchecked."
    return f"That works: I will use {providers.names[0]}."


def _write(values: dict[str, str]) -> None:
    """Save the values that are not empty, in a file that only its owner can read."""
    try:
        ENV_FILE.touch(0o600)
        ENV_FILE.chmod(0o600)
        for name, value in values.items():
            if value:
                set_key(ENV_FILE, name, value, quote_mode="never")
    except OSError as error:
        raise StartError(f"{ENV_FILE.absolute()} cannot be written: {error.strerror}.") from None
