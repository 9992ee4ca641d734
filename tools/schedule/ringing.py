"""What the schedule's own kinds do when they fall due."""

from tools.kit.jobs import LATE_SECONDS, lateness
from tools.kit.messages import Outgoing
from tools.kit.times import iso

from . import api, store
from .buttons import ring_buttons
from .kinds import RANG, Firing


async def ring_reminder(firing: Firing) -> None:
    runtime = firing.runtime
    entry = firing.entry
    user = await runtime.load_addressee(firing.tx, entry.author)
    series = await api.advance(firing, kind_when_over=RANG)
    if series:
        if await runtime.has_unsent(firing.tx, series):
            return
        # The ring is an entry of its own, so that nothing done to it touches the series.
        ring_id = await store.insert_rung(firing.tx, entry, firing.now + api.KEPT_SECONDS)
        ids = f"id {ring_id} for this ring, id {entry.id} for its series"
    else:
        ring_id = entry.id
        ids = f"id {entry.id}"
    message = Outgoing(f"⏰ {entry.text}", [ring_buttons(ring_id, user.zone)])
    addressee = entry.data.addressee
    if addressee.mention:
        message.mention = addressee.mention
    elif addressee.who:
        message.text = f"{addressee.who} {message.text}"
    grace = 0 if firing.is_late else LATE_SECONDS
    message.late = lateness(entry.due_time, user, grace)
    event = f"A reminder rang at {iso(firing.now, user.zone)} ({ids}): {entry.text}"
    await runtime.announce(firing.tx, entry.origin, message, event, series)


async def run_task(firing: Firing) -> None:
    runtime = firing.runtime
    entry = firing.entry
    series = await api.advance(firing)
    if series and runtime.is_banned_from(entry.scope):
        return  # It would use up quota for ever, where nobody can read or cancel it.
    if series and await runtime.has_unsent(firing.tx, series):
        return
    note = ""
    if firing.is_late:
        user = await runtime.load_addressee(firing.tx, entry.author)
        note = f"This runs late. Say that it was due at {iso(entry.due_time, user.zone)}."
    await runtime.queue_task(firing.tx, entry.origin, entry.text, note, series)


async def delete_expired(firing: Firing) -> None:
    """Delete an entry that is over and has been kept long enough."""
    await store.delete_expired(firing.tx, firing.entry)
