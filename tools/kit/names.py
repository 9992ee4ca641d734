"""How a subject has the model told the names of what a user keeps, so that it starts no second one."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Table

from .registry import Registered


@dataclass(frozen=True)
class NameSource(Registered):
    """Create one at the top level of a subject's store.py.

    Each of its tables has a `name` column. A row whose `outside` column is set, if there is one, gives no name.
    """

    name: str  # What the model is told that they are, such as "lists".
    tables: tuple[Table, ...]
    standard_name: Callable[[str], str] = str  # From a stored name to the one that the tools use.
