"""A chat's finished turns, as later prompts hold them."""

import json
import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, bindparam, delete, insert, select, update

from bot.models.base import Call, Step, Turn
from memory.store.batches import among
from memory.store.clock_repair import set_back_column
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.erasing import run_in_batches
from memory.store.scope import Viewer, visible, visible_from
from memory.store.tables import members, turns
from memory.sweep import Removal, Sweep, matching_ids
from memory.transcripts import NOTE_END, NOTE_START, is_only_talk, stock_phrase
from tools.kit.context import Context
from tools.kit.messages import Chat
from tools.kit.results import CallResult
from tools.kit.stored_data import ExportedFile, StoredData, export_rows

from .exposure import brought_outside_text
from .prompt import quoted

TURN = TypeAdapter(Turn)
HISTORY_BYTES = 32_000  # about 8,000 tokens
MOST_TURNS = 100
TEXT_CHARACTERS = 8000
RESULT_CHARACTERS = 2500
STUB = CallResult({"output": stock_phrase("No longer shown. Call the tool again if you need it.")})
STOPPED = CallResult({"error": stock_phrase("The turn was stopped. It is done only if a receipt was shown.")})
UNANSWERED = stock_phrase("(This turn ended without an answer.)")
QUOTED_NOTE = "[The app showed this, which holds outside text.]"

INSERT = insert(turns)
DROP_TRACE = update(turns).values(trace=None)
RECENT = (
    select(*turns.c["source", "author", "body"])
    .where(
        visible_from(turns, bindparam("chat")), turns.c.topic == bindparam("thread"), turns.c.at > bindparam("since")
    )
    .order_by(turns.c.at.desc(), turns.c.id.desc())
    .limit(MOST_TURNS)
)


@dataclass
class History:
    turns: list[Turn]
    sources: set[int]  # The inbox ids of the turns that the model will see word for word.


def encode(turn: Turn) -> str:
    return TURN.dump_json(turn, exclude_defaults=True).decode()


def decode(encoded: str) -> Turn:
    return TURN.validate_json(encoded)


async def load(ctx: Context, since: float, sure_bytes: float) -> History:
    """The latest whole turns that fit, and always the very last. `sure_bytes` of them reach any model uncut."""
    history = History([], set())
    used_bytes = 0
    for row in await ctx.db.rows(RECENT, {"chat": ctx.chat.id, "thread": ctx.chat.topic, "since": since}):
        used_bytes += len(row.body.encode())
        if used_bytes > HISTORY_BYTES and history.turns:
            break
        turn = decode(row.body)
        turn.by_others |= row.author != ctx.user.id
        if ctx.distrusts([row.author]):
            turn = _as_quotation(turn)
        history.turns.append(turn)
        if row.source and len(turn.text) <= TEXT_CHARACTERS and used_bytes <= sure_bytes:
            history.sources.add(row.source)
    history.turns.reverse()
    return history


async def last_trace(db: Reader, viewer: Viewer, topic: int) -> Turn | None:
    """The chat's last answered turn in full, with what was recalled and every result, if that is still kept."""
    traces = select(turns.c.trace).where(visible(turns, viewer), turns.c.topic == topic, turns.c.source.is_not(None))
    trace = await db.value(traces.order_by(turns.c.id.desc()).limit(1))
    return decode(trace) if trace else None


async def add(
    tx: Transaction, chat: Chat, author: int, turn: Turn, source: int, queued: float, heading: str, *, second_hand: bool
) -> None:
    """Store a finished turn. It goes in at the time that it was queued, so that what rang meanwhile comes after it.

    `second_hand` says that its answer or its calls were written beside older outside text.
    """
    body = replace(as_kept(turn, heading), second_hand=second_hand)
    trace = replace(turn, steps=[replace(step, native=None) for step in turn.steps])
    values = {"scope": chat.id, "topic": chat.topic, "author": author, "at": queued, "source": source}
    await tx.execute(INSERT, values | {"body": encode(body), "trace": encode(trace)})


def as_kept(turn: Turn, heading: str) -> Turn:
    """A finished turn as later prompts hold it."""
    return Turn(
        text=_shortened(turn.text),
        heading=heading,
        quoted=_shortened(turn.quoted),
        # Attachments and results are gone after their turn, but the answer may repeat them.
        outside=brought_outside_text(turn),
        by_others=turn.by_others,
        steps=_kept_steps(turn),
    )


def as_note(event: str, *, outside: bool) -> Turn:
    turn = Turn("", heading=NOTE_START + _shortened(event) + NOTE_END)
    return _as_quotation(turn) if outside else turn


async def note(tx: Transaction, chat: Chat, author: int, event: str, *, outside: bool = False) -> None:
    """Let the model know of something that happened without it, such as a reminder that rang."""
    await _insert_note(tx, chat, author, as_note(event, outside=outside))


async def replace_listing(tx: Transaction, chat: Chat, author: int, listing: Turn) -> None:
    """Note a listing in place of its command's last one, so that looking often does not push the conversation out."""
    latest = RECENT.with_only_columns(turns.c.id)
    earlier = delete(turns).where(turns.c.id.in_(latest), _is_listing(listing.listing))
    await tx.execute(earlier, {"chat": chat.id, "thread": chat.topic, "since": 0})
    await _insert_note(tx, chat, author, listing)


