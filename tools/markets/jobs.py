"""Checking watched prices."""

import asyncio
import logging
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import delete, select

from memory.store.database import Record
from memory.store.tables.subjects.schedule import schedule
from tools.kit.context import Context, User
from tools.kit.errors import ToolError
from tools.kit.jobs import Origin, Runtime, job
from tools.kit.messages import Chat, Outgoing

from .commands import price_of
from .quotes import Quote, fetch_quote
from .settings import MarketSettings
from .watches import crossed

log = logging.getLogger(__name__)
NOBODY = 0
AT_ONCE = 4
# Having no due time is what lets the index find them.
ACTIVE = (schedule.c.paused == False) & schedule.c.due.is_(None) & (schedule.c.kind == "watch")  # noqa: E712


@job("Watching prices")
async def watch_prices(runtime: Runtime) -> None:
    turn = asyncio.Semaphore(AT_ONCE)
    while True:
        by_symbol: dict[str, list[Record]] = {}
        for watch in await runtime.db.rows(select(schedule).where(ACTIVE)):
            by_symbol.setdefault(watch.data["symbol"], []).append(watch)
        checks = (_check(runtime, turn, symbol, watches) for symbol, watches in by_symbol.items())
        for failure in filter(None, await asyncio.gather(*checks, return_exceptions=True)):
            log.warning("A watched price was not checked", exc_info=None if isinstance(failure, ToolError) else failure)
        await asyncio.sleep(runtime.services.settings.section(MarketSettings).watch_interval_seconds)


async def _check(runtime: Runtime, turn: asyncio.Semaphore, symbol: str, watches: list[Record]) -> None:
    ctx = Context(runtime.services, User(NOBODY), Chat(NOBODY), datetime.now(UTC), 0, "")
    async with turn:
        quote = await fetch_quote(ctx, symbol, max_age=0)
    for watch in watches:
        # A ticker that has been withdrawn is looked up as a name, which may find another company.
        if quote.symbol == symbol and crossed(watch.data, quote.price):
            await _ring(runtime, ctx, watch.id, quote)


async def _ring(runtime: Runtime, ctx: Context, watch_id: int, quote: Quote) -> None:
    async with runtime.db.transaction() as tx:
        if row := await tx.row(delete(schedule).where(ACTIVE, schedule.c.id == watch_id).returning(schedule)):
            ctx = replace(ctx, user=await runtime.load_addressee(tx, row.author))
            text = f"📈 {row.text}\n{quote.name}: {price_of(ctx, quote)}"
            await runtime.announce(
                tx,
                Origin(row.scope, row.topic, row.author),
                Outgoing(text),
                f"This price watch rang and is over: {text}",
            )
