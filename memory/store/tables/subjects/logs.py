"""What users note down a row at a time."""

from sqlalchemy import Boolean, Column, Double, Index

from memory.store.columns import VOLATILE, Instant, Json, Words, required, scoped_table

log_entries = scoped_table(
    "log_entries",
    required("name", Words),  # of the log
    required("at", Instant),
    Column("value", Double),
    required("unit", Words, ""),
    required("note", Words, ""),
    required("speaker", Words, ""),
    required("outside", Boolean, False),  # its words count as outside text
    Column("rewordings", Json, info=VOLATILE),  # what other members wrote into it
    Index(None, "scope", "name", "at"),
    on_buttons=True,
    shared=True,
)