async def remove(tx: Transaction, viewer: Viewer, source: int) -> None:
    """Delete the turn of the message with this inbox id."""
    await tx.execute(delete(turns).where(visible(turns, viewer), turns.c.source == source))


async def _insert_note(tx: Transaction, chat: Chat, author: int, turn: Turn) -> None:
    values = {"scope": chat.id, "topic": chat.topic, "author": author, "at": time.time()}
    await tx.execute(INSERT, values | {"body": encode(turn)})


def _is_listing(command: str = "") -> ColumnElement[bool]:
    """The condition for the notes of one command's listings, or of any. No text can match, since its " are escaped."""
    field = f'"listing":"{command}"' if command else '"listing":"'
    return turns.c.source.is_(None) & turns.c.body.contains(field, autoescape=True)


def _as_quotation(turn: Turn) -> Turn:
    """A turn whose words, or whose note, the model gets as outside text."""
    if turn.heading.startswith(NOTE_START):
        event = turn.heading.removeprefix(NOTE_START).removesuffix(NOTE_END)
        return replace(turn, heading=QUOTED_NOTE, quoted=quoted("the chat", event), outside=True)
    quotes = [turn.quoted, quoted("a guest", turn.text) if turn.text else ""]
    return replace(turn, text="", quoted="\n".join(filter(None, quotes)), outside=True)


def _kept_steps(turn: Turn) -> list[Step]:
    """The steps as later prompts hold them: shortened, without the empty ones, and ending in words."""
    steps = []
    for step in turn.steps:
        kept = Step(_shortened(step.text), [_kept_call(call) for call in step.calls], by_app=step.by_app)
        if kept.calls or kept.text.strip():
            steps.append(kept)
    if not steps or steps[-1].calls:
        steps.append(Step(UNANSWERED))
    return steps


def _kept_call(call: Call) -> Call:
    result = call.result or STOPPED
    if result.outside or len(json.dumps(result.response, ensure_ascii=False)) > RESULT_CHARACTERS:
        result = STUB
    arguments = dict(call.arguments)
    for name, value in call.arguments.items():
        if isinstance(value, str):
            arguments[name] = _shortened(value, RESULT_CHARACTERS)
    return Call(call.name, arguments, call.id, replace(result, for_user="", suits_user=False))


def _shortened(text: str, limit: int = TEXT_CHARACTERS) -> str:
    """The text, without its middle if it is too long."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


class HistoryData(StoredData):
    name = "history"
    tables = (turns,)

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        """Turns go whole. If only a turn's trace has it, as a recalled memory, only the trace goes."""

        def in_body(row: Record) -> bool:
            return row.source in sweep.sources or sweep.is_in_turn(row.body, row.source, row.at)

        def in_trace(row: Record) -> bool:
            return sweep.is_in_turn(row.trace, row.source)

        return [
            Removal(delete(turns), await matching_ids(db, turns, sweep.scopes, in_body)),
            Removal(DROP_TRACE, await matching_ids(db, turns, sweep.recalling_scopes, in_trace)),
        ]

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        """Keep only the groups' plain talk. A quote, a call, an event or a trace can hold what was the user's."""
        more_than_talk = await matching_ids(db, turns, groups, lambda row: not is_only_talk(row.body))
        await run_in_batches(db, delete(turns), among(turns, more_than_talk))
        await run_in_batches(db, DROP_TRACE, turns.c.scope.in_(groups))
        fellow_members = select(members.c.author).where(members.c.scope.in_(groups))
        await run_in_batches(db, DROP_TRACE, turns.c.scope.in_(fellow_members) & turns.c.trace.is_not(None))
        await run_in_batches(db, delete(turns), turns.c.scope.in_(fellow_members) & _is_listing())

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        """Export the private chat's turns. A group's can hold other members' words, and so can a member's traces."""
        is_member = await db.row(select(members.c.id).where(members.c.author == user))
        left_out = ["trace"] if is_member else []
        async for file in export_rows(db, turns, visible(turns, Viewer(user, user)), left_out):
            yield file

    async def after_leaving(self, tx: Transaction, user: int, group: int) -> list[str]:
        """Drop what the user's private chat recalled, looked up and listed, since some of it may be the group's."""
        await tx.execute(delete(turns).where(turns.c.scope == user, _is_listing()))
        await tx.execute(DROP_TRACE.where(turns.c.scope == user, turns.c.trace.is_not(None)))
        latest = select(turns.c.id, turns.c.body).where(turns.c.scope == user).order_by(turns.c.id.desc())
        for row in await tx.rows(latest.limit(5 * MOST_TURNS)):  # Each topic has a history of its own.
            turn = decode(row.body)
            for call in turn.calls:
                call.result = STUB
            if turn.calls:
                await tx.execute(update(turns).where(turns.c.id == row.id).values(body=encode(turn)))
        return []

    async def repair_clock(self, db: Database, now: float) -> None:
        await set_back_column(db, turns.c.at, now)


DATA = HistoryData()
