"""A row as JSON and back, for exports and backups."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

from sqlalchemy import LargeBinary, Table

from .database import Record


def snapshot(row: Record) -> dict[str, object]:
    """A row's values by column, with bytes in base64."""
    fields = row._asdict()
    for name, value in fields.items():
        if isinstance(value, bytes):
            fields[name] = b64encode(value).decode()
    return fields


def values_from_snapshot(table: Table, fields: Mapping[str, Any]) -> dict[str, object]:
    values = dict(fields)
    for name, value in fields.items():
        if value is not None and isinstance(table.c[name].type, LargeBinary):
            values[name] = b64decode(value)
    return values
