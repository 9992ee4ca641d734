"""What is to be done, and what happens at a time."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Text

from .base import VOLATILE, Instant, Json, Words, required, scoped_table

list_items = scoped_table(
    "list_items",
    required("name", Words),  # of the list
    required("text", Words),
    required("ticked", Boolean, False),
    Index(None, "scope", "name"),
)

schedule = scoped_table(
    "schedule",
    required("topic", BigInteger),
    required("kind", Text),
    required("text", Words),
    Column("due", Instant),
    Column("data", Json),  # whatever else its kind needs
    required("paused", Boolean, False, info=VOLATILE),  # while its author has no access
    Index(None, "paused", "due"),
    Index(None, "scope", "due"),
)
