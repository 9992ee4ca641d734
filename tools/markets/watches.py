"""Price watches: entries on the schedule that ring once when a price crosses a mark."""

import asyncio
import logging
import math
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Self

from babel.numbers import format_decimal

from tools.kit.changes import changing
from tools.kit.context import Context, User
from tools.kit.errors import ToolError
from tools.kit.jobs import Runtime
from tools.kit.messages import Chat, Outgoing
from tools.kit.results import ToolResult
from tools.kit.times import locale_for
from tools.schedule import api as schedule
from tools.schedule.display import ShownEntry
from tools.schedule.entry import Entry

from .prices import Quote, price_of
from .quotes import FETCHES_AT_ONCE, fetch_quote

log = logging.getLogger(__name__)
WATCH = "watch"  # The name of the kind, which jobs.py registers.
NOBODY = 0


@dataclass(frozen=True)
class Watch:
    """The details of a watch's entry."""

    symbol: str
    above: float | None
    below: float | None

    @classmethod
    def of(cls, entry: Entry) -> Self:
        details = entry.data.details
        return cls(details["symbol"], details["above"], details["below"])

    def is_crossed_by(self, price: float) -> bool:
        floor = self.below or -math.inf
        ceiling = self.above or math.inf
        return not floor < price < ceiling


class ShownWatch(ShownEntry):
    price_now: float


async def add_watch(ctx: Context, symbol: str, above: float | None, below: float | None) -> ToolResult[ShownWatch]:
    quote = await fetch_quote(ctx, symbol, max_age=0)
    watch = Watch(quote.symbol, above, below)
    currency = quote.currency or ""
    if watch.is_crossed_by(quote.price):
        raise ToolError(f"{quote.symbol} is at {quote.price} {currency}, already past that mark. No watch was set.")
    text = f"{quote.symbol} {_show_marks(ctx, watch)} {currency}"
    async with changing(ctx) as change:
        added = await schedule.add(change, WATCH, text, details=asdict(watch))
        shown: ShownWatch = {**added.output, "price_now": quote.price}
        return change.done(shown, change.receipt)


async def watched_symbols(ctx: Context) -> list[str]:
    """The tickers that this chat watches, in order."""
    entries = await schedule.list_entries(ctx, ctx.db, WATCH)
    return sorted({Watch.of(entry).symbol for entry in entries})


async def check_watches(runtime: Runtime) -> None:
    """Fetch each watched price once, and ring the watches whose marks it has crossed."""
    by_symbol = defaultdict(list)
    for entry in await schedule.list_untimed(runtime.db, WATCH):
        by_symbol[Watch.of(entry).symbol].append(entry)
    fetching = asyncio.Semaphore(FETCHES_AT_ONCE)
    checks = [_check_symbol(runtime, fetching, symbol, entries) for symbol, entries in by_symbol.items()]
    for failure in await asyncio.gather(*checks, return_exceptions=True):
        if failure:
            unexpected = None if isinstance(failure, ToolError) else failure
            log.warning("A watched price was not checked", exc_info=unexpected)


def _show_marks(ctx: Context, watch: Watch) -> str:
    locale = locale_for(ctx.user.zone)
    marks = []
    for sign, mark in (("≥", watch.above), ("≤", watch.below)):
        if mark:
            marks.append(f"{sign} {format_decimal(mark, '#,##0.##########', locale)}")
    return " / ".join(marks)


async def _check_symbol(runtime: Runtime, fetching: asyncio.Semaphore, symbol: str, entries: list[Entry]) -> None:
    ctx = Context(runtime.services, User(NOBODY), Chat(NOBODY), datetime.now(UTC), source=0, key="")
    async with fetching:
        quote = await fetch_quote(ctx, symbol, max_age=0)
    if quote.symbol != symbol:
        return  # A ticker that has been withdrawn is looked up as a name, which may find another company.
    for entry in entries:
        if Watch.of(entry).is_crossed_by(quote.price):
            await _ring(runtime, ctx, entry, quote)


async def _ring(runtime: Runtime, ctx: Context, entry: Entry, quote: Quote) -> None:
    async with runtime.db.transaction() as tx:
        taken = await schedule.take_untimed(tx, entry)
        if not taken:
            return
        author = await runtime.load_addressee(tx, taken.author)
        price = price_of(replace(ctx, user=author), quote)
        text = f"📈 {taken.text}\n{quote.name}: {price}"
        await runtime.announce(tx, taken.origin, Outgoing(text), f"This price watch rang and is over: {text}")
