"""What users have saved or uploaded."""

from sqlalchemy import Column, LargeBinary, UniqueConstraint

from .base import Json, Words, required, scoped_table

files = scoped_table(
    "files",
    required("name", Words),
    required("tables", Json),  # the description of each of its tables, by name
    required("content", LargeBinary),
    Column("image", LargeBinary),  # those tables as a compressed SQLite database, so that no query parses the file
    UniqueConstraint("scope", "name"),
)
