"""What the schedule's own kinds do when they fall due."""

from tools.kit.groups import share_a_group
from tools.kit.jobs import LATE_SECONDS, Origin, lateness
from tools.kit.language import N_, _
from tools.kit.messages import Bounce, Outgoing
from tools.kit.times import iso

from . import api, store
from .buttons import ring_buttons
from .kinds import RANG, Firing

NO_GROUP = N_("⚠️ I did not remind {name}, since you no longer share a group: {item}")
NOT_DELIVERED = N_("⚠️ I could not remind {name}, whose chat takes no messages from me: {item}")


async def ring_reminder(firing: Firing) -> None:
    runtime = firing.runtime
    entry = firing.entry
    sender = await runtime.load_addressee(firing.tx, entry.author)
    if entry.recipient and not share_a_group(runtime.membership, entry.author, entry.recipient):
        await _return_to_sender(firing)
        return
    user = sender
    bounce = None
    if entry.recipient:
        bounce = Bounce(sender.id, _(NOT_DELIVERED, name=entry.data.addressee.who, item=entry.text))
        user = await runtime.load_addressee(firing.tx, entry.recipient)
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
    addressee = entry.data.addressee
    text = " ".join([*addressee.usernames, f"⏰ {entry.text}"])
    if entry.recipient:
        text = f"⏰ {entry.text}\n" + _("From {name}", name=sender.name)
    message = Outgoing(text, [ring_buttons(ring_id, user.zone)], bounce=bounce)
    if addressee.mentions:
        message.mention, *message.also_mentioned = addressee.mentions
    grace = 0 if firing.is_late else LATE_SECONDS
    message.late = lateness(entry.due_time, user, grace)
    from_whom = f" from {sender.name}" if entry.recipient else ""
    event = f"A reminder{from_whom} rang at {iso(firing.now, user.zone)} ({ids}): {entry.text}"
    await runtime.announce(firing.tx, entry.origin, message, event, series, outside=entry.outside)


async def _return_to_sender(firing: Firing) -> None:
    """End a reminder for someone with whom its author no longer shares a group, and say so."""
    entry = firing.entry
    await store.delete_expired(firing.tx, entry)
    text = _(NO_GROUP, name=entry.data.addressee.who, item=entry.text)
    await firing.runtime.announce(
        firing.tx, Origin(entry.scope, entry.topic, entry.author), Outgoing(text), text, outside=entry.outside
    )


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
    await runtime.queue_task(firing.tx, entry.origin, entry.text, note, series, outside=entry.outside)


async def delete_expired(firing: Firing) -> None:
    """Delete an entry that is over and has been kept long enough."""
    await store.delete_expired(firing.tx, firing.entry)
