"""scrubjay chat."""

import asyncio
import secrets

from bot.app import App
from bot.config import Settings, StartError
from bot.models.providers import Providers
from bot.storage import open_database
from bot.terminal import Terminal
from memory.store.lock import Lock
from tools.kit.waiting import first_of

from .launch import launched


@launched
async def chat(settings: Settings) -> None:
    providers = Providers(settings)
    terminal = Terminal()
    await providers.check()
    async with open_database(settings) as db, Lock(db, "terminal") as lock:
        if not await lock.try_acquire():
            raise StartError("Another terminal chat is open on this database. Close it first.")
        app = App(settings, db, providers, terminal, terminal=True)
        await app.load()
        # With a token, keeping time is the worker's job, so that reminders reach the owner's phone.
        keeps_time = not settings.telegram_bot_token
        if terminal.interactive:
            print("Scrubjay. /help lists the commands, /1 taps the first button, and Ctrl-D leaves.")
            where = "here, while this chat is open" if keeps_time else "in Telegram"
            print(f"Reminders ring {where}.\n")
        await first_of(app.run({}, keeps_time=keeps_time), _converse(app, terminal))
        await app.wind_down()


async def _converse(app: App, terminal: Terminal) -> None:
    """Hand each line to the bot, once it has answered the one before."""
    runtime = app.runtime

    async def wait_until_idle() -> None:
        while runtime.dispatcher.waiting() or runtime.outbox.active_chats:
            await asyncio.sleep(0.005)

    await wait_until_idle()
    async for line in terminal.lines():
        async with runtime.db.transaction() as tx:
            await runtime.inbox.put(tx, f"terminal:{secrets.token_hex(8)}", terminal.read(line, runtime.access.owner))
        await wait_until_idle()
