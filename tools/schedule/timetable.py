"""What users put on the schedule: reminders, tasks, price watches and the briefing.

A repeat's `data` holds its `rule`, its wall-clock `start` and its `zone`. While its next ring is moved by itself,
`replaces` is the instant that the rule gave for that ring. A ring that has become a row of its own names its `series`.
A row that is over holds what it `was`.
"""

import re
import time
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Select, func, select

from memory.store.database import Reader, Record
from memory.store.scope import Viewer, visible
from memory.store.tables.subjects.schedule import schedule
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.phrases import Reading
from tools.kit.repeats import check_rule, next_occurrence, show_rule
from tools.kit.results import ToolResult
from tools.kit.times import iso, show, zone_of

ICONS = {"reminder": "⏰", "task": "🤖", "watch": "📈", "briefing": "🌅"}
RANG = "rang"  # A reminder that has rung, kept for a while so that it can be snoozed or moved.
MOST = {"reminder": 1000, "task": 25, "watch": 25, "briefing": 25}  # for each user
LONGEST_TEXT = 1000
YEARS = range(1900, 2200)


def refuse_in_scheduled_run(ctx: Context) -> None:
    """Or else a task could keep itself going, and multiply."""
    if ctx.scheduled:
        raise ToolError("A scheduled task cannot schedule anything. Give its result now.")


def timing(ctx: Context, when: Reading, repeat: str = "") -> tuple[float, dict[str, Any]]:
    """When a row is first due, and the data that repeats it."""
    now, rule = ctx.now.timestamp(), when.rule if repeat.strip().lower() in ("", "none") else repeat
    if when.start.year not in YEARS:
        raise ToolError(N_("The year {year} is too far from now."), year=when.start.year)
    if not rule:
        if when.start.timestamp() <= now:
            raise ToolError(N_("{time} is in the past."), time=show(when.start.timestamp(), ctx.user.zone))
        return when.start.timestamp(), {}
    start = when.start.astimezone(zone := zone_of(ctx))
    if (due := next_occurrence(rule := check_rule(rule, start), start, now)) is None:
        raise ToolError(N_("That repeat would never happen."))
    data: dict[str, Any] = {"rule": rule, "start": f"{start:%Y-%m-%dT%H:%M:%S}", "zone": zone.key}
    if start.fold:
        data["fold"] = start.fold
    return due, data


def start_of(data: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(data["start"]).replace(tzinfo=ZoneInfo(data["zone"]), fold=data.get("fold", 0))


def addressee(row: Record) -> dict[str, Any]:
    """The part of a group's reminder that says whom it calls: `who` as it is shown, and a `mention`'s id and name."""
    return {name: value for name, value in (row.data or {}).items() if name in ("who", "mention")}


def ring_of(series: Record) -> dict[str, Any]:
    """The columns of one ring of a series, as a row of its own."""
    own = {name: getattr(series, name) for name in ("author", "topic", "text", "rewordings")}
    return own | {"data": addressee(series) | {"series": series.id}}


def without(data: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name not in names}


def checked_text(text: str) -> str:
    if not 0 < len(text.strip()) <= LONGEST_TEXT:
        raise ToolError(N_("That needs a text of 1 to {count} characters."), count=LONGEST_TEXT)
    return text.strip()


async def add(
    change: Change, kind: str, text: str, due: float | None, data: dict[str, Any]
) -> ToolResult[dict[str, Any]]:
    ctx = change.ctx
    refuse_in_scheduled_run(ctx)
    theirs = select(func.count()).where(schedule.c.author == ctx.user.id, schedule.c.kind == kind)
    if await change.tx.value(theirs) >= MOST[kind]:
        raise ToolError(N_("You have reached the limit of {count}. Cancel some in /reminders."), count=MOST[kind])
    row = await change.insert(schedule, topic=ctx.chat.topic, kind=kind, text=checked_text(text), due=due, data=data)
    return change.done(for_model(ctx, row), line(ctx, row))


def listed(ctx: Context) -> Select[*tuple[Any, ...]]:
    ours = select(schedule).where(ctx.sees(schedule), schedule.c.kind.in_(ICONS))
    return ours.order_by(schedule.c.due.nulls_last(), schedule.c.id)


async def find(ctx: Context, reader: Reader, row_id: int) -> Record:
    ours = select(schedule).where(ctx.sees(schedule), schedule.c.kind.in_([*ICONS, RANG]))
    if 0 < row_id < 2**63 and (row := await reader.row(ours.where(schedule.c.id == row_id).with_for_update())):
        return row
    raise ToolError(N_("That is no longer scheduled."), hint="Call list_reminders for the ids.")


def line(ctx: Context, row: Record, longest: int = LONGEST_TEXT) -> str:
    data, zone = row.data or {}, ctx.user.zone
    text = row.text if len(row.text) <= longest else f"{row.text[:longest]}…"
    words = [ICONS.get(row.kind, "⏰"), f"{data['who']}:" if "who" in data else "", text]
    when = f", {show(row.due, zone)}" if row.due and row.kind != RANG else ""
    return " ".join(filter(None, words)) + when + (f" 🔁 {show_rule(data['rule'], zone)}" if "rule" in data else "")


def for_model(ctx: Context, row: Record) -> dict[str, Any]:
    data = row.data or {}
    shown = {"id": row.id, "task": row.text, "due": row.due and iso(row.due, ctx.user.zone), "repeat": data.get("rule")}
    return (
        shown | ({} if row.kind == "reminder" else {"kind": row.kind}) | ({"who": data["who"]} if "who" in data else {})
    )


async def follow_zone(change: Change, zone: ZoneInfo) -> list[str]:
    """Take a user's private repeats along to their new zone, and say so. A group's stay, since others rely on them."""
    ctx = change.ctx
    theirs = select(schedule).where(schedule.c.author == ctx.user.id, schedule.c.kind.in_(ICONS))
    if zone == ctx.user.zone or not await change.tx.row(theirs.limit(1)):
        return []
    for row in await change.tx.rows(theirs.where(visible(schedule, Viewer(ctx.user.id, ctx.user.id)))):
        rule = (row.data or {}).get("rule")
        if rule and (not re.match("FREQ=(MINUTELY|HOURLY)", rule) or "BY" in rule):
            await change.update(schedule, row, **_in_zone(row, zone))
    return [
        _(
            "Your repeating reminders keep their time of day, now in this zone. One-off reminders, and those in "
            "groups, ring at the same moment as before. /reminders shows them."
        )
    ]


def _in_zone(row: Record, zone: ZoneInfo) -> dict[str, Any]:
    """The ring that was next stays next, so that a journey neither doubles nor drops one."""

    def shifted(instant: float) -> float:
        return datetime.fromtimestamp(instant, ZoneInfo(row.data["zone"])).replace(tzinfo=zone).timestamp()

    def until(match: re.Match[str]) -> str:
        return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(shifted(datetime.fromisoformat(match[0]).timestamp())))

    data = row.data | {"zone": zone.key, "rule": re.sub(r"(?<=UNTIL=)\w+", until, row.data["rule"])}
    if "replaces" in data:
        return {"data": data | {"replaces": shifted(data["replaces"])}}
    return {"data": data, "due": shifted(row.due)}
