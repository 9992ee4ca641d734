"""The card that shows what Forget would remove."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from memory.forgetting import TEXTS, Matches, Saying, Target, find, restating_facts
from memory.index import with_ids
from memory.store.database import Record
from memory.store.tables import memories
from tools.kit.approvals import WAITING, card_buttons, store_call
from tools.kit.buttons import ButtonData
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.results import Outcome, ToolResult
from tools.kit.tool import tool

from .tools import MOST_SHOWN, excerpt, search

MOST_OFFERED = 5
WITH_SIMILAR = "similar"  # Ends the action of the button that also takes the similar memories.


@dataclass(frozen=True)
class _ConfirmForget(ButtonData):
    action = "forget"
    card: int


@tool(example=N_("Forget my locker code."))
async def forget(ctx: Context, words: str) -> ToolResult[str]:
    """Remove something from memory for good. The user sees the matches and confirms.

    Args:
        words: A few words that it contains.
    """
    asked = time.time()
    newest = await ctx.db.value(select(func.max(memories.c.id)))
    found = await find(ctx.db, ctx.viewer, words)
    if not (found.memories or found.turns):
        found = Matches(await _rows(ctx, [hit.id for hit in await search(ctx, words, 1)]))
    if not (found.memories or found.turns):
        raise ToolError(N_("I remember nothing like that."))
    turn_ids = [saying.id for saying in found.turns]
    target = await Target.of(ctx.db, ctx.viewer, words, (row.id for row in found.memories), turn_ids)
    listed = [*found.memories, *await restating_facts(ctx.db, ctx.viewer, words, target)]
    target = await Target.of(ctx.db, ctx.viewer, words, (row.id for row in listed), turn_ids)
    repeats = await target.repeats(ctx.db, ctx.viewer)
    similar = await _similar(ctx, words, target, [*listed, *repeats])
    arguments = {
        "words": words,
        "ids": [row.id for row in listed],
        "turn_ids": turn_ids,
        "similar_ids": [row.id for row in similar],
        "asked": asked,
        "source": ctx.source,
        "newest": newest or 0,
    }
    async with changing(ctx, acts=False) as change:
        # Its button is a command's, since forgetting stops running turns and so cannot be a tool's work.
        call = await store_call(change, "forget", arguments)
        buttons = [card_buttons(call, _("Forget"), _ConfirmForget(call.id))]
        if similar:
            buttons.append([Button(_("Forget the similar ones too"), f"forget:{call.id}:{WITH_SIMILAR}")])
        await change.send(Outgoing(_card_text(words, [*listed, *found.turns, *repeats], similar), buttons))
        return change.done(WAITING, outcome=Outcome.WAITING)


async def _similar(ctx: Context, words: str, target: Target, going: Sequence[Record]) -> list[Record]:
    """What may be a paraphrase, by its meaning or by half of its words. Only the user can tell."""
    statements = [row.text for row in going if row.kind != "answer"][:2]
    close = await ctx.services.memory.close_to(ctx.viewer, [words, *statements])
    ranked = await search(ctx, " ".join([words, *statements]), 30, by_meaning=False)
    ids = dict.fromkeys([*close, *(hit.id for hit in ranked if target.secret.is_half_said_in(hit.text))])
    going_ids = {row.id for row in going}
    going_sources = {row.source for row in going if row.source}
    rows = [row for row in await _rows(ctx, list(ids)) if row.id not in going_ids and row.kind != "answer"]
    return [row for row in rows if row.kind == "fact" or row.source not in going_sources][:MOST_OFFERED]


async def _rows(ctx: Context, ids: list[int]) -> list[Record]:
    rows = await ctx.db.rows(TEXTS.where(with_ids(ctx.viewer, ids)))
    return sorted(rows, key=lambda row: ids.index(row.id))


def _card_text(words: str, going: Sequence[Record | Saying], similar: Sequence[Record]) -> str:
    texts = list(dict.fromkeys(_around(words, each.text) for each in going))
    lines = [_("Forget this, and every message that repeats it? There is no Undo."), ""]
    lines += [f"• {text}" for text in texts[:MOST_SHOWN]]
    if len(texts) > MOST_SHOWN:
        lines.append(_("More like these: {count}", count=len(texts) - MOST_SHOWN))
    if similar:
        lines += ["", _("These are similar, and stay unless you choose them too:")]
        lines += [f"• {excerpt(row.text, 150)}" for row in similar]
    return "\n".join(lines)


def _around(words: str, text: str) -> str:
    """An excerpt that shows the words, even if they come late in a long text."""
    places = [text.casefold().find(word) for word in words.casefold().split() if len(word) > 2]
    first = min((place for place in places if place >= 0), default=0)
    return excerpt(text if first < 200 else f"…{text[first - 80 :]}")
