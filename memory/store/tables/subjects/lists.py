"""Shopping and to-do lists."""

from sqlalchemy import Boolean, Index

from memory.store.columns import Words, required, scoped_table

# A list exists if it has items or a row here, by which it keeps its name and its space while it is empty.
lists = scoped_table("lists", required("name", Words), Index(None, "scope"), on_buttons=True, shared=True)

list_items = scoped_table(
    "list_items",
    required("name", Words),  # of the list
    required("text", Words),
    required("ticked", Boolean, False),
    Index(None, "scope", "name"),
    on_buttons=True,
    shared=True,
)
