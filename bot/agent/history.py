"""A chat's finished turns, as later prompts hold them."""

import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from sqlalchemy import bindparam, insert, select

from bot.models.base import Call, Step, Turn
from memory.store.clock_repair import set_back_column
from memory.store.database import Database, Reader, Transaction
from memory.store.scope import Viewer, visible
from memory.store.tables import chats, turns
from memory.transcripts import NOTE, stock_phrase
from tools.kit.messages import Chat
from tools.kit.results import CallResult
from tools.kit.stored_data import ExportedFile, StoredData, export_rows

TURN = TypeAdapter(Turn)
HISTORY_BYTES = 32_000  # about 8,000 tokens
MOST_TURNS = 100
TEXT_CHARACTERS, RESULT_CHARACTERS = 8000, 2500
STUB = CallResult({"output": stock_phrase("No longer shown. Call the tool again if you need it.")})
STOPPED = CallResult({"error": stock_phrase("The turn was stopped. It is done only if a receipt was shown.")})
UNANSWERED = stock_phrase("(This turn ended without an answer.)")
INSERT = insert(turns)
RECENT = (
    select(turns.c.source, turns.c.body)
    .where(turns.c.scope == bindparam("chat"), turns.c.topic == bindparam("thread"), turns.c.at > bindparam("since"))
    .order_by(turns.c.at.desc(), turns.c.id.desc())
    .limit(MOST_TURNS)
)


@dataclass
class History:
    turns: list[Turn]
    sources: set[int]  # The inbox ids of the turns that the model will see word for word.


def encode(turn: Turn) -> str:
    return TURN.dump_json(turn, exclude_defaults=True).decode()


async def load(db: Reader, chat: Chat, since: float, sure_bytes: float) -> History:
    """The latest whole turns that fit, and always the very last."""
    history, room = History([], set()), HISTORY_BYTES
    for row in await db.rows(RECENT, {"chat": chat.id, "thread": chat.topic, "since": since}):
        if (room := room - len(row.body.encode())) < 0 and history.turns:
            break
        history.turns.append(turn := TURN.validate_json(row.body))
        if row.source and len(turn.text) <= TEXT_CHARACTERS and HISTORY_BYTES - room <= sure_bytes:
            history.sources.add(row.source)
    history.turns.reverse()
    return history


async def add(tx: Transaction, chat: Chat, author: int, turn: Turn, source: int, queued: float, heading: str) -> None:
    """It goes in at the time that it was queued, so that what rang meanwhile comes after it."""
    steps = [Step(_shortened(step.text), [_kept(call) for call in step.calls]) for step in turn.steps]
    steps = [step for step in steps if step.calls or step.text.strip()]
    if not steps or steps[-1].calls:
        steps.append(Step(UNANSWERED))
    # Attachments are gone after their turn, but a quote stays, and with it the caution.
    body = Turn(_shortened(turn.text), heading, [], _shortened(turn.quoted), turn.outside and bool(turn.quoted), steps)
    trace = replace(turn, steps=[replace(step, native=None) for step in turn.steps])
    values = {"scope": chat.id, "topic": chat.topic, "author": author, "at": queued, "source": source}
    await tx.execute(INSERT, values | {"body": encode(body), "trace": encode(trace)})


async def note(tx: Transaction, chat: Chat, author: int, event: str) -> None:
    """Let the model know of something that happened without it, such as a reminder that rang."""
    body = encode(Turn("", NOTE.format(_shortened(event))))
    await tx.execute(INSERT, {"scope": chat.id, "topic": chat.topic, "author": author, "at": time.time(), "body": body})


def _kept(call: Call) -> Call:
    result = call.result or STOPPED
    if result.outside or len(json.dumps(result.response, ensure_ascii=False)) > RESULT_CHARACTERS:
        result = STUB
    arguments = {
        name: _shortened(v, RESULT_CHARACTERS) if isinstance(v, str) else v for name, v in call.arguments.items()
    }
    return Call(call.name, arguments, call.id, result)


def _shortened(text: str, limit: int = TEXT_CHARACTERS) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


class HistoryData(StoredData):
    name = "history"
    tables = (turns,)

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        """Only the private chat's, since a group's turns can hold other members' words."""
        async for file in export_rows(db, turns, visible(turns, Viewer(user, user))):
            yield file

    async def repair_clock(self, db: Database, now: float) -> None:
        await set_back_column(db, turns.c.at, now)
        await set_back_column(db, chats.c.since, now)


DATA = HistoryData()
