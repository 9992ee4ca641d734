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


def table(european: bool) -> bytes:
    chance, lines = random.Random(1), ["id;date;shop;category;amount;quantity;note"]
    for row in range(ROWS):
        day, amount = date(2020, 1, 1) + timedelta(chance.randrange(2000)), chance.uniform(1, 5000)
        written = f"{amount:_.2f} €".replace(".", ",").replace("_", ".") if european else f"{amount:.2f}"
        fields = [row, f"{day:%d.%m.%Y}" if european else day, f"Shop {chance.randrange(500)}"]
        fields += [chance.choice(["food", "rent", "café"]), written, chance.randrange(1, 20), f"order {row:x}"]
        lines.append(";".join(map(str, fields)))
    return "\n".join(lines).replace(";", ";" if european else ",").encode("utf-16" if european else "utf-8")


def number_or(text: str) -> float | str:
    return float(text) if text.replace(".", "").isdigit() else text


async def measure(label: str, world: World, action) -> None:
    """Time an action while another user keeps sending /help."""
    friend, waits, began = world.person(FRIEND), [], time.perf_counter()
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
            sheet = [[number_or(cell) for cell in line.split(",")] for line in table(False).decode().splitlines()]
            files = {"clean.csv": table(False), "european.csv": table(True), "book.xlsx": workbook(Orders=sheet)}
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
