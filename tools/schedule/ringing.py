"""What reminders do when they fall due: ringing, asking again, and closing."""

from collections.abc import Collection
from dataclasses import replace
from zoneinfo import ZoneInfo

from tools.kit import panels
from tools.kit.context import Context
from tools.kit.groups import share_a_group
from tools.kit.jobs import LATE_SECONDS, Origin, lateness
from tools.kit.language import N_, _
from tools.kit.messages import Bounce, Chat, Outgoing, Panel
from tools.kit.times import iso, show
from tools.kit.users import load_user

from . import api, queue_store, store
from .buttons import ring_buttons
from .entry import MOST_NAGS, OPEN, RANG, Entry, Ring
from .kinds import Firing

OPEN_SECONDS = 86400
UNTIL_DONE_SECONDS = 366 * 86400
RING = "ring"  # What a ring's message is kept track of as.
NO_GROUP = N_("⚠️ I did not remind {name}, since you no longer share a group: {item}")
NOT_DELIVERED = N_("⚠️ I could not remind {name}, whose chat takes no messages from me: {item}")


async def ring_reminder(firing: Firing) -> None:
    entry = firing.entry
    if not _reaches_recipient(firing):
        await _return_to_sender(firing)
        return
    series = await api.move_on(firing)
    if series and await firing.runtime.has_unsent(firing.tx, series):
        return
    superseded = []
    if entry.data.repeat:
        superseded = await store.open_rings_of(firing.tx, entry)
    for earlier in superseded:
        await store.save_state(firing.tx, closed(earlier, firing.now))
    if series:  # The ring is an entry of its own, so that nothing done to it touches the series.
        ring = await queue_store.insert_rung(firing.tx, _opened(api.ring_of(entry), firing))
    else:
        ring = _opened(api.retired(entry, RANG, firing.now), firing)
        await store.save_state(firing.tx, ring)
    await _send(firing, ring, series, [*superseded, ring])


async def ask_again(firing: Firing) -> None:
    """Ring an open reminder once more if it nags, and else close it."""
    entry = firing.entry
    ring = entry.data.ring
    if not ring or not entry.data.nag_minutes or ring.nags >= MOST_NAGS or not _reaches_recipient(firing):
        await store.save_state(firing.tx, closed(entry, firing.now))
        return
    is_unseen = await panels.is_unsent(firing.tx, RING, entry.scope, str(entry.id))
    if not is_unseen:  # An outage does not use its rings up.
        entry = replace(entry, data=replace(entry.data, ring=replace(ring, nags=ring.nags + 1)))
    entry = replace(entry, due=next_attention(entry, firing.now), rang_at=firing.now)
    await store.save_state(firing.tx, entry)
    if not is_unseen:
        await _send(firing, entry, "", [entry])


async def delete_expired(firing: Firing) -> None:
    """Delete an entry that is over and has been kept long enough."""
    await store.delete_expired(firing.tx, firing.entry)


async def redraw_rings(ctx: Context, entry_ids: Collection[int]) -> list[tuple[Chat, Outgoing]]:
    """The edits that give a ring's message its words and buttons back, after the Undo of Done or Snooze."""
    edits = []
    for entry_id in entry_ids:
        ring = await store.find(ctx, ctx.db, entry_id)
        if not ring or not ring.has_rung:
            continue
        sender = await load_user(ctx.db, ring.author, None, private=False)
        message = _ring_message(ring, sender.name, ctx.user.zone, ctx.now.timestamp())
        for shown in await panels.messages_of(ctx.db, RING, ring.scope, [str(ring.id)]):
            edits.append((shown.chat, replace(message, edit=shown.message, only_edit=True)))
    return edits


def closed(entry: Entry, now: float) -> Entry:
    """A ring that is no longer listed, and can still be snoozed or marked as done for a while."""
    return replace(entry, kind=RANG, due=now + api.KEPT_SECONDS)


