"""Checking watched prices."""

import asyncio
import logging
from datetime import UTC, datetime

from sqlalchemy import delete, select

from memory.store.database import Record
from memory.store.tables import schedule
from tools.kit.context import Context, User
from tools.kit.errors import ToolError
from tools.stocks import Quote, fetch_quote
from tools.watches import crossed

from ..commands.lookups import price_of
from ..messages import NOBODY, Chat, Outgoing
from ..parts import Parts
from .kit import announce, job

log = logging.getLogger(__name__)
AT_ONCE = 4
# Having no due time is what lets the index find them.
ACTIVE = (schedule.c.paused == False) & schedule.c.due.is_(None) & (schedule.c.kind == "watch")  # noqa: E712


@job("Watching prices")
async def watch_prices(parts: Parts) -> None:
    turn = asyncio.Semaphore(AT_ONCE)
    while True:
        by_symbol: dict[str, list[Record]] = {}
        for watch in await parts.db.rows(select(schedule).where(ACTIVE)):
            by_symbol.setdefault(watch.data["symbol"], []).append(watch)
        checks = (_check(parts, turn, symbol, watches) for symbol, watches in by_symbol.items())
        for failure in filter(None, await asyncio.gather(*checks, return_exceptions=True)):
            log.warning("A watched price was not checked", exc_info=None if isinstance(failure, ToolError) else failure)
        await asyncio.sleep(parts.settings.watch_interval_seconds)


async def _check(parts: Parts, turn: asyncio.Semaphore, symbol: str, watches: list[Record]) -> None:
    ctx = Context(parts.services, User(NOBODY), Chat(NOBODY), datetime.now(UTC), 0, "")
    async with turn:
        quote = await fetch_quote(ctx, symbol, max_age=0)
    for watch in watches:
        # A ticker that has been withdrawn is looked up as a name, which may find another company.
        if quote.symbol == symbol and crossed(watch.data, quote.price):
            await _ring(parts, ctx, watch.id, quote)


async def _ring(parts: Parts, ctx: Context, watch_id: int, quote: Quote) -> None:
    async with parts.db.transaction() as tx:
        if row := await tx.row(delete(schedule).where(ACTIVE, schedule.c.id == watch_id).returning(schedule)):
            ctx.user = await parts.address(tx, row.author)
            text = f"📈 {row.text}\n{quote.name}: {price_of(ctx, quote)}"
            await announce(parts, tx, row, Outgoing(text), f"This price watch rang and is over: {text}")
