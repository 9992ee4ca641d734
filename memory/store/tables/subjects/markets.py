"""What users own or follow."""

from sqlalchemy import Column, Double, UniqueConstraint

from memory.store.columns import Words, required, scoped_table

holdings = scoped_table(
    "holdings",
    required("symbol", Words),
    Column("shares", Double),  # none if it is only followed
    UniqueConstraint("scope", "symbol"),
)