def next_attention(entry: Entry, now: float) -> float:
    """When an open ring asks again, or else closes."""
    nag_minutes = entry.data.nag_minutes
    if not nag_minutes:
        return now + OPEN_SECONDS
    if entry.data.ring and entry.data.ring.nags >= MOST_NAGS:
        return now + UNTIL_DONE_SECONDS
    return now + 60 * nag_minutes


def _opened(entry: Entry, firing: Firing) -> Entry:
    """The entry as a ring that waits for an answer. A timer needs none."""
    rung = replace(entry, kind=OPEN, data=replace(entry.data, ring=Ring(firing.entry.due_time)), rang_at=firing.now)
    if entry.data.is_timer:
        return closed(rung, firing.now)
    return replace(rung, due=next_attention(rung, firing.now))


async def _send(firing: Firing, ring: Entry, series: str, replaced: list[Entry]) -> None:
    """Queue a ring's message. If it nags, that takes the place of the last message of each of `replaced`."""
    runtime = firing.runtime
    sender = await runtime.load_addressee(firing.tx, ring.author)
    user = sender
    from_whom = ""
    bounce = None
    if ring.recipient:
        from_whom = f" from {sender.name}"
        bounce = Bounce(sender.id, _(NOT_DELIVERED, name=ring.data.addressee.who, item=ring.text))
        user = await runtime.load_addressee(firing.tx, ring.recipient)
    message = _ring_message(ring, sender.name, user.zone, firing.now)
    message.panel = Panel(RING, ring.scope, str(ring.id))
    message.bounce = bounce
    if ring.data.nag_minutes:
        names = [str(each.id) for each in replaced]
        message.deletes = [shown.message for shown in await panels.messages_of(firing.tx, RING, ring.scope, names)]
    if ring.data.ring and ring.data.ring.nags:
        message.text += "\n" + _nag_line(ring.data.ring, user.zone)
        await runtime.services.outbox.put(
            firing.tx, runtime.chat_for(*ring.origin[:2]), ring.author, message, bulk=True
        )
        return
    grace = 0 if firing.is_late else LATE_SECONDS
    message.late = lateness(firing.entry.due_time, user, grace)
    ids = f"id {ring.id} for this ring, id {firing.entry.id} for its series" if series else f"id {ring.id}"
    event = f"A reminder{from_whom} rang at {iso(firing.now, user.zone)} ({ids}): {ring.text}"
    await runtime.announce(firing.tx, ring.origin, message, event, series, outside=ring.outside)


def _ring_message(ring: Entry, sender_name: str, zone: ZoneInfo | None, now: float) -> Outgoing:
    addressee = ring.data.addressee
    message = Outgoing(" ".join([*addressee.usernames, f"⏰ {ring.text}"]), ring_buttons(ring.id, zone, now))
    if ring.recipient:
        message.text = f"⏰ {ring.text}\n" + _("From {name}", name=sender_name)
    if addressee.mentions:
        message.mention, *message.also_mentioned = addressee.mentions
    return message


def _nag_line(ring: Ring, zone: ZoneInfo | None) -> str:
    if ring.nags >= MOST_NAGS:
        return "🔔 " + _("Open since {time}. This is the last time that I ask.", time=show(ring.at, zone))
    return "🔔 " + _("Open since {time}. I will ask again until it is done.", time=show(ring.at, zone))


def _reaches_recipient(firing: Firing) -> bool:
    entry = firing.entry
    return not entry.recipient or share_a_group(firing.runtime.membership, entry.author, entry.recipient)


async def _return_to_sender(firing: Firing) -> None:
    """End a reminder for someone with whom its author no longer shares a group, and say so."""
    entry = firing.entry
    await firing.runtime.load_addressee(firing.tx, entry.author)  # For their language.
    await store.delete_expired(firing.tx, entry)
    text = _(NO_GROUP, name=entry.data.addressee.who, item=entry.text)
    senders_chat = Origin(entry.scope, entry.topic, entry.author)
    await firing.runtime.announce(firing.tx, senders_chat, Outgoing(text), text, outside=entry.outside)
