"""Evidence recalled on LoCoMo with the local embedder: python -m benchmarks.memory_recall locomo10.json

The file is data/locomo10.json of https://github.com/snap-research/locomo (CC BY-NC 4.0), and is not included.
Each turn is one row. A question scores the share of its evidence turns that are among the first ten hits of a
search, and the share that is among what a turn recalls.
"""

import asyncio
import json
import re
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from sqlalchemy import URL

from bot.agent.recalled import recalled
from bot.config import load_settings
from bot.embedding import make_embedder
from memory.importers.notes import Note
from memory.importing import add_notes
from memory.ledger import Ledger
from memory.recall import Memory
from memory.store.database import Database
from memory.store.migrate import migrate
from memory.store.scope import Viewer

UNANSWERABLE = 5  # The category of questions that have no answer in the conversation.
ERRANDS = ("thanks", "Wake me at seven", "What is 12 * 31?", "Will it rain tomorrow?", "Add coffee to my shopping list")


class Result(NamedTuple):
    in_first_ten: float
    in_prompt: float
    characters: int


def share_found(evidence, hits):
    return len(evidence & {hit.label for hit in hits}) / len(evidence)


def characters_of(hits):
    return len("\n".join(recalled(hits, UTC)))


def summary(results):
    in_first_ten, in_prompt, characters = map(mean, zip(*results, strict=True))
    return (
        f"recall@10 {in_first_ten:.1%}, in the prompt {in_prompt:.1%} in {characters:,.0f} characters, "
        f"over {len(results)} questions"
    )


def turns_of(conversation):
    numbers = sorted(int(key.removeprefix("session_")) for key in conversation if re.fullmatch(r"session_\d+", key))
    for number in numbers:
        at = datetime.strptime(conversation[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[f"session_{number}"]:
            yield Note(id=turn["dia_id"], speaker=turn["speaker"], text=turn["text"], at=at)


async def ask_questions(db, memory, user, sample):
    """Import a conversation, and give a result for each of its questions."""
    notes = list(turns_of(sample["conversation"]))
    results = []
    async for _progress in add_notes(db, user, notes, UTC, 0):
        while await memory.embed_batch():
            pass
    for question in sample["qa"]:
        citations = re.findall(r"D:?(\d+):(\d+)", str(question.get("evidence")))
        cited = {f"D{int(session)}:{int(turn)}" for session, turn in citations}
        evidence = cited & {note.id for note in notes}
        if question["category"] != UNANSWERABLE and evidence:
            asking = (Viewer(user, user), question["question"], datetime.now(UTC))
            first_ten = await memory.search(*asking, 10, floor=False)
            hits = await memory.recall(*asking)
            results.append(Result(share_found(evidence, first_ten), share_found(evidence, hits), characters_of(hits)))
    return results


async def main(path):
    with tempfile.TemporaryDirectory() as folder:
        db = Database(URL.create("sqlite+aiosqlite", database=f"{folder}/memory.db"))
        await migrate(db)
        embedder = make_embedder(load_settings(embedder="local"), None, Ledger(db))
        memory = Memory(db, embedder)
        everything = []
        errand_sizes = []
        for user, sample in enumerate(json.loads(Path(path).read_bytes()), 1):
            results = await ask_questions(db, memory, user, sample)
            everything += results
            print(f"conversation {user}: {summary(results)}")
            for errand in ERRANDS:
                errand_sizes.append(characters_of(await memory.recall(Viewer(user, user), errand, datetime.now(UTC))))
        await db.aclose()
    print(f"{summary(everything)}; {mean(errand_sizes):,.0f} characters for small talk and errands")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
