"""Reading JSON Lines, notes and Telegram Desktop's export into memory."""

import hashlib
import json
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, StrictStr, ValidationError
from sqlalchemy import insert, select

from .recall import episode_rows
from .store.batches import batches
from .store.database import Database
from .store.scope import Viewer, visible
from .store.tables import memories

LARGEST_MB, BATCH = 500, 1000
EXPECTED = {"id": "a string or a whole number", "at": "ISO 8601 or seconds since 1970", "ended": "seconds since 1970"}


class BadImport(Exception):
    """What is wrong with a file, and where."""


def _iso_only(value: Any) -> Any:
    """Pydantic would read "20240301" as a number of seconds."""
    return (datetime.fromisoformat(value.strip()) if value.strip() else None) if isinstance(value, str) else value


class Note(BaseModel, coerce_numbers_to_str=True):
    text: str
    id: StrictStr | StrictInt | None = None
    speaker: str | None = None
    at: Annotated[datetime | None, BeforeValidator(_iso_only)] = None
    kind: Any = None  # These two are in /export's rows.
    ended: float | None = Field(None, ge=0, lt=10**10)


def read_notes(path: Path) -> list[Note]:
    """The whole file, or an error: a file is never imported in part."""
    if path.stat().st_size > LARGEST_MB * 2**20:
        raise BadImport(f"it is larger than {LARGEST_MB} MB")
    content, suffix = path.read_bytes(), path.suffix.lower()
    try:
        text = re.sub(r"\r\n?", "\n", content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadImport(f"line {line} is not UTF-8 text. Save the file as UTF-8") from None
    if suffix == ".json" and not re.match(r"\s*{.*}\s*\n\s*{", text):
        rows = _document(_parsed(text, 1))
    elif suffix in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith('{"'):
        lines = enumerate(text.split("\n"), 1)
        rows = ((f"line {number}", _parsed(line, number)) for number, line in lines if line.strip())
    else:
        return list(_paragraphs(text))
    return [_checked(place, row) for place, row in rows]


async def add_notes(
    db: Database, user: int, notes: Sequence[Note], zone: tzinfo, undated: float
) -> AsyncIterator[tuple[int, int]]:
    """Store what the user does not have yet. After each batch, yield how many notes it had and how many were new."""
    seen = visible(memories, Viewer(user, user))
    known = {row.digest for row in await db.rows(select(memories.c.digest).where(seen, memories.c.digest != ""))}
    for batch in batches(notes, BATCH):
        rows, before = [], len(known)
        for note in batch:
            digest = hashlib.blake2b(ascii((note.id, note.speaker, str(note.at), note.text)).encode(), digest_size=12)
            if digest.hexdigest() not in known and note.text.strip():
                known.add(digest.hexdigest())
                at = note.at.replace(tzinfo=note.at.tzinfo or zone).timestamp() if note.at else undated
                kind = note.kind if note.kind in ("fact", "answer") else "said"
                origin = {"scope": user, "author": user, "speaker": note.speaker or "", "at": at, "ended": note.ended}
                rows += episode_rows(note.text, **origin, kind=kind, label=note.id, digest=digest.hexdigest())
        if rows:
            async with db.transaction() as tx:
                await tx.execute(insert(memories), rows)
                tx.changed(memories)
        yield len(batch), len(known) - before


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise BadImport(f"line {line} is not JSON: {getattr(error, 'msg', 'it is too deep or too long')}") from None


def _checked(place: str, row: Any) -> Note:
    try:
        note = Note.model_validate(row)
    except ValidationError as error:
        field = str(next(iter(error.errors()[0]["loc"]), "text"))
        raise BadImport(f'{place} needs "{field}" to be {EXPECTED.get(field, "a string")}') from None
    if note.at and not 1900 <= note.at.year < 3000:
        raise BadImport(f'{place} has an "at" in the year {note.at.year}')
    return note


def _document(document: Any) -> Iterator[tuple[str, Any]]:
    """A list of rows, or Telegram's export of one chat or of all."""
    if not (isinstance(document, dict) and document.keys() & {"messages", "chats"}):
        rows = document if isinstance(document, list) else [document]
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
        return
    try:
        for chat in document["chats"]["list"] if "chats" in document else [document]:
            for message in (message for message in chat["messages"] if message.get("type") != "service"):
                pieces = message.get("text") or ""
                text = "".join(piece if isinstance(piece, str) else piece["text"] for piece in pieces)
                at = int(message.get("date_unixtime") or 0) or message.get("date")
                speaker = message.get("forwarded_from") or message.get("from")
                yield f"message {message['id']}", {"id": message["id"], "text": text, "speaker": speaker, "at": at}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadImport("it is not laid out like Telegram Desktop's JSON export") from None


def _paragraphs(text: str) -> Iterator[Note]:
    """Each under its heading, which is often all that says what it is about."""
    sections = ["", *re.split(r"^#{1,6} +(.*)$", text, flags=re.M)]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        paragraphs = ([heading.strip(), paragraph.strip()] for paragraph in re.split(r"\n\s*\n", body.strip()))
        yield from (Note(text=": ".join(filter(None, parts))) for parts in paragraphs if any(parts))
