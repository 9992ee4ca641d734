"""Getting started, finding out what there is, and steering the conversation."""

from sqlalchemy import Executable, select

from bot.delivery.inbox import Entry
from bot.request import Request
from memory.store.tables import chats
from tools.kit.changes import changing
from tools.kit.commands import Command, Reply, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.registry import Registry

LONGEST_PERSONA = 2000
MENU_FIRST = ("help", "new", "stop", "remind", "reminders", "calendar", "list", "briefing", "remember", "memories")


def menu(registry: Registry, *, private: bool, owner: bool) -> list[Command]:
    usable = [c for c in registry.of(Command).values() if (private or not c.private) and (owner or not c.owner_only)]
    return sorted(usable, key=lambda c: (MENU_FIRST.index(c.name) if c.name in MENU_FIRST else 99, c.name))


@command("start", N_("What I am, and who can read what you write"))
async def start(request: Request) -> Reply:
    settings = request.runtime.settings
    lines = [
        _(
            "Hello! I am Scrubjay, your assistant. Write to me as you would to a person: I remember what you tell "
            "me, set reminders, keep your calendar and look things up. /help lists the commands."
        ),
        _("What you write here can be read by whoever hosts this bot, and by the provider of its model.")
        + (" " + _("That is Google, which may use it to improve its products.") if settings.gemini_api_key else ""),
    ]
    if request.ctx.user.is_owner and request.ctx.viewer.private:
        lines.append(_("You are my owner. /invite lets someone else in."))
    return "\n\n".join(lines)


@command("help", N_("List the commands"))
async def help_(request: Request) -> Reply:
    commands = menu(request.ctx.services.registry, private=request.ctx.viewer.private, owner=request.ctx.user.is_owner)
    lines = (f"/{c.name} – {_(c.summary)}" for c in commands)
    return "\n".join([_("Most things you can simply ask for. These commands work too:"), "", *lines])


@command("new", N_("Start a fresh conversation"))
async def new(request: Request) -> Reply:
    await request.ctx.db.execute(_chat_with(request.ctx, since=request.entry.queued))
    return _("A fresh conversation. I still have my memories.")


@command("stop", N_("Stop the answer that I am working on"))
async def stop(request: Request) -> Reply:
    draft = int(request.text) if request.text.isdecimal() and not request.incoming.message else None

    def meant(entry: Entry) -> bool:
        here = request.runtime.chat_for(*entry.incoming.chat) == request.ctx.chat
        return here and entry.id < request.entry.id and draft in (None, entry.id)

    stopped = await request.runtime.dispatcher.stop(meant)
    return None if stopped or draft else _("I am not working on anything.")


@command("persona", N_("Set my role, rules and answer format here"))
async def persona(request: Request) -> Reply:
    ctx, text = request.ctx, request.text
    if text.lower() in ("", "show"):
        usage = _("To set one: /persona A patient maths tutor. Give hints, not answers.\nTo remove it: /persona reset")
        return (f"🎭 {request.persona}" if request.persona else _("I have no persona in this chat.")) + f"\n\n{usage}"
    if len(text) > LONGEST_PERSONA:
        raise ToolError(N_("A persona can have up to {count} characters."), count=LONGEST_PERSONA)
    text = "" if text.lower() in ("reset", "off", "clear", "none") else text
    async with changing(ctx) as change:
        await change.tx.execute(_chat_with(ctx))
        before = (await change.tx.execute(select(chats).where(ctx.sees(chats), chats.c.topic == ctx.chat.topic))).one()
        # Its author is whoever wrote the words, so that they go when that user's data is erased.
        row = await change.update(chats, before, persona=text, author=ctx.user.id)
        change.done(None, f"🎭 {row.persona or _('I have no persona in this chat.')}")
    return None


def _chat_with(ctx: Context, **values: float) -> Executable:
    return ctx.db.put(chats, {"scope": ctx.chat.id, "topic": ctx.chat.topic}, values, author=ctx.user.id)
