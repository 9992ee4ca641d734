"""The calendar, and the calendars elsewhere that it follows."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Text, UniqueConstraint

from memory.store.columns import VOLATILE, Instant, Json, Words, required, scoped_table

# One row an iCalendar UID: a single event, or a series with its exceptions.
events = scoped_table(
    "events",
    required("topic", BigInteger, 0),  # where its alerts ring
    required("uid", Words),
    required("ical", Words),  # its VEVENTs, from which the next five columns are derived
    required("outline", Json),  # what listing needs
    required("starts", Instant),  # no occurrence starts earlier,
    required("ends", Instant),  # or ends later
    Column("month", Integer),  # set if it comes once a year, in this month
    Column("notice", Instant, index=True),  # seconds from its earliest alert to its start
    required("written", Instant),
    required("outside", Boolean, False),  # a stranger may have written it
    Column("feed", BigInteger, index=True),
    Column("href", Text),  # its place on the CalDAV server,
    Column("etag", Text),  # and its version there
    Column("rewordings", Json, info=VOLATILE),  # what other members wrote into it
    Index(None, "scope", "ends", "starts", "month"),
    shared=True,
)

feeds = scoped_table(
    "feeds",
    required("url", Words, info={"secret": True}),  # empty for the owner's CalDAV calendar
    required("name", Words, "", info=VOLATILE),
    Column("version", Text, info=VOLATILE),  # the CalDAV server's tag for the whole calendar
    required("tried", Instant, 0, info=VOLATILE),
    required("fetched", Instant, 0, info=VOLATILE),
    UniqueConstraint("scope", "url"),
    on_buttons=True,
    shared=True,
)
