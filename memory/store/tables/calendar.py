"""The calendar."""

from sqlalchemy import Index

from .base import Instant, Words, required, scoped_table

events = scoped_table(
    "events",
    required("title", Words),
    required("starts", Instant),
    required("ends", Instant),
    Index(None, "scope", "starts"),
)
