"""Facts and episodes."""

from sqlalchemy import BigInteger, Boolean, Column, Index, LargeBinary, Text

from .base import VOLATILE, Instant, Json, Words, required, scoped_table

memories = scoped_table(
    "memories",
    required("kind", Text),  # fact, said (by a person) or answer (by the bot)
    required("text", Words),  # never changed, and neither are the speaker and the date
    required("speaker", Words, ""),
    required("at", Instant),
    Column("ended", Instant),  # when a newer fact replaced this one
    Column("source", BigInteger),  # the inbox id of the turn
    Column("label", Json),  # the id that an imported row came with
    Column("digest", Text),  # by which an import knows the rows that it has added before
    required("unstudied", Boolean, False, index=True, info=VOLATILE),  # facts are still to be drawn from it
    Column("embedder", Text, index=True, info=VOLATILE),
    Column("profile", LargeBinary, info=VOLATILE),  # see memory.index; where it is missing, it is worked out
    Column("vector", LargeBinary, info=VOLATILE),  # int8
    Index(None, "scope", "kind"),
)
