"""A row to import, and what can be wrong with one."""

from datetime import datetime
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, StrictStr, TypeAdapter, ValidationError

EXPECTED = {"id": "a string or a whole number", "at": "ISO 8601 or seconds since 1970", "ended": "seconds since 1970"}


class BadImport(Exception):
    """What is wrong with a file, and where."""


class AmbiguousDate(BadImport):
    """Nothing in the file says whether its dates have the day or the month first."""

    def __init__(self, written: str) -> None:
        super().__init__(f"{written} may have the day or the month first. Say which with --day-first or --month-first")
        self.written = written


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


NOTES = TypeAdapter(list[Note])


class RawRow(NamedTuple):
    place: str  # in the file, for an error's message
    value: object


def checked_note(row: RawRow) -> Note:
    try:
        note = Note.model_validate(row.value)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        field = str(location[0]) if location else "text"
        raise BadImport(f'{row.place} needs "{field}" to be {EXPECTED.get(field, "a string")}') from None
    if note.at and not 1900 <= note.at.year < 3000:
        raise BadImport(f'{row.place} has an "at" in the year {note.at.year}')
    return note
