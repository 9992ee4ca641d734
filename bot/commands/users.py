"""/invite and /users: letting people in and out."""

from dataclasses import dataclass

from sqlalchemy import select

from bot.access import INVITATION_DAYS, REMOVED
from bot.request import Request
from memory.store.database import Reader
from memory.store.tables import users
from tools.kit.buttons import ButtonData, button
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.paging import page_of

PAGE = 20


@dataclass(frozen=True)
class UsersPage(ButtonData):
    action = "users"
    start: int


@dataclass(frozen=True)
class RemoveUser(ButtonData):
    action = "remove"
    user: int


@command("invite", N_("Make a link that lets one person in"), owner_only=True)
async def invite(request: Request) -> Reply:
    runtime = request.runtime
    if not runtime.channel.link(""):
        return _("Invitations are made in Telegram. Send /invite there.")
    async with runtime.db.transaction() as tx:
        code = await runtime.access.invite(tx)
    advice = _("Send this link to one person. It works once, within {days} days.", days=INVITATION_DAYS)
    return f"{advice}\n\n{runtime.channel.link(code)}"


@command("users", N_("See who has access, and remove someone"), owner_only=True)
async def list_users(request: Request) -> Reply:
    return await _page_of_users(request, 0)


@button(UsersPage)
async def turn_page(request: Request, data: UsersPage) -> Reply:
    if not request.is_owner_in_private:
        return None
    return await _page_of_users(request, data.start)


@button(RemoveUser, spent=True)
async def remove_user(request: Request, data: RemoveUser) -> Reply:
    runtime = request.runtime
    if not request.is_owner_in_private or data.user == runtime.access.owner:
        return None
    async with runtime.db.transaction() as tx:
        await runtime.access.set_role(tx, data.user, REMOVED)
    await runtime.dispatcher.stop(lambda entry: entry.incoming.user == data.user)
    names = await _stored_names(runtime.db)
    return _(
        "{name} is removed, and nothing will ring for them. Their data is kept, and a new invitation brings them back.",
        name=names.get(data.user) or data.user,
    )


async def _page_of_users(request: Request, start: int) -> Outgoing:
    access = request.runtime.access
    names = dict.fromkeys(request.runtime.settings.allowed_user_ids, "")
    names |= await _stored_names(request.ctx.db)
    others = sorted((name, user) for user, name in names.items() if access.allows(user) and user != access.owner)
    if not others:
        return Outgoing(_("Only you have access. /invite lets someone else in."))
    page = page_of(others, start, PAGE, UsersPage)
    lines = [_("Besides you, these people have access:")]
    buttons = []
    for name, user in page.items.values():
        lines.append(f"• {name} ({user})" if name else f"• {user}")
        buttons.append([RemoveUser(user).button(_("Remove {name}", name=name or user))])
    return Outgoing("\n".join(lines), buttons + page.arrows)


async def _stored_names(db: Reader) -> dict[int, str]:
    return {row.id: row.name for row in await db.rows(select(users.c.id, users.c.name))}
