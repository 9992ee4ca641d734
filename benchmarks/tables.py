"""How long a large table takes to load and to query, and how long it holds up other chats.

From the project's root: python -m benchmarks.tables
"""

import asyncio
import random
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from tests.support.documents import workbook
from tests.support.gemini import call
from tests.support.world import FRIEND, World

ROWS = 100_000


def orders_csv(european: bool) -> bytes:
    """Make a table of ROWS orders, written plainly or as a German spreadsheet would."""
    chance = random.Random(1)
    rows = [["id", "date", "shop", "category", "amount", "quantity", "note"]]
    for number in range(ROWS):
        day = date(2020, 1, 1) + timedelta(chance.randrange(2000))
        amount = chance.uniform(1, 5000)
        shop = f"Shop {chance.randrange(500)}"
        category = chance.choice(["food", "rent", "café"])
        quantity = chance.randrange(1, 20)
        if european:
            written_day = f"{day:%d.%m.%Y}"
            written_amount = f"{amount:_.2f} €".replace(".", ",").replace("_", ".")
        else:
            written_day = day.isoformat()
            written_amount = f"{amount:.2f}"
        rows.append([str(number), written_day, shop, category, written_amount, str(quantity), f"order {number:x}"])
    separator = ";" if european else ","
    encoding = "utf-16" if european else "utf-8"
    return "\n".join(map(separator.join, rows)).encode(encoding)


def orders_workbook() -> bytes:
    lines = orders_csv(european=False).decode().splitlines()
    return workbook(Orders=[list(map(number_or_text, line.split(","))) for line in lines])


def number_or_text(text: str) -> float | str:
    return float(text) if text.replace(".", "").isdigit() else text


async def measure(label: str, world: World, action) -> None:
    """Time an action while another user keeps sending /help."""
    friend = world.person(FRIEND)
    waits = []
    began = time.perf_counter()
    task = asyncio.create_task(action)
    while not task.done():
        asked = time.perf_counter()
        friend.post("/help")
        await friend.hears("/new")
        waits.append(time.perf_counter() - asked)
        await asyncio.wait([task], timeout=0.05)
    await task
    print(f"{label}: {time.perf_counter() - began:.2f} s; the other chat waited at most {max(waits) * 1000:.0f} ms")


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        try:
            await world.spawn_worker(EMBEDDER="none")
            me = world.person()

            async def hear(words: str, text: str | None = None, **fields) -> None:
                me.post(text, **fields)
                await me.hears(words, 60)

            await me.use(call("list_files"))  # The first turn of a process pays for imports.
            files = {
                "clean.csv": orders_csv(european=False),
                "european.csv": orders_csv(european=True),
                "book.xlsx": orders_workbook(),
            }
            for file, content in files.items():
                name = file.partition(".")[0]
                upload = hear(f"Rows: {ROWS}", document=me.file(content, file_name=file))
                await measure(f"Load {file} ({ROWS} rows, {len(content) / 1e6:.1f} MB)", world, upload)
                world.gemini.will(call("query_table", sql=f"select shop, sum(amount) from {name} group by 1"), "Sums.")
                await measure("Query it", world, hear("Sums.", "Sum it by shop"))
                assert "output" in world.gemini.asked[-1].results[0]
                world.gemini.will(call("delete_file", name=file), "Gone.")
                await measure("Delete it", world, hear("Gone.", "Delete it"))
        finally:
            await world.close()


if __name__ == "__main__":
    asyncio.run(main())
