"""Finding and ringing the alerts before events."""

import asyncio
from typing import NamedTuple

from tools.kit.context import User
from tools.kit.jobs import Origin, Runtime, lateness
from tools.kit.messages import Outgoing

from . import store
from .dates import DAY_SECONDS
from .occurrences import Occurrence, expand


class Alert(NamedTuple):
    due: float
    occurrence: Occurrence
    origin: Origin
    user: User


async def alerts_between(runtime: Runtime, since: float, until: float) -> list[Alert]:
    """Everybody's alerts between two instants, in order. None is from before its event was last written."""
    alerts = []
    users: dict[int, User] = {}
    for alerting in await store.events_alerting_between(runtime.db, since, until):
        author = alerting.origin.author
        if author not in users:
            users[author] = await runtime.load_addressee(runtime.db, author)
        user = users[author]
        after = max(since, alerting.written)
        earliest_start = after - DAY_SECONDS
        latest_start = until + max(alerting.notice, 0) + 1
        for occurrence in await asyncio.to_thread(expand, [alerting.event], earliest_start, latest_start, user.zone):
            for seconds in occurrence.entry.alerts:
                due = occurrence.alert_due(seconds)
                if after < due <= until:
                    alerts.append(Alert(due, occurrence, alerting.origin, user))
    return sorted(alerts, key=lambda alert: alert.due)


async def ring(runtime: Runtime, alerts: list[Alert], now: float) -> None:
    """Send these alerts, and note that all up to `now` are dealt with. A series missed many times rings once."""
    latest_by_event = {alert.occurrence.event.id: alert for alert in alerts}
    async with runtime.db.transaction() as tx:
        for event_id, alert in latest_by_event.items():
            if not runtime.serves(alert.user.id):
                continue
            await runtime.load_addressee(tx, alert.user.id)  # For their language.
            occurrence = alert.occurrence
            message = Outgoing(
                f"🔔 {occurrence.label}, {occurrence.show_times()}", late=lateness(alert.due, alert.user)
            )
            await runtime.announce(tx, alert.origin, message, _note_for_model(runtime, occurrence), f"event:{event_id}")
        await store.set_alerted_until(tx, now)


def _note_for_model(runtime: Runtime, occurrence: Occurrence) -> str:
    details = occurrence.for_model()
    told = {"id": details["id"], "start": details["start"]}
    if not occurrence.event.outside and all(map(runtime.membership.trusts, occurrence.event.writers)):
        told["title"] = details["title"]  # A stranger's words stay out of the history.
    return f"The alert for this calendar event rang: {told}"
