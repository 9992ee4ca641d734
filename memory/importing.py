"""Reading JSON Lines, notes and Telegram Desktop's export into memory."""

import hashlib
import json
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, StrictStr, ValidationError
from sqlalchemy import insert, select

from .episodes import episode_rows
from .filler import is_filler
from .hits import FORWARD, SHOWN_KINDS
from .index import asks
from .json_types import JsonObject
from .store.batches import batches
from .store.database import Database
from .store.scope import Viewer, visible
from .store.tables import memories

LARGEST_MB = 500
BATCH = 1000
EXPECTED = {"id": "a string or a whole number", "at": "ISO 8601 or seconds since 1970", "ended": "seconds since 1970"}


class BadImport(Exception):
    """What is wrong with a file, and where."""


def _read_iso_time(value: Any) -> Any:
    """Read a string as ISO 8601 and nothing else. Pydantic would read "20240301" as a number of seconds."""
    if not isinstance(value, str):
        return value
    if not value.strip():
        return None
    return datetime.fromisoformat(value.strip())


class Note(BaseModel, coerce_numbers_to_str=True):
    text: str
    id: StrictStr | StrictInt | None = None
    speaker: str | None = None
    at: Annotated[datetime | None, BeforeValidator(_read_iso_time)] = None
    kind: Any = None  # The rest is in /export's rows.
    origin: str | None = None
    outside: bool | None = None
    ended: float | None = Field(None, ge=0, lt=10**10)


class Progress(NamedTuple):
    """How many notes a batch had, and how many of them were new."""

    read: int
    added: int


class RawRow(NamedTuple):
    place: str  # in the file, for an error's message
    value: object


def read_notes(path: Path) -> list[Note]:
    """Read the whole file, or raise BadImport: a file is never imported in part."""
    text = _read_text(path)
    suffix = path.suffix.lower()
    if suffix == ".json" and not re.match(r"\s*{.*}\s*\n\s*{", text):  # That would be JSON Lines.
        rows = _document_rows(_parse_json(text, 1))
    elif suffix in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith('{"'):
        rows = _json_lines(text)
    else:
        return list(_paragraphs(text))
    return [_checked_note(row) for row in rows]


async def add_notes(
    db: Database, user: int, notes: Sequence[Note], zone: tzinfo, undated: float
) -> AsyncIterator[Progress]:
    """Store what is new and no filler, and yield after each batch. `undated` is the time of a note with none."""
    imported = select(memories.c.digest).where(visible(memories, Viewer(user, user)), memories.c.digest != "")
    known = {row.digest for row in await db.rows(imported)}
    before = ""
    for batch in batches(notes, BATCH):
        rows = []
        added = 0
        for note in batch:
            digest = _digest_of(note)
            answers_question = note.kind != "answer" and asks(before)
            says_nothing = note.kind != "fact" and is_filler(note.text, answers_question=answers_question)
            before = note.text
            if digest in known or says_nothing or not note.text.strip():
                continue
            known.add(digest)
            added += 1
            rows += episode_rows(
                note.text,
                scope=user,
                author=user,
                kind=note.kind if note.kind in ("fact", "answer", *SHOWN_KINDS) else "said",
                outside=note.outside or note.kind in SHOWN_KINDS,
                origin=(note.origin or "") if note.kind in SHOWN_KINDS else None,
                speaker=note.speaker or "",
                at=_time_of(note, zone, undated),
                ended=note.ended,
                label=note.id,
                digest=digest,
            )
        if rows:
            async with db.transaction() as tx:
                await tx.execute(insert(memories), rows)
                tx.changed(memories)
        yield Progress(len(batch), added)


def _digest_of(note: Note) -> str:
    identity = ascii((note.id, note.speaker, str(note.at), note.text))
    return hashlib.blake2b(identity.encode(), digest_size=12).hexdigest()


def _time_of(note: Note, zone: tzinfo, undated: float) -> float:
    if not note.at:
        return undated
    return note.at.replace(tzinfo=note.at.tzinfo or zone).timestamp()


def _read_text(path: Path) -> str:
    if path.stat().st_size > LARGEST_MB * 2**20:
        raise BadImport(f"it is larger than {LARGEST_MB} MB")
    content = path.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadImport(f"line {line} is not UTF-8 text. Save the file as UTF-8") from None
    return re.sub(r"\r\n?", "\n", text)


def _parse_json(text: str, first_line: int) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise BadImport(f"line {first_line + error.lineno - 1} is not JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise BadImport(f"line {first_line} is not JSON: it is too deep or too long") from None


def _checked_note(row: RawRow) -> Note:
    try:
        note = Note.model_validate(row.value)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        field = str(location[0]) if location else "text"
        raise BadImport(f'{row.place} needs "{field}" to be {EXPECTED.get(field, "a string")}') from None
    if note.at and not 1900 <= note.at.year < 3000:
        raise BadImport(f'{row.place} has an "at" in the year {note.at.year}')
    return note


def _json_lines(text: str) -> Iterator[RawRow]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield RawRow(f"line {number}", _parse_json(line, number))


def _document_rows(document: object) -> Iterator[RawRow]:
    """The rows of a JSON document, which is one row, a list of them, or Telegram's export."""
    if isinstance(document, dict) and document.keys() & {"messages", "chats"}:
        yield from _telegram_rows(document)
        return
    values = document if isinstance(document, list) else [document]
    for number, value in enumerate(values, 1):
        yield RawRow(f"row {number}", value)


def _telegram_rows(export: JsonObject) -> Iterator[RawRow]:
    """The messages in Telegram's export of one chat or of all."""
    try:
        chats = export["chats"]["list"] if "chats" in export else [export]
        for chat in chats:
            for message in chat["messages"]:
                if message.get("type") != "service":
                    yield _telegram_row(message)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadImport("it is not laid out like Telegram Desktop's JSON export") from None


def _telegram_row(message: JsonObject) -> RawRow:
    pieces = message.get("text") or ""
    text = "".join(piece if isinstance(piece, str) else piece["text"] for piece in pieces)
    unix_time = int(message.get("date_unixtime") or 0)
    at = unix_time or message.get("date")
    speaker = message.get("forwarded_from") or message.get("from")
    row = {"id": message["id"], "text": text, "speaker": speaker, "at": at}
    if message.get("forwarded_from"):
        row |= {"kind": FORWARD, "origin": speaker}
    return RawRow(f"message {message['id']}", row)


def _paragraphs(text: str) -> Iterator[Note]:
    """Make a note of each paragraph, with its heading in front, which is often all that says what it is about."""
    sections = ["", *re.split(r"^#{1,6} +(.*)$", text, flags=re.M)]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        for paragraph in re.split(r"\n\s*\n", body.strip()):
            parts = [part for part in (heading.strip(), paragraph.strip()) if part]
            if parts:
                yield Note(text=": ".join(parts))
