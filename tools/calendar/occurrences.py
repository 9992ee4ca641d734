"""From rows to occurrences, and from occurrences to words."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import select

from memory.store.tables.subjects.calendar import events, feeds
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.repeats import show_rule
from tools.kit.times import iso, moment, show, show_day, show_time

DAY = timedelta(days=1)
MOST_OCCURRENCES, FIRST_YEAR, LAST_YEAR = 20_000, 1800, 2999
# The events of a subscription that was undone stay until the next refresh sweeps them away.
OUTLINES = select(events.c.id, events.c.uid, events.c.outside, events.c.outline).where(
    events.c.feed.is_(None) | events.c.feed.in_(select(feeds.c.id))
)


@dataclass
class Occurrence:
    row: Any  # With the columns of OUTLINES.
    entry: dict[str, Any]
    zone: ZoneInfo | None

    def __post_init__(self) -> None:
        edges = (datetime.fromisoformat(self.entry[edge]) for edge in ("start", "end"))
        self.start, self.end = (edge.replace(tzinfo=edge.tzinfo or self.zone or UTC).timestamp() for edge in edges)
        self.all_day = "T" not in self.entry["start"]

    def overlaps(self, start: float, end: float) -> bool:
        return self.start < end and (self.end > start or self.start >= start)

    @property
    def label(self) -> str:
        title, place = (" ".join(self.entry[name].split())[:200] for name in ("title", "place"))
        return (title or _("(no title)")) + (f" ({place})" if place else "")

    def when(self) -> str:
        if self.all_day:
            first, after = (date.fromisoformat(self.entry[edge]) for edge in ("start", "end"))
            return " – ".join(show_day(day, self.zone) for day in sorted({first, max(first, after - DAY)}))
        if self.end <= self.start:
            return show(self.start, self.zone)
        if iso(self.start, self.zone)[:10] == iso(self.end, self.zone)[:10]:
            return f"{show(self.start, self.zone)}–{show_time(self.end, self.zone)}"
        return f"{show(self.start, self.zone)} – {show(self.end, self.zone)}"

    def line(self) -> str:
        """For a receipt, which says whether it is about a whole series."""
        words = f"{self.label}, {self.when()}"
        if not self.entry["key"] and (rule := self.row.outline.get("rule")):
            words += ", 🔁 " + show_rule(re.sub(r"UNTIL=\d{8}\b", r"\g<0>T120000Z", rule), self.zone)
        return words

    def for_model(self, longest_notes: int | None = None) -> dict[str, Any]:
        entry = self.entry
        start, end = (entry["start"], entry["end"]) if self.all_day else (iso(t, self.zone) for t in self.span)
        name = f"{self.row.id}@{entry['key']}".rstrip("@")
        details = {"place": entry["place"], "notes": entry["notes"][:longest_notes]}
        details |= {"repeat": self.row.outline.get("rule"), "alert_minutes": [s // 60 for s in entry["alerts"]]}
        found = {name: value for name, value in details.items() if value}
        return {"id": name, "title": entry["title"], "start": start, "end": end} | found

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.end


def day_or_time(ctx: Context, text: str) -> date:
    """A bare date, which needs no zone, or else a time in the user's zone."""
    try:
        read = date.fromisoformat(text.strip())
    except ValueError:
        read = moment(ctx, text).replace(microsecond=0)
    if not FIRST_YEAR <= read.year <= LAST_YEAR:
        raise ToolError(f"The calendar runs from the year {FIRST_YEAR} to {LAST_YEAR}.")
    return read.astimezone(ctx.user.zone or UTC) if isinstance(read, datetime) else read


async def between(ctx: Context, start: float, end: float) -> list[Occurrence]:
    query = OUTLINES.where(ctx.sees(events), events.c.ends > start, events.c.starts < end)
    days = range(-3, min(int((end - start) / DAY.total_seconds()), 366) + 3)
    months = {(datetime.fromtimestamp(start, UTC) + number * DAY).month for number in days}
    rows = await ctx.db.rows(query.where(events.c.month.is_(None) | events.c.month.in_(months)))
    return await asyncio.to_thread(expand, rows, start, end, ctx.user.zone)


def expand(rows: Sequence[Any], start: float, end: float, zone: ZoneInfo | None) -> list[Occurrence]:
    """Call this in a thread. An event that was both imported and subscribed to comes once."""
    found = {}
    for row in rows:
        entries: Iterable[dict[str, Any]] = row.outline["fixed"]
        if "series" in row.outline:
            from .parsers.series import repeated

            window = (datetime.fromtimestamp(edge, zone or UTC) for edge in (start, end))
            entries = chain(entries, repeated(row.outline, *window))
        for entry in entries:
            if (each := Occurrence(row, entry, zone)).overlaps(start, end):
                found[each.start, entry["title"], row.uid, entry["key"]] = each
            if len(found) > MOST_OCCURRENCES:
                raise ToolError(N_("There are too many events in that time."), hint="Ask for a shorter range.")
    return [found[key] for key in sorted(found)]
