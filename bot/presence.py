"""Acting on what the channel tells of groups: who wrote there, joined or left, and whether the bot is in it."""

from memory.store.database import Transaction
from tools.kit.messages import Outgoing
from tools.kit.stored_data import StoredData

from .membership.answers import Pair
from .messages import Sighting
from .runtime import AppRuntime


async def observe(runtime: AppRuntime, sighting: Sighting) -> None:
    """Store what a sighting says. Nothing is stored of a stranger, or of a group in which no user was seen."""
    households = runtime.membership
    await households.roster.load()
    pair = Pair(runtime.db.scope_now(sighting.group), sighting.member.id)
    is_user = _is_stored(runtime, pair, sighting)
    if pair.group in households.roster.groups or (is_user and sighting.what not in ("left", "removed the bot")):
        await _save_group(runtime, pair.group, sighting)
    if sighting.what == "left":
        households.answers.note_left(pair)
        await households.seats.note_left(pair, sighting.at, in_sight=True)
    elif is_user and sighting.what == "joined":
        households.answers.doubt_absence(pair)
        await households.seats.note_joined(pair, sighting.member)
    elif is_user and sighting.what != "removed the bot":
        households.answers.doubt_absence(pair)
        await households.seats.note_seen(pair, sighting.member, sighting.at, addressed=sighting.what == "addressed")


async def end_membership(runtime: AppRuntime, tx: Transaction, pair: Pair) -> None:
    """Have each owner of data cut a user's ties to a group, and tell the group of what it loses by that."""
    await runtime.load_addressee(tx, pair.user)  # For their language, which the group has met.
    lines = []
    for data in runtime.services.registry.of(StoredData).values():
        lines += await data.after_leaving(tx, pair.user, pair.group)
    if lines:
        await runtime.outbox.put(tx, runtime.chat_for(pair.group), pair.user, Outgoing("\n".join(lines), silent=True))


def _is_stored(runtime: AppRuntime, pair: Pair, sighting: Sighting) -> bool:
    """Whether this is one of the bot's users. When anyone is served, that is only whoever has addressed it there."""
    if runtime.access.trusts(pair.user):
        return True
    has_seat = pair.user in runtime.membership.roster.seats.get(pair.group, {})
    return runtime.access.allows(pair.user) and (has_seat or sighting.what == "addressed")


async def _save_group(runtime: AppRuntime, group: int, sighting: Sighting) -> None:
    roster = runtime.membership.roster
    stored = roster.groups.get(group)
    title = sighting.title or (stored.title if stored else "")
    has_bot = sighting.what != "removed the bot"
    if not stored or (stored.title, stored.has_bot) != (title, has_bot):
        async with runtime.db.transaction(group) as tx:
            await roster.save_group(tx, group, title=title, has_bot=has_bot)
