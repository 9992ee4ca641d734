"""Taking a user's repeats along to their new time zone."""

import re
import time
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.kit.changes import Change
from tools.kit.language import _

from . import store
from .entry import Entry, Repeat


async def follow_zone(change: Change, zone: ZoneInfo) -> list[str]:
    """Move the user's private repeats to their new zone, and return the lines that say so.

    A group's repeats stay, since others rely on them.
    """
    ctx = change.ctx
    if zone == ctx.user.zone or not await store.has_own(ctx, change.tx):
        return []
    for entry in await store.lock_own_private(ctx, change.tx):
        repeat = entry.data.repeat
        if repeat and _has_time_of_day(repeat.rule):
            await store.save(change, _in_zone(entry, repeat, zone))
    return [
        _(
            "Your repeating reminders keep their time of day, now in this zone. One-off reminders, and those in "
            "groups, ring at the same moment as before. /reminders shows them."
        )
    ]


def _has_time_of_day(rule: str) -> bool:
    return "BY" in rule or not rule.startswith(("FREQ=MINUTELY", "FREQ=HOURLY"))


def _in_zone(entry: Entry, repeat: Repeat, zone: ZoneInfo) -> Entry:
    """The entry with the same wall-clock times in another zone.

    The ring that was next stays next, so that a journey neither doubles nor drops one.
    """

    def shifted(instant: float) -> float:
        return datetime.fromtimestamp(instant, ZoneInfo(repeat.zone)).replace(tzinfo=zone).timestamp()

    def shifted_until(match: re.Match[str]) -> str:
        until = shifted(datetime.fromisoformat(match[0]).timestamp())
        return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(until))

    rule = re.sub(r"(?<=UNTIL=)\w+", shifted_until, repeat.rule)
    new_repeat = replace(repeat, zone=zone.key, rule=rule)
    due = entry.due_time
    if repeat.replaces is None:
        due = shifted(due)
    else:
        new_repeat = replace(new_repeat, replaces=shifted(repeat.replaces))
    return replace(entry, due=due, data=replace(entry.data, repeat=new_repeat))
