"""The SQL on lists."""

from memory.store.tables.subjects.lists import list_items
from tools.kit.stored_data import StoredData


class ListData(StoredData):
    name = "lists"
    tables = (list_items,)


DATA = ListData()
