"""Alerts before events, and keeping subscriptions fresh."""

import asyncio
import logging
import time

from sqlalchemy import delete, select

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from memory.store.tables.subjects.calendar import events, feeds
from tools.kit.context import User
from tools.kit.errors import ToolError
from tools.kit.jobs import Origin, Runtime, job, lateness
from tools.kit.messages import Outgoing
from tools.kit.waiting import wait_for
from tools.schedule.scheduler import LONGEST_SLEEP

from .feeds import CALDAV, REFRESH_SECONDS, caldav_feed, refresh
from .occurrences import DAY, OUTLINES, Occurrence, expand
from .settings import CalendarSettings

log = logging.getLogger(__name__)
LOOK_AHEAD_SECONDS, MISSED_SECONDS = 3600, 7 * 86400
MARK = "alerted"  # Every alert up to this time has been dealt with.
Alert = tuple[float, Occurrence, User]


@job("Calendar alerts")
async def give_alerts(runtime: Runtime) -> None:
    """Alerts are worked out from the events as they are, so they follow every move, deletion and Undo."""
    changed = asyncio.Event()
    runtime.db.listen(events, lambda _before, _after: changed.set())
    now = max(float(await runtime.db.mark(MARK) or 0), time.time() - MISSED_SECONDS)
    while True:
        changed.clear()
        since = time.time() if now > time.time() + CLOCK_SLACK_SECONDS else now
        now = max(since, time.time())
        alerts = await _alerts(runtime, since, now + LOOK_AHEAD_SECONDS)
        if due := [alert for alert in alerts if alert[0] <= now]:
            await _ring(runtime, due, now)
        wake = min((alert[0] for alert in alerts if alert[0] > now), default=now + LOOK_AHEAD_SECONDS)
        while (wait := wake - time.time()) > 0 and not await wait_for(changed, min(wait, LONGEST_SLEEP)):
            if now > time.time() + CLOCK_SLACK_SECONDS:
                break


async def _alerts(runtime: Runtime, since: float, until: float) -> list[Alert]:
    near = (events.c.notice >= -DAY.total_seconds()) & (events.c.ends > since)
    query = OUTLINES.add_columns(*events.c["scope", "topic", "author", "notice", "written"])
    alerts, people = [], dict[int, User]()
    for row in await runtime.db.rows(query.where(near, events.c.starts - events.c.notice < until)):
        if row.author not in people:
            people[row.author] = await runtime.load_addressee(runtime.db, row.author)
        user, after = people[row.author], max(since, row.written)
        window = after - DAY.total_seconds(), until + max(row.notice, 0) + 1
        for each in await asyncio.to_thread(expand, [row], *window, user.zone):
            times = (each.start - lead for lead in each.entry["alerts"])
            alerts += [(due, each, user) for due in times if after < due <= until]
    return sorted(alerts, key=lambda alert: alert[0])


async def _ring(runtime: Runtime, alerts: list[Alert], now: float) -> None:
    latest = {alert[1].row.id: alert for alert in alerts}  # A series that was missed many times rings once.
    async with runtime.db.transaction() as tx:
        for due, each, user in (last for last in latest.values() if runtime.serves(last[2].id)):
            await runtime.load_addressee(tx, user.id)
            alert = Outgoing(f"🔔 {each.label}, {each.when()}", late=lateness(due, user))
            told = {name: each.for_model()[name] for name in ("id", "start", "id" if each.row.outside else "title")}
            await runtime.announce(
                tx,
                Origin(each.row.scope, each.row.topic, each.row.author),
                alert,
                f"The alert for this calendar event rang: {told}",
                f"event:{each.row.id}",
            )
        await tx.set_mark(MARK, now)


@job("Calendar subscriptions")
async def refresh_feeds(runtime: Runtime) -> None:
    db = runtime.db
    while True:
        current = (
            await caldav_feed(db, runtime.owner)
            if runtime.services.settings.section(CalendarSettings).caldav_url
            else None
        )
        async with db.transaction() as tx:
            await tx.execute(delete(feeds).where(feeds.c.url == CALDAV, feeds.c.id != (current.id if current else 0)))
            await tx.execute(delete(events).where(events.c.feed > 0, events.c.feed.not_in(select(feeds.c.id))))
        # One that failed is tried again at the next round.
        for feed in await db.rows(select(feeds).where(feeds.c.fetched < time.time() - REFRESH_SECONDS)):
            try:
                if runtime.serves(feed.author):
                    await refresh(runtime.services, feed)
            except ToolError:
                log.warning("Calendar %d could not be refreshed, and keeps its last copy", feed.id)
        await asyncio.sleep(REFRESH_SECONDS / 3)
