"""How fast memory is searched, without the embedding: python -m benchmarks.memory_search [ROWS ...]

The rows are made up: words drawn by Zipf's law, and random vectors of 768 dimensions. Each query has eight words.
Every other one is a question about the past, which fills the whole room.
"""

import asyncio
import sys
import tempfile
import time
from datetime import UTC, datetime

import numpy as np
from sqlalchemy import URL, insert

from bot.cli.memory_tuning import tune_memory
from memory.index import profile
from memory.recall import Memory
from memory.store.database import Database
from memory.store.migrate import migrate
from memory.store.scope import Viewer
from memory.store.tables import memories
from memory.vectors import size_of

SIZE = 768
USER = Viewer(1, 1)
SEARCHES = 200
random = np.random.default_rng(0)


class InstantEmbedder:
    name = "instant"
    floor = 0.1

    async def batch_size(self):
        return 100

    async def embed(self, texts, user, *, query=False):
        return random.standard_normal((len(texts), SIZE), np.float32)


def sentence(words):
    return " ".join(f"w{rank % 20_000}" for rank in random.zipf(1.1, words))


async def fill(db, count):
    common = {"scope": USER.scope, "author": USER.user, "kind": "said", "embedder": InstantEmbedder.name}
    for start in range(0, count, 1000):
        rows = []
        for number in range(start, min(start + 1000, count)):
            text = sentence(15)
            vector = random.integers(-127, 127, SIZE, np.int8).tobytes()
            rows.append(common | {"text": text, "profile": profile(text), "vector": vector, "at": number // 20 * 9000})
        await db.execute(insert(memories), rows)


async def watch_loop(gaps):
    while True:
        began = time.perf_counter()
        await asyncio.sleep(0.001)
        gaps.append(time.perf_counter() - began)


async def measure(count):
    with tempfile.TemporaryDirectory() as folder:
        db = Database(URL.create("sqlite+aiosqlite", database=f"{folder}/memory.db"), is_worker=True)
        await migrate(db)
        await fill(db, count)
        memory = Memory(db, InstantEmbedder())
        times = []
        gaps = []
        watching = asyncio.create_task(watch_loop(gaps))
        for number in range(SEARCHES + 1):
            query = sentence(8)
            opening = "what did I say about " if number % 2 else ""
            began = time.perf_counter()
            await memory.recall(USER, opening + query, datetime.now(UTC))
            times.append(time.perf_counter() - began)
            async with db.transaction() as tx:  # As in a chat, each search is followed by new rows.
                await memory.keep_exchange(tx, USER, number + 1, time.time(), "", query, sentence(15))
        watching.cancel()
        memory.vectors.cache.clear()
        began = time.perf_counter()
        await memory.recall(USER, sentence(8), datetime.now(UTC))
        evicted = time.perf_counter() - began
        await db.aclose()
    size = memory.indexes.cache["scope", 1].size + size_of(memory.vectors.cache["scope", 1])
    median, p95 = np.percentile(times[2::2], [50, 95]) * 1000
    past_median, past_p95 = np.percentile(times[1::2], [50, 95]) * 1000
    print(
        f"{count:,} rows: first search {times[0]:.2f} s, then median {median:.1f} ms and p95 {p95:.1f} ms; "
        f"for a question about the past {past_median:.1f} ms and {past_p95:.1f} ms; "
        f"{evicted * 1000:.0f} ms with its vectors out of the cache; "
        f"longest wait of the event loop {max(gaps) * 1000:.0f} ms; index {size / 2**20:.0f} MB"
    )


if __name__ == "__main__":
    tune_memory()  # As the worker does.
    for rows in sys.argv[1:] or (10_000, 100_000):
        asyncio.run(measure(int(rows)))
