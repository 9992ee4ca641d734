"""The card that shows what Forget would remove."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from memory.forgetting import (
    Matches,
    Saying,
    StoredMemory,
    Target,
    find_matches,
    newest_memory_id,
    read_memories,
    restating_facts,
)
from memory.hits import PASSAGE
from tools.kit.approvals import WAITING, card_buttons, store_call
from tools.kit.buttons import ButtonData
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.results import Outcome, ToolResult
from tools.kit.spaces import tag

from .display import excerpt, excerpt_around
from .searching import MOST_SHOWN, search, viewer_of

MOST_SIMILAR = 5


@dataclass(frozen=True)
class ForgetCard:
    """What a card listed, and when. It is stored as the arguments of the call that waits for a tap."""

    words: str
    ids: list[int]
    turn_ids: list[int] = field(default_factory=list)
    similar_ids: list[int] = field(default_factory=list)
    asked: float = math.inf
    source: float = math.inf  # The inbox id of the message that asked.
    newest: float = math.inf  # The highest id of any memory.
    spaces: list[int] = field(default_factory=list)  # Where the listed memories are,
    similar_spaces: list[int] = field(default_factory=list)  # and the similar ones.


@dataclass(frozen=True)
class ConfirmForget(ButtonData):
    """The button that carries a card out. Forgetting stops running turns, so it cannot be a tool's work."""

    action = "forget"

    card: int
    choice: Literal["", "similar"] = ""  # Whether the similar memories go too.


async def show_forget_card(ctx: Context, words: str) -> ToolResult[str]:
    """Find what the words name and what repeats it, and ask the user to confirm."""
    asked = time.time()
    newest = await newest_memory_id(ctx.db)
    found = await _matches_or_best_hit(ctx, words)
    if not found:
        raise ToolError(N_("I remember nothing like that."))
    turn_ids = [saying.id for saying in found.turns]
    target = await Target.of(ctx.db, viewer_of(ctx), words, _ids(found.memories), turn_ids)
    restating = await restating_facts(ctx.db, viewer_of(ctx), words, target)
    listed = found.memories + restating
    if restating:
        target = await Target.of(ctx.db, viewer_of(ctx), words, _ids(listed), turn_ids)
    repeats = await target.repeats(ctx.db, viewer_of(ctx))
    similar = await _similar_memories(ctx, words, target, listed + repeats)
    spaces = _spaces(listed + repeats)
    card = ForgetCard(words, _ids(listed), turn_ids, _ids(similar), asked, ctx.source, newest, spaces, _spaces(similar))
    text = await asyncio.to_thread(_card_text, ctx.household.titles, words, [*listed, *found.turns, *repeats], similar)
    async with changing(ctx, acts=False) as change:
        call = await store_call(change, "forget", asdict(card))
        buttons = [card_buttons(call, _("Forget"), ConfirmForget(call.id))]
        if similar:
            buttons.append([ConfirmForget(call.id, "similar").button(_("Forget the similar ones too"))])
        await change.send(Outgoing(text, buttons))
        return change.done(WAITING, outcome=Outcome.WAITING)


async def _matches_or_best_hit(ctx: Context, words: str) -> Matches:
    matches = await find_matches(ctx.db, viewer_of(ctx), words)
    if matches:
        return matches
    hits = await search(ctx, words, 1)
    return Matches(await read_memories(ctx.db, viewer_of(ctx), [hit.id for hit in hits]))


async def _similar_memories(
    ctx: Context, words: str, target: Target, going: Sequence[StoredMemory]
) -> list[StoredMemory]:
    """Find what may be a paraphrase, by its meaning or by half of its words. Only the user can tell if it is."""
    statements = [memory.text for memory in going if memory.kind != "answer"]
    texts = [words, *statements[:2]]
    close_ids = await ctx.services.memory.close_to(viewer_of(ctx), texts)
    hits = await search(ctx, " ".join(texts), 30, by_meaning=False)
    half_said_ids = [hit.id for hit in hits if target.secret.is_half_said_in(hit.text)]
    going_ids = set(_ids(going))
    going_sources = {memory.source for memory in going if memory.source}
    similar = []
    for memory in await read_memories(ctx.db, viewer_of(ctx), close_ids + half_said_ids):
        if memory.id in going_ids or memory.kind == "answer":
            continue
        if memory.kind == "fact" or memory.source not in going_sources:
            similar.append(memory)
    return similar[:MOST_SIMILAR]


def _card_text(
    titles: Mapping[int, str], words: str, going: Sequence[StoredMemory | Saying], similar: Sequence[StoredMemory]
) -> str:
    def tag_of(row: StoredMemory | Saying) -> str:
        return tag(titles.get(row.scope, "")) if isinstance(row, StoredMemory) else ""

    # A group's go first, so that none is forgotten unseen.
    ordered = sorted(going, key=lambda row: not tag_of(row))
    excerpts = list(dict.fromkeys(excerpt_around(words, each.text) + tag_of(each) for each in ordered))
    lines = [_("Forget this, and every message that repeats it? There is no Undo."), ""]
    lines += [f"• {text}" for text in excerpts[:MOST_SHOWN]]
    if len(excerpts) > MOST_SHOWN:
        lines.append(_("More like these: {count}", count=len(excerpts) - MOST_SHOWN))
    if any(row.kind == PASSAGE for row in going):
        lines += ["", _("A file keeps its own text. To remove that too, ask me to delete the file.")]
    if similar:
        lines += ["", _("These are similar, and stay unless you choose them too:")]
        lines += [f"• {excerpt(memory.text, 150)}{tag_of(memory)}" for memory in similar]
    return "\n".join(lines)


def _ids(memories: Sequence[StoredMemory]) -> list[int]:
    return [memory.id for memory in memories]


def _spaces(memories: Sequence[StoredMemory]) -> list[int]:
    return sorted({memory.scope for memory in memories})
