"""The table of what happens at a time."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Text

from memory.store.columns import ADDED_LATER, VOLATILE, Instant, Json, Words, required, scoped_table

schedule = scoped_table(
    "schedule",
    required("topic", BigInteger),
    # The private chat in which it rings, if that is not where it lives.
    Column("recipient", BigInteger, index=True, info=ADDED_LATER),
    required("kind", Text),  # the name of a registered Kind
    required("text", Words),
    Column("outside", Boolean, info=ADDED_LATER),  # its text counts as outside text
    Column("due", Instant),
    Column("data", Json),  # an EntryData: its repeat, its addressee, and whatever else its kind needs
    required("paused", Boolean, False, info=VOLATILE),  # while its author has no access
    Column("rang_at", Instant, info=VOLATILE),  # by the host's clock, which may have been wrong
    Column("rewordings", Json, info=VOLATILE),  # what other members wrote into it
    Index(None, "paused", "due"),
    Index(None, "scope", "due"),
    on_buttons=True,
    shared=True,
)
