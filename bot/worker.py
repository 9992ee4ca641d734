"""The hosted process: it stands by until it holds the lock, and then serves Telegram."""

import asyncio
import logging
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from memory.ledger import Ledger
from memory.store.database import Database
from memory.store.lock import Lock
from memory.store.outages import UNAVAILABLE
from tools.kit.waiting import all_of, first_of, raise_if_cancelled

from .access import LOCAL_USER
from .admission import Admission
from .app import App, Work
from .config import Settings, StartError
from .delivery.outbox import Unrecorded
from .delivery.retrying import report_failure, retry_until_reachable
from .health import PORT_TAKEN, health
from .models.providers import Providers
from .presence import observe
from .runtime import AppRuntime
from .storage import open_database, upgrade_apart
from .telegram.channel import Telegram
from .telegram.client import sign_in
from .telegram.intake import Intake

log = logging.getLogger(__name__)

NEXT_STEPS = (
    "To set up a family, send each person a link from /invite, and add the bot to a group: see docs/family.md.\n"
    "The bot answers and rings only while this process runs. docs/hosting.md says how to keep it running.\n"
)


@dataclass
class Unwritten:
    """What this process could not write before it last lost the database."""

    unrecorded: Unrecorded = field(default_factory=dict)
    ledger: Ledger | None = None


async def run_worker(settings: Settings) -> None:
    """Run the worker until it is cancelled. Whenever it loses the database, it starts over."""
    if not settings.telegram_bot_token:
        nor_key = "" if settings.gemini_api_key or settings.chat_models else ", nor is GEMINI_API_KEY"
        raise StartError(f"TELEGRAM_BOT_TOKEN is not set{nor_key}. In a terminal, run: scrubjay setup")
    telegram = Telegram(settings.telegram_bot_token.get_secret_value(), settings.telegram_api_url)
    providers = Providers(settings)
    unwritten = Unwritten()
    _serve_health(settings)  # Another worker may have the port, until this one takes over.
    async with aclosing(telegram), aclosing(providers), open_database(settings, as_found=True) as db:
        await db.aclose()  # Each attempt below has connections of its own.
        await all_of(_sign_in_when_reachable(telegram), providers.check())
        while True:
            try:
                await _lock_and_serve(settings, Database(db.url, is_worker=True), providers, telegram, unwritten)
            except (*UNAVAILABLE, TimeoutError) as error:
                raise_if_cancelled()
                report_failure("The worker", error)
                await asyncio.sleep(1)


def _serve_health(settings: Settings) -> bool:
    """Serve the health port, if one is set. False if it cannot be had."""
    if not settings.health_port:
        return True
    return health.serve(settings.health_host, settings.health_port)


async def _sign_in_when_reachable(telegram: Telegram) -> None:
    health.beat("polling")
    await retry_until_reachable(partial(sign_in, telegram.bot))


async def _lock_and_serve(
    settings: Settings, db: Database, providers: Providers, telegram: Telegram, unwritten: Unwritten
) -> None:
    """Wait for the lock, and serve for as long as it is held. It starts from the database, as after a kill."""
    async with aclosing(db), Lock(db) as lock:
        if not await lock.try_acquire():
            log.info("Another worker is active. Standing by")
            health.beats.clear()
            await lock.wait()
        await lock.cut_off_last_worker()
        await upgrade_apart(db)
        app = App(settings, db, providers, telegram, terminal=False)
        await app.runtime.outbox.take_over(unwritten.unrecorded)
        if unwritten.ledger:
            app.runtime.ledger.take_over(unwritten.ledger)
        unwritten.ledger = app.runtime.ledger
        await app.load()
        serving = asyncio.create_task(first_of(lock.watch(), _serve(app, telegram)))
        try:
            await asyncio.shield(serving)
        except asyncio.CancelledError:
            await app.runtime.outbox.finish_sending()
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)
            with suppress(Exception):
                await asyncio.wait_for(app.wind_down(), 2)
            raise
        log.warning("A connection to the database was lost. Starting over from what is stored")


async def _serve(app: App, telegram: Telegram) -> None:
    runtime = app.runtime
    log.info("Running as @%s", telegram.bot.username)
    if runtime.access.owner == LOCAL_USER:
        link = telegram.link(await runtime.access.claim_code())
        print(
            f"\nThis bot has no owner yet. Open this link to claim it, and keep it to yourself:\n\n  {link}\n",
            NEXT_STEPS,
            sep="\n",
            flush=True,
        )
    health.beat("polling")
    intake = Intake(
        telegram.bot, runtime.db, Admission(runtime).receive, partial(observe, runtime), runtime.outbox.resume
    )
    jobs: dict[str, Work] = {
        "Polling": intake.run,
        "Filling the menu": partial(_register_commands, runtime, telegram),
        "Health": partial(_take_over_health_port, runtime.settings),
    }
    await app.run(jobs, keeps_time=True)


async def _register_commands(runtime: AppRuntime, telegram: Telegram) -> None:
    """Fill everyone's menu, and then the owner's, once there is an owner."""
    await asyncio.sleep(1)  # The messages that waited for this start come first.
    await telegram.register_commands(runtime.services.registry, None)
    while runtime.access.owner == LOCAL_USER:
        await asyncio.sleep(1)
    await telegram.register_commands(runtime.services.registry, runtime.access.owner)


async def _take_over_health_port(settings: Settings) -> None:
    for attempt in count():
        if _serve_health(settings):
            return
        if attempt == 10:  # The last worker lets go of its lock first, and of the port soon after.
            log.error(PORT_TAKEN)
        await asyncio.sleep(0.5)
