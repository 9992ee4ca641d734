"""A row as JSON and back, for exports and backups."""

from base64 import b64decode, b64encode
from typing import Any

from sqlalchemy import LargeBinary, Table

from .database import Record


def snapshot(row: Record) -> dict[str, Any]:
    fields = row._asdict().items()
    return {name: b64encode(value).decode() if isinstance(value, bytes) else value for name, value in fields}


def revive(table: Table, fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: b64decode(value) if value is not None and isinstance(table.c[name].type, LargeBinary) else value
        for name, value in fields.items()
    }
