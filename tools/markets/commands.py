"""/stock."""

import re

from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import ServiceError
from tools.kit.language import N_, _
from tools.kit.listings import plain_lines
from tools.kit.times import show

from .portfolio import portfolio_lines
from .prices import Quote, price_of
from .quotes import fetch_quote, fetch_quotes

MOST_ASKED = 10
TICKER = re.compile(r"\$?(?:[A-Z0-9]{1,5}|\^[A-Z0-9.]+|[A-Z0-9]+(?:[.=-][A-Z]+)+)")
AND = re.compile(r" (?:and|und|y|et|и|&) ")
USAGE = N_(
    "Name tickers or a company: /stock AAPL MSFT\nTell me what you own, and /stock alone shows what it is worth."
)


@command("stock", N_("Prices of shares, funds and coins, or your portfolio"))
async def stock(request: Request) -> Reply:
    prices = await _prices(request)
    request.note_listing("stock", plain_lines(prices.splitlines()))
    return prices


async def _prices(request: Request) -> str:
    ctx = request.ctx
    if not request.text:
        lines = await portfolio_lines(ctx)
        return "💼 " + "\n".join(lines) if lines else _(USAGE)
    names = _names_in(request.text)
    if len(names) == 1:
        try:
            return _price_in_full(ctx, await fetch_quote(ctx, names[0]))
        except ServiceError:
            raise
        except ToolError:  # "aapl msft" is no company's name.
            names = AND.sub(" ", request.text).split()
            if len(names) == 1 or not all(TICKER.fullmatch(name.upper()) for name in names):
                raise
    if len(names) > MOST_ASKED:
        raise ToolError(N_("Name up to {count} at a time."), count=MOST_ASKED)
    blocks = []
    for name, quote in zip(names, await fetch_quotes(ctx, names), strict=True):
        blocks.append(_price_in_full(ctx, quote) if isinstance(quote, Quote) else f"⚠️ {name}: {quote.for_user()}")
    return "\n\n".join(blocks)


def _names_in(text: str) -> list[str]:
    """Several names if commas part them or all are written as tickers are, and else one."""
    names = [name.strip() for name in re.split(r"[,;\n](?! ?(?:Inc|Ltd)\b)", text) if name.strip()] or [text]
    words = AND.sub(" ", names[0]).split()
    if len(names) == 1 and all(map(TICKER.fullmatch, words)):
        names = words
    return list(dict.fromkeys(names))


def _price_in_full(ctx: Context, quote: Quote) -> str:
    when = show(quote.at, ctx.user.zone)
    age = _("As of {time}", time=when) if quote.is_live else _("Last trade: {time}", time=when)
    return f"{quote.name} ({quote.symbol})\n{price_of(ctx, quote)}\n{age} · {quote.source}"
