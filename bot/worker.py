"""The hosted process: it stands by until it holds the lock, and then serves Telegram."""

import asyncio
import logging
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import count

from memory.ledger import Ledger
from memory.store.database import Database
from memory.store.lock import Lock
from memory.store.outages import UNAVAILABLE
from tools.kit.waiting import first_of, raise_if_cancelled

from .access import LOCAL_USER
from .admission import Admission
from .app import App, Work
from .config import Settings, StartError
from .delivery.outbox import Unrecorded
from .delivery.retrying import pauses, report
from .health import PORT_TAKEN, health
from .messages import Later
from .models.providers import Providers
from .storage import opened, upgraded
from .telegram.channel import Telegram
from .telegram.client import sign_in
from .telegram.intake import Intake

log = logging.getLogger(__name__)


@dataclass
class Leftovers:
    """What the last term could not write before it lost the database."""

    unrecorded: Unrecorded = field(default_factory=dict)
    ledger: Ledger | None = None


async def work(settings: Settings) -> None:
    if not settings.telegram_bot_token:
        nor_key = "" if settings.gemini_api_key or settings.chat_models else ", nor is GEMINI_API_KEY"
        raise StartError(f"TELEGRAM_BOT_TOKEN is not set{nor_key}. In a terminal, run: scrubjay setup")
    telegram = Telegram(settings.telegram_bot_token.get_secret_value(), settings.telegram_api_url)
    providers = Providers(settings)
    leftovers = Leftovers()
    _serve_health(settings)  # Another worker may have the port, until this one takes over.
    async with opened(settings, as_found=True) as db:
        await asyncio.gather(_reach(telegram), providers.check())
        while True:
            try:
                await _take_a_term(settings, Database(db.url, is_worker=True), providers, telegram, leftovers)
            except (*UNAVAILABLE, TimeoutError) as error:
                raise_if_cancelled()
                report("The worker", error)
                await asyncio.sleep(1)


def _serve_health(settings: Settings) -> bool:
    return not settings.health_port or health.serve(settings.health_host, settings.health_port)


async def _reach(telegram: Telegram) -> None:
    health.beat("polling")
    for pause in pauses():
        with suppress(Later):
            return await sign_in(telegram.bot)
        log.warning("Telegram is out of reach, and will be tried again")
        await asyncio.sleep(pause)
    return None


async def _take_a_term(
    settings: Settings, db: Database, providers: Providers, telegram: Telegram, leftovers: Leftovers
) -> None:
    """Serve for as long as the lock is held. Each term starts from the database, as after a kill."""
    async with aclosing(db), Lock(db) as lock:
        if not await lock.try_acquire():
            log.info("Another worker is active. Standing by")
            health.beats.clear()
            await lock.wait()
        await lock.cut_off_last_worker()
        await upgraded(db)
        app = App(settings, db, providers, telegram, terminal=False)
        await app.runtime.outbox.take_over(leftovers.unrecorded)
        if leftovers.ledger:
            app.runtime.ledger.take_over(leftovers.ledger)
        leftovers.ledger = app.runtime.ledger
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
            flush=True,
        )

    async def register_commands() -> None:
        await asyncio.sleep(1)  # The messages that waited for this start come first.
        await telegram.register_commands(runtime.services.registry, None)
        while runtime.access.owner == LOCAL_USER:
            await asyncio.sleep(1)
        await telegram.register_commands(runtime.services.registry, runtime.access.owner)

    async def take_over_port() -> None:
        for attempt in count():
            if _serve_health(runtime.settings):
                return
            if attempt == 10:  # The last worker lets go of its lock first, and of the port soon after.
                log.error(PORT_TAKEN)
            await asyncio.sleep(0.5)

    health.beat("polling")
    intake = Intake(telegram.bot, runtime.db, Admission(runtime).receive, runtime.outbox.resume)
    jobs: dict[str, Work] = {"Polling": intake.run, "Filling the menu": register_commands, "Health": take_over_port}
    await app.run(jobs, keeps_time=True)
