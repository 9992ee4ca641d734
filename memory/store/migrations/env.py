"""Run by Alembic, on the connection that `migrate` hands it or on a scratch database when writing a revision."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import create_engine

from memory.store.columns import Words
from memory.store.tables import metadata


def plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    return "sa.Text()" if kind == "type" and isinstance(item, Words) else False


connection = context.config.attributes.get("connection") or create_engine("sqlite:///scratch.db").connect()
context.configure(
    connection, target_metadata=metadata, render_as_batch=True, render_item=plain_type, transactional_ddl=True
)
with context.begin_transaction():
    context.run_migrations()
