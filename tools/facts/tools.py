"""The tools that remember, recall and forget."""

import re
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from memory.facts import (
    LONGEST_FACT,
    Fact,
    Origin,
    facts_kept_in,
    find_by_description,
    has_fact_length,
    plan_fact,
    written_by,
)
from memory.forgetting import read_memories
from memory.hits import SHOWN_KINDS
from memory.store.scope import Viewer
from tools.kit.abilities import Ability
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space
from tools.kit.times import iso
from tools.kit.tool import tool

from . import store
from .display import SIGNS
from .forgetting import show_forget_card
from .searching import search

ABILITY = Ability("remember", "🧠", N_("Memory"), N_("Remember that I eat no meat"), place=40)


class Remembered(TypedDict):
    id: int
    replaced: NotRequired[str]


class Recalled(TypedDict):
    id: int
    kind: str
    at: str
    by: str
    text: str
    true_until: NotRequired[str]
    space: NotRequired[str]
    quoted_from: NotRequired[str]


@tool(example=N_("Remember that I am allergic to peanuts."), words=("fact", "space"))
async def remember(ctx: Context, fact: str, replaces: str = "", space: str = "") -> ToolResult[Remembered]:
    """Keep a lasting fact about the user, their family, home or group.

    Args:
        fact: One sentence that stands alone.
        replaces: The #id or the words of a fact that this outdates.
    """
    text = fact.strip()
    if not has_fact_length(text):
        raise ToolError(N_("A fact can have up to {count} characters."), count=LONGEST_FACT)
    ctx = in_space(ctx, space)
    await _require_space_for_groups_fact(ctx, replaces)
    async with changing(ctx) as change:
        change.stakes.steers = True
        known = await facts_kept_in(change.tx, Viewer(ctx.user.id, ctx.space))
        outdated = _find_outdated(known, ctx.user.id, replaces)
        outdated_ids = set()
        if outdated:
            outdated_ids.add(outdated.id)
        origin = Origin(ctx.space, ctx.user.id, ctx.user.name, ctx.now.timestamp(), ctx.source)
        plan = plan_fact(known, text, origin, outdated_ids, learned=False)
        kept = await store.apply_plan(change, plan, origin.at)
        receipt = f"{SIGNS['fact']} {kept.text}"
        for ended in plan.ended:
            receipt += "\n" + _("In place of: {fact}", fact=ended.text)
        output = Remembered(id=kept.id)
        if replaces:
            output["replaced"] = outdated.text if outdated else "Nothing: no fact of this chat matches."
        return change.done(output, receipt)


@tool(example=N_("What did I tell you about the boiler?"), status=N_("Searching my memory"))
async def recall(ctx: Context, query: str, space: str = "") -> ToolResult[list[Recalled]]:
    """Search facts, past conversations, forwards, photos and documents for what <memories> lacks.

    Args:
        query: Likely words. May name a day or month.
    """
    zone = ctx.user.zone
    found = []
    hits = await search(in_space(ctx, space), query)
    for hit in hits:
        recalled = Recalled(id=hit.id, kind=hit.kind, at=iso(hit.at, zone), by=hit.speaker, text=hit.text)
        if hit.kind in SHOWN_KINDS:
            recalled["quoted_from"] = hit.quoted_from
        if hit.ended:
            recalled["true_until"] = iso(hit.ended, zone)
        if ctx.title_of(hit.scope):
            recalled["space"] = ctx.title_of(hit.scope)
        found.append(recalled)
    return ctx.showing(found, hits)


@tool(example=N_("Forget my locker code."))
async def forget(ctx: Context, words: str, space: str = "") -> ToolResult[str]:
    """Remove something from memory for good. The user sees the matches and confirms.

    Args:
        words: A few words that it contains.
    """
    return await show_forget_card(in_space(ctx, space), words)


async def _require_space_for_groups_fact(ctx: Context, replaces: str) -> None:
    """Refuse to guess whether a correction of a group's fact is meant for that group or for the user alone."""
    number = replaces.strip("# ")
    if ctx.named_space or not ctx.household.groups or not re.fullmatch(r"[0-9]{1,18}", number):
        return
    for memory in await read_memories(ctx.db, ctx.viewer, [int(number)]):
        title = ctx.title_of(memory.scope)
        if title:
            raise ToolError(f'That fact is in the group {title}. Give that as space to correct it there, or "private".')


def _find_outdated(known: Sequence[Fact], user: int, replaces: str) -> Fact | None:
    """Find the fact that `replaces` names: any of the chat's by its id, or one of the user's own by its words."""
    for fact in known:
        if str(fact.id) == replaces.strip("# "):
            return fact
    if not replaces or replaces.startswith("#"):
        return None
    return find_by_description(written_by(known, user), replaces)
