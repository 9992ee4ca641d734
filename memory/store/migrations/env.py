"""Run by Alembic, on the connection that `migrate` hands it or on a scratch database when writing a revision."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import create_engine

from memory.store.columns import Words
from memory.store.tables import metadata


def plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """Write `Words` as plain text in a new revision, so that it imports nothing of ours."""
    if kind == "type" and isinstance(item, Words):
        return "sa.Text()"
    return False


connection = context.config.attributes.get("connection")
if not connection:
    connection = create_engine("sqlite:///scratch.db").connect()
context.configure(
    connection, target_metadata=metadata, render_as_batch=True, render_item=plain_type, transactional_ddl=True
)
with context.begin_transaction():
    context.run_migrations()
