"""Asking who is in which group ahead of need, so that a message seldom waits for that."""

import asyncio
from contextlib import suppress

from bot.membership.answers import Pair
from bot.membership.households import Households
from bot.messages import Moved, Refused, TryLater
from bot.runtime import AppRuntime
from tools.kit.jobs import job

ROUND_SECONDS = 5
RENEWAL_AGE_SECONDS = 48  # So that the next answer is there before this one is a minute old.
MOST_RENEWED = 50  # That is about one request a second, however many users there are.


@job("Groups")
async def follow_groups(runtime: AppRuntime) -> None:
    households = runtime.membership
    met: set[int] = set()
    while True:
        await households.roster.load()
        strange = [group for group, stored in households.roster.groups.items() if stored.has_bot and group not in met]
        for group in strange[:1]:
            await fetch_missing_title(runtime, group)
            await households.members_of(group)
            met.add(group)
        await households.answers.ask(_due_for_renewal(households))
        await asyncio.sleep(1 if strange[1:] else ROUND_SECONDS)


async def fetch_missing_title(runtime: AppRuntime, group: int) -> None:
    """Learn the title of a group in which nobody has written since an upgrade."""
    roster = runtime.membership.roster
    if roster.groups[group].title:
        return
    with suppress(TryLater, Refused, Moved):
        title = await runtime.channel.group_title(group)
        async with runtime.db.transaction(group) as tx:
            await roster.save_group(tx, group, title=title)


def _due_for_renewal(households: Households) -> list[Pair]:
    """The seats of the users who wrote last, where the answer is getting old."""
    pairs: list[Pair] = []
    for user in reversed(list(households.active)):
        pairs += filter(households.was_in, households.pairs_of(user))
        if len(pairs) >= MOST_RENEWED:
            break
    due = []
    for pair in pairs[:MOST_RENEWED]:
        answer = households.answers.get(pair)
        if not answer or answer.age > RENEWAL_AGE_SECONDS:
            due.append(pair)
    return due
