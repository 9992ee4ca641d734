"""Letting people in and out, and seeing what they spend."""

from datetime import date, timedelta

from sqlalchemy import func, select

from bot.access import INVITATION_DAYS
from bot.models.base import FAILED
from bot.request import Request
from memory.ledger import TURN, quota_day
from memory.store.tables import usage, users
from tools.kit.buttons import button
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.paging import page_of

PAGE = 20


@command("invite", N_("Make a link that lets one person in"), owner_only=True)
async def invite(request: Request) -> Reply:
    runtime = request.runtime
    if not runtime.channel.link(""):
        return _("Invitations are made in Telegram. Send /invite there.")
    async with runtime.db.transaction() as tx:
        link = runtime.channel.link(await runtime.access.invite(tx))
    return _("Send this link to one person. It works once, within {days} days.", days=INVITATION_DAYS) + f"\n\n{link}"


@command("users", N_("See who has access, and remove someone"), owner_only=True)
async def list_users(request: Request) -> Reply:
    return await _page_of_users(request, 0)


@button("users")
async def turn_page(request: Request) -> Reply:
    return await _page_of_users(request, int(request.text)) if _is_owner_in_private(request) else None


@button("remove", spent=True)
async def remove(request: Request) -> Reply:
    runtime, user = request.runtime, int(request.text)
    if not _is_owner_in_private(request) or user == runtime.access.owner:
        return None
    async with runtime.db.transaction() as tx:
        await runtime.access.set_role(tx, user, "removed")
    await runtime.dispatcher.stop(lambda entry: entry.incoming.user == user)
    name = await runtime.db.value(select(users.c.name).where(users.c.id == user))
    return _(
        "{name} is removed, and nothing will ring for them. Their data is kept, and a new invitation brings them back.",
        name=name or user,
    )


def _is_owner_in_private(request: Request) -> bool:
    return request.ctx.user.is_owner and request.ctx.viewer.private


async def _page_of_users(request: Request, start: int) -> Outgoing:
    access = request.runtime.access
    names = dict.fromkeys(request.runtime.settings.allowed_user_ids, "")
    names |= {row.id: row.name for row in await request.ctx.db.rows(select(users.c.id, users.c.name))}
    others = sorted((name, user) for user, name in names.items() if access.allows(user) and user != access.owner)
    if not others:
        return Outgoing(_("Only you have access. /invite lets someone else in."))
    numbered, arrows = page_of(others, start, PAGE, "users:")
    page = numbered.values()
    lines = [
        _("Besides you, these people have access:"),
        *(f"• {name} ({user})" if name else f"• {user}" for name, user in page),
    ]
    buttons = [[Button(_("Remove {name}", name=name or user), f"remove:{user}")] for name, user in page]
    return Outgoing("\n".join(lines), buttons + arrows)


@command("usage", N_("Model requests and tokens used"), private=True)
async def show_usage(request: Request) -> Reply:
    runtime, user, today = request.runtime, request.ctx.user, quota_day()
    await runtime.ledger.flush()
    tokens = func.sum(usage.c.tokens_in + usage.c.tokens_out)
    spent = select(func.sum(usage.c.requests).label("requests"), tokens.label("tokens")).where(
        usage.c.purpose.not_in([TURN, FAILED])
    )
    spent = spent.order_by(tokens.desc()).limit(30) if user.is_owner else spent.where(usage.c.author == user.id)
    by_model = spent.add_columns(usage.c.model.label("label")).group_by(usage.c.model)
    by_user = spent.add_columns(func.max(users.c.name).label("label"), usage.c.author).group_by(usage.c.author)
    sections = {
        _("Today"): by_model.where(usage.c.day == today),
        _("Last 30 days"): by_model.where(usage.c.day > (date.fromisoformat(today) - timedelta(30)).isoformat()),
    }
    if user.is_owner:
        named = by_user.select_from(usage.outerjoin(users, users.c.id == usage.c.author))
        sections[_("Today, by person")] = named.where(usage.c.day == today)
    paragraphs = []
    for title, query in sections.items():
        lines = [
            f"• {row.label or row.author or _('shared')}: " + _("requests {requests}, tokens {tokens}", **row._asdict())
            for row in await runtime.db.rows(query)
        ]
        paragraphs.append("\n".join([title, *(lines or [_("Nothing yet.")])]))
    if not user.is_owner:
        used, limit = runtime.ledger.turns_today(user.id), runtime.settings.daily_message_limit
        paragraphs.append(_("Messages to the assistant today: {used} of {limit}", used=used, limit=limit))
    return "\n\n".join(paragraphs)
