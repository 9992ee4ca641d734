"""Every model and embedding request, by day, user, model and purpose."""

from collections import Counter
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import select

from .store.database import Database, Transaction
from .store.tables import usage

QUOTA_ZONE = ZoneInfo("America/Los_Angeles")  # Google's quotas reset at midnight there.
BACKGROUND_SHARE = 0.7
TURN = "turn"  # The purpose under which agent turns are counted, with no model.
SHARED = 0  # In place of a user, for a request that serves several or none.
AMOUNTS = ("requests", "tokens_in", "tokens_out")
KEYS = ("day", "author", "model", "purpose")
Counts = dict[tuple[str, int, str, str], Counter[str]]  # The AMOUNTS, by KEYS.


def quota_day() -> str:
    return datetime.now(QUOTA_ZONE).date().isoformat()


def next_quota_day() -> datetime:
    tomorrow = datetime.now(QUOTA_ZONE).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), QUOTA_ZONE)


class Ledger:
    """Counts at once in memory, and writes along with the next transaction that calls `save`."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._unsaved: Counts = {}
        self._today: Counter[tuple[str, int | str]] = Counter()  # turns by user, requests by model
        insert = db.upsert(usage)
        sums = {name: usage.c[name] + insert.excluded[name] for name in AMOUNTS}
        self._add = insert.on_conflict_do_update(index_elements=KEYS, set_=sums)

    async def load(self) -> None:
        """Take in today's stored counts, to which another process may have added."""
        stored: Counter[tuple[str, int | str]] = Counter()
        for row in await self.db.rows(select(usage).where(usage.c.day == quota_day())):
            stored[row.day, row.model or row.author] += row.requests
        for (day, user, model, _purpose), amounts in self._unsaved.items():
            stored[day, model or user] += amounts["requests"]
        self._today |= stored

    def record(
        self, user: int, model: str, purpose: str, tokens_in: int = 0, tokens_out: int = 0, *, requests: int = 1
    ) -> None:
        day = quota_day()
        self._today[day, model or user] += requests
        amounts = self._unsaved.setdefault((day, user, model, purpose), Counter())
        amounts.update(requests=requests, tokens_in=tokens_in, tokens_out=tokens_out)

    def record_turn(self, user: int) -> None:
        self.record(user, "", TURN)

    def turns_today(self, user: int) -> int:
        return self._today[quota_day(), user]

    def allows_background(self, model: str, daily_quota: int) -> bool:
        """Whether work that nobody waits for may still use this model today."""
        return self.left_for_background(model, daily_quota) > 0

    def left_for_background(self, model: str, daily_quota: int, share: float = BACKGROUND_SHARE) -> int:
        return max(0, round(daily_quota * share) - self._today[quota_day(), model])

    async def save(self, tx: Transaction) -> None:
        unsaved = self._unsaved
        self._unsaved = {}
        if unsaved:
            tx.on_rollback.append(lambda: self._add_unsaved(unsaved))
            # In one order, so that two transactions cannot deadlock.
            rows = [dict(zip(KEYS, key, strict=True), **unsaved[key]) for key in sorted(unsaved)]
            await tx.execute(self._add, rows)

    async def flush(self) -> None:
        if self._unsaved:
            async with self.db.transaction() as tx:
                await self.save(tx)

    def take_over(self, earlier: "Ledger") -> None:
        """Take on what another could not save before it lost the database."""
        self._add_unsaved(earlier._unsaved)
        earlier._unsaved = {}

    def _add_unsaved(self, unsaved: Counts) -> None:
        for key, amounts in unsaved.items():
            self._unsaved.setdefault(key, Counter()).update(amounts)
