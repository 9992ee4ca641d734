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
    Column("href", Text),  # its place in that feed,
    Column("etag", Text),  # and its version there
    Column("google_items", Json, info=VOLATILE),  # as Google has it
    Column("rewordings", Json, info=VOLATILE),  # what other members wrote into it
    Index(None, "scope", "ends", "starts", "month"),
    shared=True,
)

feeds = scoped_table(
    "feeds",
    required("url", Words, info={"secret": True}),  # or a Google calendar's id; empty for CALDAV_URL
    required("name", Words, "", info=VOLATILE),
    Column("version", Text, info=VOLATILE),  # the server's tag for the whole calendar
    required("tried", Instant, 0, info=VOLATILE),
    required("fetched", Instant, 0, info=VOLATILE),
    Column("kind", Text, info=VOLATILE),  # google or caldav; a subscription has none
    Column("username", Words, info=VOLATILE),
    Column("password", Text, info=VOLATILE | {"secret": True}),  # sealed
    Column("may_be_private", Boolean, info=VOLATILE),  # the owner named an address on a private network
    Column("read_only", Boolean, info=VOLATILE),
    Column("zone", Words, info=VOLATILE),
    Column("chosen", Instant, info=VOLATILE),  # when it was last picked to take new events
    Column("problem", Text, info=VOLATILE),  # why its server refuses, as the catalogues have that sentence
    Column("problem_told", Boolean, info=VOLATILE),
    Column("unreadable", Json, info=VOLATILE),  # the titles of the events that are left out, by href
    UniqueConstraint("scope", "url"),
    on_buttons=True,
    shared=True,
)

# By sending one back, a user shows that they can read a Google calendar.
calendar_codes = scoped_table(
    "calendar_codes",
    required("calendar", Words),
    required("code", Text, info={"secret": True}),
    Column("event", Text),  # the id of the event that shows it, until that is removed
    required("at", Instant),
    required("tries_left", Integer),
)

# Changes that are on their way to a server, so that a kill does not make one happen twice.
calendar_writes = scoped_table(
    "calendar_writes",
    required("key", Text),  # of the call
    required("event", Json),  # the row that the change was worked out from
    required("at", Instant),
)
