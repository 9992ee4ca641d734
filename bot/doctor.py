"""What `scrubjay doctor` looks at. It takes no message from Telegram, so the bot can keep running."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from memory.embedders import EmbedderDown
from memory.ledger import SHARED, Ledger
from memory.store.lock import is_in_use
from memory.store.migrate import REVISIONS, current_revision
from tools.discovery import built_in_tools, describe_plugins
from tools.kit.checks import Check
from tools.kit.errors import ToolError

from .agent.prompt import SYSTEM
from .config import Settings, StartError
from .embedding import make_embedder
from .features import all_features
from .health import PORT_TAKEN
from .messages import TryLater
from .models.base import LOCAL, ModelError, Prompt, Turn
from .models.providers import Providers
from .models.troubles import TROUBLE_WORDS
from .storage import open_database
from .telegram.client import look_up

MAY_CREATE = text("SELECT has_schema_privilege(current_schema(), 'CREATE')")
SECONDS = 120  # The local embedder may have to be downloaded.
TRIAL_MESSAGE = "What is the weather in Reykjavik right now?"
TRIAL_TOOL = "get_weather"
TRIAL_PLACE = "reykjav"
SEE_EVAL = "It may say that things are done which are not. To see what it can do, run: scrubjay eval"


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"


class Finding(NamedTuple):
    verdict: Verdict
    name: str
    words: str


async def check_everything(settings: Settings) -> AsyncIterator[Finding]:
    """Run all the checks at once, and yield their findings in a fixed order."""
    logging.disable()  # The lines say it all.
    providers = Providers(settings)
    features = await asyncio.to_thread(all_features, settings)
    models_checked = asyncio.create_task(_check_models(providers))
    checks: dict[str, Awaitable[str]] = {
        "Settings": _check_settings(settings),
        "Database": _check_database(settings),
        "Telegram": _check_telegram(settings),
        "Models": models_checked,
        "Tool call": _check_tool_call(settings, providers, models_checked),
        "Embedder": _check_embedder(settings, providers),
        "Plugins": asyncio.to_thread(describe_plugins, settings, features),
    }
    if settings.health_port:
        checks["Health port"] = _check_health_port(settings, settings.health_port)
    lines = list(checks.items())  # A plugin's check that has one of these names gets a line of its own.
    for name, check in features.registry.of(Check).items():
        missing = settings.missing(check.needs)
        if not missing:
            lines.append((name, check.run(settings)))
        elif len(missing) < len(check.needs):
            lines.append((name, _warn_of_missing(missing)))
    tasks = [asyncio.create_task(_run_check(name, pending)) for name, pending in lines]
    for task in tasks:
        yield await task


async def _run_check(name: str, check: Awaitable[str]) -> Finding:
    """Wait for a check. A StartError is a failure, and any other error a warning."""
    try:
        return Finding(Verdict.OK, name, await asyncio.wait_for(check, SECONDS))
    except StartError as error:
        return Finding(Verdict.FAILED, name, str(error))
    except ToolError as error:
        return Finding(Verdict.WARNING, name, str(error))
    except TimeoutError:
        return Finding(Verdict.WARNING, name, f"No answer within {SECONDS} seconds.")
    except Exception as error:  # A plugin's check can fail in any way.
        return Finding(Verdict.WARNING, name, f"The check failed with {type(error).__name__}.")


async def _check_settings(settings: Settings) -> str:
    if settings.access == "open":
        raise ToolError("ACCESS=open lets anyone who finds the bot spend your quota.")
    return "all valid"


async def _check_database(settings: Settings) -> str:
    async with open_database(settings, as_found=True) as db:
        revision = await current_revision(db)
        active = await is_in_use(db)
        if db.is_sqlite and await db.value(text("PRAGMA quick_check(1)")) != "ok":
            raise StartError(f"{db.url.database} is damaged. Move it away, and run: scrubjay restore FILE")
        if revision:  # Only a write shows a full disk or a read-only server.
            async with db.transaction() as tx:
                await tx.set_mark("checked", time.time())
        behind = revision != REVISIONS[-1]
        if behind and not db.is_sqlite and not await db.value(MAY_CREATE):
            raise StartError("The user in DATABASE_URL may not create tables. Grant it CREATE on the schema public.")
    where = f"SQLite in {db.url.database}" if db.is_sqlite else f"PostgreSQL at {db.url.host}"
    worker = "a worker is active" if active else "no worker is active"
    if behind:
        return f"{where}; {worker}; the next start brings its tables up to date"
    return f"{where}; {worker}"


async def _check_health_port(settings: Settings, port: int) -> str:
    try:
        socket.create_server((settings.health_host, port)).close()
    except OSError:
        async with open_database(settings, as_found=True) as db:
            if not await is_in_use(db):
                raise StartError(PORT_TAKEN) from None
        return "in use, as it should be while a worker is active"
    return "free"


async def _check_telegram(settings: Settings) -> str:
    if not settings.telegram_bot_token:
        raise ToolError("TELEGRAM_BOT_TOKEN is not set, so only the terminal chat works. Run: scrubjay setup")
    try:
        name, webhook = await look_up(settings.telegram_bot_token.get_secret_value(), settings.telegram_api_url)
    except TryLater:
        raise StartError("Telegram is out of reach. Check the network, and TELEGRAM_API_URL if it is set.") from None
    if webhook:
        raise StartError("A webhook takes this bot's messages. Stop the program that set it; scrubjay run removes it.")
    return f"@{name}, with no webhook in the way"


async def _check_models(providers: Providers) -> str:
    await providers.check()
    problems = []
    for name in providers.names:
        problem = _problem_with_model(providers, name)
        if problem:
            problems.append(problem)
    if not problems:
        return ", ".join(providers.names)
    if len(problems) == len(providers.names):
        raise StartError("\n".join(problems))
    raise ToolError("\n".join(problems))


def _problem_with_model(providers: Providers, name: str) -> str | None:
    if name.startswith(LOCAL):
        if providers.served is None:
            return f"{name} is out of reach: check LOCAL_MODEL_URL."
        return None  # Local servers spell their models' names in many ways, and some take any name.
    if providers.listed is None:
        return f"{name} is out of reach: check the network."
    if name not in providers.listed:
        return f"{name} is not offered to this key: take it out of CHAT_MODELS."
    return None


async def _check_tool_call(settings: Settings, providers: Providers, models_checked: asyncio.Task[str]) -> str:
    """Ask the first model that is on offer for one call, which is not run."""
    await asyncio.wait([models_checked])  # That finds out which are.
    if models_checked.cancelled() or isinstance(models_checked.exception(), StartError):
        raise ToolError("Not tried, since no model can be had.")
    tools = [tool for tool in built_in_tools() if tool.name == TRIAL_TOOL]
    request = Prompt(SHARED, SYSTEM, Turn(TRIAL_MESSAGE), tools=tools, purpose="doctor")
    async with _saved_ledger(settings) as ledger:
        model = next(each for each in providers.models(ledger) if not _problem_with_model(providers, each.name))
        try:
            step = await model.generate(request)
        except ModelError as error:
            raise ToolError(f"{model.name} {TROUBLE_WORDS[error.trouble]}.") from None
    if not step.calls:
        raise ToolError(f"{model.name} made no call when one was needed. {SEE_EVAL}")
    if not any(call.name == TRIAL_TOOL and TRIAL_PLACE in str(call.arguments).lower() for call in step.calls):
        raise ToolError(f"{model.name} made a wrong call. {SEE_EVAL}")
    return f"{model.name} made the right call"


@asynccontextmanager
async def _saved_ledger(settings: Settings) -> AsyncIterator[Ledger]:
    """A ledger that is saved at the end of the block, if the database has its table."""
    async with open_database(settings, as_found=True) as db:
        ledger = Ledger(db)
        try:
            yield ledger
        finally:
            with suppress(DBAPIError):  # The database has a line of its own.
                await ledger.flush()


async def _check_embedder(settings: Settings, providers: Providers) -> str:
    async with _saved_ledger(settings) as ledger:
        embedder = make_embedder(settings, providers.gemini, ledger)
        if not embedder:
            return "none, so memory is searched by keyword"
        try:
            await embedder.embed(["a check"], SHARED, query=True)
        except EmbedderDown as error:
            raise ToolError(f"{embedder.name} is down ({error}). Memory goes by keyword until it is back.") from None
        return f"{embedder.name} embedded a text"


async def _warn_of_missing(missing: list[str]) -> str:
    raise ToolError(f"It is off until {' and '.join(missing)} is set too.")
