"""The SQL on holdings."""

from dataclasses import dataclass

from sqlalchemy import delete, select

from memory.store.database import Reader, Transaction
from memory.store.moving import clashing_ids
from memory.store.tables.subjects.markets import holdings
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.stored_data import StoredData


@dataclass(frozen=True)
class Holding:
    id: int
    symbol: str
    shares: float | None  # None if it is only followed.


class HoldingData(StoredData):
    name = "holdings"
    tables = (holdings,)

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        await tx.execute(
            delete(holdings).where(holdings.c.id.in_(await clashing_ids(tx, holdings, "symbol", old, new)))
        )


DATA = HoldingData()


async def holdings_of(ctx: Context, reader: Reader) -> list[Holding]:
    query = select(*holdings.c["id", "symbol", "shares"]).where(ctx.sees(holdings)).order_by(holdings.c.symbol)
    return [Holding(*row) for row in await reader.rows(query)]


async def add(change: Change, symbol: str, shares: float | None) -> None:
    await change.insert(holdings, symbol=symbol, shares=shares)


async def set_shares(change: Change, holding: Holding, shares: float | None) -> None:
    await change.update(holdings, holding, shares=shares)


async def remove(change: Change, holding: Holding) -> None:
    await change.delete(holdings, holding)
