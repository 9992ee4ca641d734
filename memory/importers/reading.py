"""Reading a file of any kind that can be imported."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from .assistants import chatgpt_rows, claude_rows
from .exports import ExportKind, export_kind
from .notes import BadImport, Note, RawRow, checked_note
from .telegram import telegram_rows
from .whatsapp import whatsapp_rows

LARGEST_MB = 500
ZIPPED_EXPORT = re.compile(
    r"(?!__MACOSX)(.*/)?(conversations(-\d+)?\.json|result\.json|_chat\.txt|[^/]*WhatsApp[^/]*\.txt)"
)


def read_notes(path: Path, day_first: bool | None = None) -> list[Note]:
    """Read the whole file, or raise BadImport: a file is never imported in part."""
    if path.suffix.lower() == ".zip":
        return _zipped_notes(path, day_first)
    _check_size(path.stat().st_size)
    text = _decoded(path.read_bytes())
    kind = export_kind(text)
    suffix = path.suffix.lower()
    if suffix == ".json" and not kind and not re.match(r"\s*{.*}\s*\n\s*{", text):  # That would be JSON Lines.
        rows = _document_rows(_parse_json(text, 1))
    elif kind and suffix not in (".jsonl", ".ndjson"):
        return list(read_export(kind, text, day_first))
    elif suffix in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith('{"'):
        rows = _json_lines(text)
    else:
        return list(_paragraphs(text))
    return [checked_note(row) for row in rows]


def read_export(kind: ExportKind, text: str, day_first: bool | None) -> Iterator[Note]:
    """The messages of an app's export. All of them count as outside text."""
    match kind:
        case "WhatsApp":
            rows = whatsapp_rows(text, day_first)
        case "Telegram":
            rows = _document_rows(_parse_json(text, 1))
        case "ChatGPT":
            rows = chatgpt_rows(text)
        case "Claude":
            rows = claude_rows(text)
    return (checked_note(RawRow(row.place, _with_whole_letters(row.value))) for row in rows)


def _with_whole_letters(fields: object) -> object:
    """JSON can hold half an emoji, which cannot be stored."""
    if not isinstance(fields, dict):
        return fields
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    return fields | {name: text.encode(errors="replace").decode() for name, text in texts.items()}


def _zipped_notes(path: Path, day_first: bool | None) -> list[Note]:
    """The messages of each export in a zip, which is how the apps hand them out."""
    notes: list[Note] = []
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if ZIPPED_EXPORT.fullmatch(entry.filename)]
            _check_size(sum(entry.file_size for entry in entries))
            for entry in entries:
                with archive.open(entry) as opened:
                    text = _decoded(opened.read(entry.file_size + 1))
                kind = export_kind(text)
                if kind:
                    notes += read_export(kind, text, day_first)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise BadImport("it is a damaged zip, or has a password") from None
    if not notes:
        raise BadImport("it holds no export of ChatGPT, Claude, Telegram or WhatsApp")
    return notes


def _check_size(size: int) -> None:
    if size > LARGEST_MB * 2**20:
        raise BadImport(f"it is larger than {LARGEST_MB} MB")


def _decoded(content: bytes) -> str:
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


def _json_lines(text: str) -> Iterator[RawRow]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield RawRow(f"line {number}", _parse_json(line, number))


def _document_rows(document: object) -> Iterator[RawRow]:
    """The rows of a JSON document, which is one row, a list of them, or Telegram's export."""
    if isinstance(document, dict) and document.keys() & {"messages", "chats"}:
        yield from telegram_rows(document)
        return
    values = document if isinstance(document, list) else [document]
    for number, value in enumerate(values, 1):
        yield RawRow(f"row {number}", value)


def _paragraphs(text: str) -> Iterator[Note]:
    """Make a note of each paragraph, with its heading in front, which is often all that says what it is about."""
    sections = ["", *re.split(r"^#{1,6} +(.*)$", text, flags=re.M)]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        for paragraph in re.split(r"\n\s*\n", body.strip()):
            parts = [part for part in (heading.strip(), paragraph.strip()) if part]
            if parts:
                yield Note(text=": ".join(parts))
