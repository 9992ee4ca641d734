"""What `scrubjay doctor` looks at. It takes no message from Telegram, so the bot can keep running."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from memory.embedders import EmbedderDown
from memory.ledger import SHARED, Ledger
from memory.store.lock import is_in_use
from memory.store.migrate import REVISIONS, current_revision
from tools.calendar.dav import check_caldav
from tools.kit.errors import ToolError
from tools.kit.http import Http, ServiceError
from tools.mail import check_mail
from tools.mcp_servers import check_mcp
from tools.registry import check_plugins
from tools.search import check_searxng, check_wikipedia
from tools.thermostat import check_thermostat

from .config import Settings, StartError
from .embedding import make_embedder
from .health import PORT_TAKEN
from .messages import Later
from .models.base import LOCAL
from .models.providers import Providers
from .storage import opened
from .telegram.client import look_up

MAY_CREATE = text("SELECT has_schema_privilege(current_schema(), 'CREATE')")
SECONDS = 120  # The local embedder may have to be downloaded.
# A cheap request to each data service: its setting, a path and a query.
DATA_SERVICES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "Weather": ("open_meteo_url", "/v1/forecast", {"latitude": 0, "longitude": 0, "forecast_days": 1}),
    "Places": ("open_meteo_geocoding_url", "/v1/search", {"name": "London"}),
    "Stocks": ("yahoo_finance_url", "/v8/finance/chart/AAPL", {"range": "1d", "interval": "1d"}),
    "Currencies": ("frankfurter_url", "/v2/rate/EUR/USD", {}),
    "News": ("news_url", "/rss/search", {"q": "weather"}),
}
# Each is checked if any of its settings is there, and needs them all.
ADDITIONS: dict[str, tuple[Callable[[Settings], Awaitable[str]], *tuple[str, ...]]] = {
    "Email": (check_mail, "smtp_url", "email_from"),
    "Thermostat": (check_thermostat, "home_assistant_url", "home_assistant_token", "thermostat_entity"),
    "SearXNG": (check_searxng, "searxng_url"),
    "CalDAV": (check_caldav, "caldav_url"),
    "MCP": (check_mcp, "mcp_config"),
}


async def check_everything(settings: Settings) -> AsyncIterator[tuple[str, str, str]]:
    """A verdict, a subject and some words for each. A StartError is a failure, and a ToolError a warning."""
    logging.disable()  # The lines say it all.
    providers, http = Providers(settings), Http()
    checks: dict[str, Awaitable[str]] = {
        "Settings": _settings(settings),
        "Database": _database(settings),
        "Telegram": _telegram(settings),
        "Models": _models(providers),
        "Embedder": _embedder(settings, providers),
        "Plugins": check_plugins(settings),
    }
    checks |= {name: _data_service(settings, http, name, *request) for name, request in DATA_SERVICES.items()}
    checks["Wikipedia"] = check_wikipedia(settings)
    if settings.health_port:
        checks["Health port"] = _health_port(settings, settings.health_port)
    if key := settings.finnhub_api_key:
        query = {"symbol": "AAPL", "token": key.get_secret_value()}
        checks["Finnhub"] = _data_service(settings, http, "Finnhub", "finnhub_url", "/api/v1/quote", query)
    for name, (check, *needs) in ADDITIONS.items():
        if len(missing := [need.upper() for need in needs if not getattr(settings, need)]) < len(needs):
            checks[name] = _incomplete(missing) if missing else check(settings)
    for name, task in [(name, asyncio.create_task(_judge(check))) for name, check in checks.items()]:
        verdict, words = await task
        yield verdict, name, words


async def _judge(check: Awaitable[str]) -> tuple[str, str]:
    try:
        return "ok", await asyncio.wait_for(check, SECONDS)
    except StartError as error:
        return "FAILED", str(error)
    except ToolError as error:
        return "warning", str(error)
    except TimeoutError:
        return "warning", f"No answer within {SECONDS} seconds."


async def _settings(settings: Settings) -> str:
    if settings.access == "open":
        raise ToolError("ACCESS=open lets anyone who finds the bot spend your quota.")
    return "all valid"


async def _database(settings: Settings) -> str:
    async with opened(settings, as_found=True) as db:
        revision, active = await current_revision(db), await is_in_use(db)
        if db.is_sqlite and await db.value(text("PRAGMA quick_check(1)")) != "ok":
            raise StartError(f"{db.url.database} is damaged. Move it away, and run: scrubjay restore FILE")
        if revision:  # Only a write shows a full disk or a read-only server.
            async with db.transaction() as tx:
                await tx.set_mark("checked", time.time())
        behind = revision != REVISIONS[-1]
        if behind and not db.is_sqlite and not await db.value(MAY_CREATE):
            raise StartError("The user in DATABASE_URL may not create tables. Grant it CREATE on the schema public.")
    where = f"SQLite in {db.url.database}" if db.is_sqlite else f"PostgreSQL at {db.url.host}"
    schema = "; the next start brings its tables up to date" if behind else ""
    return f"{where}; {'a' if active else 'no'} worker is active{schema}"


async def _health_port(settings: Settings, port: int) -> str:
    try:
        socket.create_server((settings.health_host, port)).close()
    except OSError:
        async with opened(settings, as_found=True) as db:
            if not await is_in_use(db):
                raise StartError(PORT_TAKEN) from None
        return "in use, as it should be while a worker is active"
    return "free"


async def _telegram(settings: Settings) -> str:
    if not settings.telegram_bot_token:
        raise ToolError("TELEGRAM_BOT_TOKEN is not set, so only the terminal chat works. Run: scrubjay setup")
    try:
        name, webhook = await look_up(settings.telegram_bot_token.get_secret_value(), settings.telegram_api_url)
    except Later:
        raise StartError("Telegram is out of reach. Check the network, and TELEGRAM_API_URL if it is set.") from None
    if webhook:
        raise StartError("A webhook takes this bot's messages. Stop the program that set it; scrubjay run removes it.")
    return f"@{name}, with no webhook in the way"


async def _models(providers: Providers) -> str:
    await providers.check()

    def problem(name: str) -> str | None:
        local = name.startswith(LOCAL)
        offered = providers.served if local else providers.listed
        if offered is None:
            return f"{name} is out of reach: check {'LOCAL_MODEL_URL' if local else 'the network'}."
        # Local servers spell their models' names in many ways, and some take any name.
        return None if local or name in offered else f"{name} is not offered to this key: take it out of CHAT_MODELS."

    if problems := [found for name in providers.names if (found := problem(name))]:
        raise (StartError if len(problems) == len(providers.names) else ToolError)("\n".join(problems))
    return ", ".join(providers.names)


async def _embedder(settings: Settings, providers: Providers) -> str:
    async with opened(settings, as_found=True) as db:
        if not (embedder := make_embedder(settings, providers.gemini, ledger := Ledger(db))):
            return "none, so memory is searched by keyword"
        try:
            await embedder.embed(["a check"], SHARED, query=True)
        except EmbedderDown as error:
            raise ToolError(f"{embedder.name} is down ({error}). Memory goes by keyword until it is back.") from None
        finally:
            with suppress(DBAPIError):  # The database has a line of its own.
                await ledger.flush()
        return embedder.name


async def _data_service(settings: Settings, http: Http, name: str, setting: str, path: str, query: Any) -> str:
    try:
        await http.get(name, getattr(settings, setting) + path, query)
    except ServiceError as error:
        trouble = f"answers with error {error.status}" if error.status else "is out of reach"
        fix = {"Stocks": " FINNHUB_API_KEY gives a second source.", "Finnhub": " Check FINNHUB_API_KEY."}.get(name, "")
        raise ToolError(f"The service at {setting.upper()} {trouble}. Only its tools are affected.{fix}") from None
    return "it answers"


async def _incomplete(missing: list[str]) -> str:
    raise ToolError(f"It is off until {' and '.join(missing)} is set too.")
