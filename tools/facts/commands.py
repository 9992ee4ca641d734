"""The commands that show, add to and take from what is remembered."""

from dataclasses import dataclass

from memory.facts import count_visible_facts, visible_facts
from memory.hits import Hit
from memory.shown import latest_shown
from tools.kit.buttons import ButtonData, button
from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.paging import page_of
from tools.kit.spaces import split_off_space

from .display import memory_line
from .searching import search
from .tools import forget, remember

PAGE = 15
LATEST_SHOWN = 5
SHORT_EXCERPT = 120


@dataclass(frozen=True)
class MemoriesPage(ButtonData):
    action = "memories"

    start: int


@command("remember", N_("Keep a fact"), usage=N_("Tell me what to keep: /remember I am allergic to peanuts"))
async def remember_command(request: Request) -> Reply:
    ctx, fact = split_off_space(request.ctx, request.text)
    await remember(ctx, fact)
    return None


@command("forget", N_("Remove something from my memory"), usage=N_("Tell me what to forget: /forget locker code"))
async def forget_command(request: Request) -> Reply:
    ctx, words = split_off_space(request.ctx, request.text)
    await forget(ctx, words)
    return None


@command("memories", N_("See or search what I remember"))
async def show_memories(request: Request) -> Reply:
    if not request.text:
        return await _overview(request.ctx)
    hits = await search(request.ctx, request.text)
    if not hits:
        return _("I remember nothing like that.")
    return "\n".join(memory_line(request.ctx, hit, around=request.text) for hit in hits)


@button(MemoriesPage)
async def turn_page(request: Request, data: MemoriesPage) -> Reply:
    return await _page_of_facts(request.ctx, data.start, edit=request.message_id)


async def _overview(ctx: Context) -> Outgoing:
    """The first page of facts, and under it the things that were shown last."""
    message = await _page_of_facts(ctx, 0)
    shown = await latest_shown(ctx.db, ctx.viewer, LATEST_SHOWN)
    if shown:
        heading = _("The latest things that I was shown. /memories with a word finds older ones.")
        lines = [memory_line(ctx, hit, SHORT_EXCERPT) for hit in shown]
        message.text = "\n".join([message.text, "", heading, *lines])
    return message


async def _page_of_facts(ctx: Context, start: int, edit: int | None = None) -> Outgoing:
    count = await count_visible_facts(ctx.db, ctx.viewer)
    if not count:
        return Outgoing(_("I have no facts yet. /remember adds one."), edit=edit)
    page = page_of(range(count), start, PAGE, MemoriesPage)
    first_number = min(page.items)
    last_number = max(page.items)
    facts = await visible_facts(ctx.db, ctx.viewer, first_number - 1, PAGE)
    lines = [
        memory_line(ctx, Hit(fact.id, "fact", fact.text, fact.speaker, fact.at, scope=fact.scope)) for fact in facts
    ]
    if page.arrows:
        lines += ["", f"{first_number}–{last_number} / {count}"]
    return Outgoing("\n".join(lines), page.arrows, edit=edit)
