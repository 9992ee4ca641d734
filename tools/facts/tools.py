"""What a user asks to have remembered or recalled."""

from datetime import UTC
from typing import Any

from memory.facts import LONGEST_FACT, described, facts_kept_here, gist
from memory.index import profile
from memory.recall import Hit
from memory.store.tables import memories
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.times import iso
from tools.kit.tool import tool

MARK = "🧠"
MOST_SHOWN = 10


@tool(example=N_("Remember that I am allergic to peanuts."))
async def remember(ctx: Context, fact: str, replaces: str = "") -> ToolResult[dict[str, Any]]:
    """Keep a lasting fact about the user.

    Args:
        fact: One sentence that stands alone.
        replaces: The #id or the words of a fact that this outdates.
    """
    if not 0 < len(fact := fact.strip()) <= LONGEST_FACT:
        raise ToolError(N_("A fact can have up to {count} characters."), count=LONGEST_FACT)
    async with changing(ctx) as change:
        change.guarded = True
        known = await change.tx.rows(facts_kept_here(ctx.viewer))
        own = [row for row in known if row.author == ctx.user.id]  # In a group, each member's "I" is someone else.
        old = next((row for row in known if str(row.id) == replaces.strip("# ")), None)
        if replaces and not old and not replaces.startswith("#"):
            old = described(own, replaces)
        if not (row := next((row for row in own if gist(row.text) == gist(fact)), None)):
            origin = {"speaker": ctx.user.name, "at": ctx.now.timestamp(), "source": ctx.source}
            row = await change.insert(memories, kind="fact", text=fact, profile=profile(fact), **origin)
        output, receipt = {"id": row.id}, f"{MARK} {row.text}"
        if old and old.id != row.id:
            await change.update(memories, old, ended=ctx.now.timestamp())
            receipt += "\n" + _("In place of: {fact}", fact=old.text)
        if replaces:
            output["replaced"] = old.text if old else "Nothing: no fact of this chat matches."
        return change.done(output, receipt)


@tool(example=N_("What did I tell you about the boiler?"), status=N_("Searching my memory"))
async def recall(ctx: Context, query: str) -> list[dict[str, Any]]:
    """Search facts and past conversations for what <memories> lacks.

    Args:
        query: Likely words. May name a day or month.
    """
    return [
        {"id": hit.id, "kind": hit.kind, "at": iso(hit.at, ctx.user.zone), "by": hit.speaker, "text": hit.text}
        | ({"true_until": iso(hit.ended, ctx.user.zone)} if hit.ended else {})
        for hit in await search(ctx, query)
    ]


async def search(ctx: Context, words: str, limit: int = MOST_SHOWN, *, by_meaning: bool = True) -> list[Hit]:
    now = ctx.now.astimezone(ctx.user.zone or UTC)
    return await ctx.services.memory.search(ctx.viewer, words, now, limit, by_meaning=by_meaning)


def excerpt(text: str, limit: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[:limit] + "…"
