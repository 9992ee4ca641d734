"""Shopping and to-do lists."""

from sqlalchemy import Boolean, Column, Index

from memory.store.columns import ADDED_LATER, Words, required, scoped_table

# A list exists if it has items or a row here, by which it keeps its name and its space while it is empty.
lists = scoped_table(
    "lists", required("name", Words), Column("outside", Boolean), Index(None, "scope"), on_buttons=True, shared=True
)

list_items = scoped_table(
    "list_items",
    required("name", Words),  # of the list
    required("text", Words),
    required("ticked", Boolean, False),
    Column("outside", Boolean, info=ADDED_LATER),  # it counts as outside text
    Index(None, "scope", "name"),
    on_buttons=True,
    shared=True,
)
