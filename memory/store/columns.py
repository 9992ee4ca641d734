"""What all tables share. An instant is a float of seconds since 1970 in UTC, on every database."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Dialect, Double, Integer, MetaData, Table, Text, TypeDecorator
from sqlalchemy.schema import SchemaItem

metadata = MetaData(naming_convention={"ix": "ix_%(column_0_N_label)s", "uq": "uq_%(column_0_N_label)s"})

Instant = Double
Json = JSON(none_as_null=True)

# Column info for what changes by itself, such as a vector filled in later. Undo does not count it as a change.
VOLATILE = {"volatile": True}
# Column info for a column that came after its table. While empty it is in no digest, so that an older Undo still works.
ADDED_LATER = {"added_later": True}
# Column info for a further column that holds a space's id, and follows a group that gets a new one.
NAMES_A_SPACE = {"names_a_space": True}


def storable(text: str) -> str:
    """The text without NUL, which PostgreSQL refuses, and lone surrogates, which both databases do."""
    return text.replace("\0", "").encode(errors="replace").decode()


class Words(TypeDecorator[str]):
    """Text that came from a person, a model or a file."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return storable(value) if value else value


def required(name: str, kind: Any, default: Any = None, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default, **options)


def scoped_table(name: str, *items: SchemaItem, on_buttons: bool = False, shared: bool = False) -> Table:
    """A table whose rows have an author and a scope: the id of that user's private chat, or of a group.

    `on_buttons` says that its ids stand in buttons, which stay in chats even when the database is restored.
    `shared` says that a group's members see its rows from their private chats too.
    """
    return Table(
        name,
        metadata,
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        required("scope", BigInteger),
        required("author", BigInteger, index=True),
        *items,
        info={"on_buttons": on_buttons, "shared": shared},
        sqlite_autoincrement=True,  # An id on an old button must never come to name a new row.
    )
