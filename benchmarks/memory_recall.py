"""Evidence recall@10 on LoCoMo with the local embedder: python -m benchmarks.memory_recall locomo10.json

The file is data/locomo10.json of https://github.com/snap-research/locomo (CC BY-NC 4.0), and is not included.
Each turn is one row. A question scores the share of its evidence turns that are among the first ten hits.
"""

import asyncio
import json
import re
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from sqlalchemy import URL

from bot.config import load_settings
from bot.embedding import make_embedder
from memory.importing import Note, add_notes
from memory.ledger import Ledger
from memory.recall import Memory
from memory.store.database import Database
from memory.store.migrate import migrate
from memory.store.scope import Viewer

UNANSWERABLE = 5  # The category of questions that have no answer in the conversation.


def turns_of(conversation):
    numbers = sorted(int(key.removeprefix("session_")) for key in conversation if re.fullmatch(r"session_\d+", key))
    for number in numbers:
        at = datetime.strptime(conversation[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[f"session_{number}"]:
            yield Note(id=turn["dia_id"], speaker=turn["speaker"], text=turn["text"], at=at)


async def shares_found(db, memory, user, sample):
    """For each question, the share of its evidence that is found."""
    notes = list(turns_of(sample["conversation"]))
    shares = []
    async for _progress in add_notes(db, user, notes, UTC, 0):
        while await memory.embed_batch():
            pass
    for question in sample["qa"]:
        citations = re.findall(r"D:?(\d+):(\d+)", str(question.get("evidence")))
        cited = {f"D{int(session)}:{int(turn)}" for session, turn in citations}
        evidence = cited & {note.id for note in notes}
        if question["category"] != UNANSWERABLE and evidence:
            hits = await memory.search(Viewer(user, user), question["question"], datetime.now(UTC), 10, floor=False)
            shares.append(len(evidence & {hit.label for hit in hits}) / len(evidence))
    return shares


async def main(path):
    with tempfile.TemporaryDirectory() as folder:
        db = Database(URL.create("sqlite+aiosqlite", database=f"{folder}/memory.db"))
        await migrate(db)
        embedder = make_embedder(load_settings(embedder="local"), None, Ledger(db))
        memory = Memory(db, embedder)
        everything = []
        for user, sample in enumerate(json.loads(Path(path).read_bytes()), 1):
            shares = await shares_found(db, memory, user, sample)
            everything += shares
            print(f"conversation {user}: {mean(shares):.1%} over {len(shares)} questions")
        await db.aclose()
    print(f"recall@10 {mean(everything):.1%} over {len(everything)} questions")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
