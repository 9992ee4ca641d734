"""Reading the ledger's table for /usage, and what Erase and export do with it."""

from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from sqlalchemy import Select, delete, func, select

from memory.ledger import TURN, quota_day
from memory.store.database import Database
from memory.store.tables import usage, users
from tools.kit.stored_data import ExportedFile, StoredData, export_small_table

from .models.base import FAILED

MOST_LINES = 30
REQUESTS = func.sum(usage.c.requests)
TOKENS = func.sum(usage.c.tokens_in + usage.c.tokens_out)


class Spending(NamedTuple):
    name: str  # of a model or a person; empty for what was spent on nobody's behalf
    requests: int
    tokens: int


async def spent_by_model(db: Database, first_day: str, last_day: str | None, user: int | None) -> list[Spending]:
    """What one user spent in these days, or with None what everyone did, and then only on the most used models."""
    query = _totals(usage.c.model).where(usage.c.day >= first_day).group_by(usage.c.model)
    if last_day:
        query = query.where(usage.c.day <= last_day)
    if user:
        query = query.where(usage.c.author == user)
    else:
        query = query.order_by(TOKENS.desc())
        query = query.limit(MOST_LINES)
    return [Spending(row.model, row.requests, row.tokens) for row in await db.rows(query)]


async def spent_by_person(db: Database, day: str) -> list[Spending]:
    """What those who spent most on this day spent."""
    query = (
        _totals(usage.c.author, func.max(users.c.name).label("name"))
        .select_from(usage.outerjoin(users, users.c.id == usage.c.author))
        .where(usage.c.day == day)
        .group_by(usage.c.author)
        .order_by(TOKENS.desc())
        .limit(MOST_LINES)
    )
    spendings = []
    for row in await db.rows(query):
        name = row.name
        if not name:
            name = str(row.author) if row.author else ""
        spendings.append(Spending(name, row.requests, row.tokens))
    return spendings


def _totals(*columns: Any) -> Select[*tuple[Any, ...]]:
    answered_requests = usage.c.purpose.not_in([TURN, FAILED])
    return select(REQUESTS.label("requests"), TOKENS.label("tokens"), *columns).where(answered_requests)


class UsageData(StoredData):
    name = "usage"
    tables = (usage,)

    async def erase(self, db: Database, user: int) -> None:
        """Delete the earlier days' counts. Today's stay, so that the daily limit still holds."""
        await db.execute(delete(usage).where(usage.c.author == user, usage.c.day < quota_day()))

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        yield await export_small_table(db, usage, usage.c.author == user)


DATA = UsageData()
