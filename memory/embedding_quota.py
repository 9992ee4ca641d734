"""Keeping to Gemini's quota for embeddings, which counts each text of a batch, by the day and by the minute."""

import time
from collections import deque

from .ledger import BACKGROUND_SHARE, Ledger, next_quota_day

MINUTE_SECONDS = 62  # A little more, since Google's minute begins when the request arrives.
FREE_TEXTS_A_MINUTE = 100
PASSAGE_SHARE = 0.2  # Once this much of the day's quota is spent, files wait.
LAST_BATCH = "embedded"  # The mark by which a restart, or an import beside the bot, knows what the minute has had.


class EmbeddingQuota:
    def __init__(self, ledger: Ledger, model: str, daily: int) -> None:
        self._db = ledger.db
        self._ledger = ledger
        self._model = model
        self._daily = daily
        self._per_minute = max(FREE_TEXTS_A_MINUTE, daily // 10)
        self._recent: deque[tuple[float, int]] = deque()  # When texts were sent, and how many.
        self._own_mark = ""

    def allows_query(self, texts: int) -> bool:
        return self._used_this_minute() + texts <= self._per_minute

    def room_for_passages(self) -> int:
        """How many passages of files may be sent today. A long file takes days, and is found by keyword meanwhile."""
        return self._ledger.left_for_background(self._model, self._daily, PASSAGE_SHARE)

    async def room_for_batch(self) -> tuple[int, float]:
        """How many texts background work may send now, and the seconds until there is more room."""
        await self._ledger.load()
        today = self._ledger.left_for_background(self._model, self._daily)
        if not today:
            return 0, next_quota_day().timestamp() - time.time()
        mark = await self._db.mark(LAST_BATCH)
        if mark and mark != self._own_mark:
            age = time.time() - float(mark)
            if 0 <= age < MINUTE_SECONDS:
                return 0, MINUTE_SECONDS - age
        this_minute = int(self._per_minute * BACKGROUND_SHARE) - self._used_this_minute()
        if this_minute <= 0:
            oldest_at, _texts = self._recent[0]
            return 0, oldest_at + MINUTE_SECONDS - time.monotonic()
        return min(today, this_minute), 0

    async def spend(self, user: int, texts: int, tokens: int, *, background: bool) -> None:
        self._recent.append((time.monotonic(), texts))
        self._ledger.record(user, self._model, "embedding", tokens, requests=texts)
        if background:
            async with self._db.transaction() as tx:
                await self._ledger.save(tx)
                if self._used_this_minute() > self._per_minute * (1 - BACKGROUND_SHARE):
                    self._own_mark = str(time.time())
                    await tx.set_mark(LAST_BATCH, self._own_mark)

    def _used_this_minute(self) -> int:
        while self._recent and self._recent[0][0] <= time.monotonic() - MINUTE_SECONDS:
            self._recent.popleft()
        return sum(texts for _at, texts in self._recent)
