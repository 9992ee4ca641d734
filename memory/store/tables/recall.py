"""Facts and episodes."""

from sqlalchemy import BigInteger, Column, Index, LargeBinary, Text

from .base import VOLATILE, Instant, Words, required, scoped_table

memories = scoped_table(
    "memories",
    required("kind", Text),  # fact, said (by a person) or answer (by the bot)
    required("text", Words),
    required("speaker", Words, ""),
    required("at", Instant),
    Column("ended", Instant),  # when a newer fact replaced this one
    Column("source", BigInteger),  # the inbox id of the turn
    Column("embedder", Text, index=True, info=VOLATILE),
    Column("vector", LargeBinary, info=VOLATILE),
    Index(None, "scope", "kind"),
)
