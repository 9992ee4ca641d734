"""Shopping and to-do lists."""

from sqlalchemy import Boolean, Index

from memory.store.columns import Words, required, scoped_table

list_items = scoped_table(
    "list_items",
    required("name", Words),  # of the list
    required("text", Words),
    required("ticked", Boolean, False),
    Index(None, "scope", "name"),
    on_buttons=True,
)
