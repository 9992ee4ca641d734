"""/calendar, its buttons, and uploads of calendar files."""

from dataclasses import dataclass

from tools.kit.buttons import ButtonData, button
from tools.kit.commands import Reply, Request, command, upload
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing
from tools.kit.spaces import find_space, in_space, tag
from tools.kit.times import show, zone_of

from . import feeds, store
from .agenda import USAGE, AgendaPage, show_agenda
from .arguments import require_covered_year
from .files import export_calendar, import_calendar


@dataclass(frozen=True)
class Unsubscribe(ButtonData):
    action = "unsubscribe"
    feed_id: int


@command("calendar", N_("See the coming days"))
async def calendar(request: Request) -> Reply:
    """Show the coming days, export, or manage subscriptions.

    No argument goes to the agent, since a mistyped one may hold a secret address.
    """
    ctx = request.ctx
    match request.text.lower().split():
        case []:
            today = ctx.now.astimezone(zone_of(ctx)).date()
            return await show_agenda(ctx, today)
        case ["export", *group]:
            return Outgoing(file=await export_calendar(in_space(ctx, " ".join(group))))
        case ["subscribe", _url, *group] if not group or find_space(ctx, " ".join(group)):
            address = request.text.split()[1]  # With its capitals.
            await feeds.subscribe(in_space(ctx, " ".join(group)), address)
            return None
        case ["refresh"]:
            problems = await _refresh_subscriptions(ctx)
            return await _show_subscriptions(ctx, problems)
        case ["subscriptions" | "unsubscribe", *_rest]:
            return await _show_subscriptions(ctx, problems=[])
    return _(USAGE)


@button(AgendaPage)
async def turn_page(request: Request, data: AgendaPage) -> Reply:
    require_covered_year(data.first_day)
    page = await show_agenda(request.ctx, data.first_day)
    page.edit = request.message_id
    return page


@button(Unsubscribe, spent=True)
async def unsubscribe(request: Request, data: Unsubscribe) -> Reply:
    await feeds.unsubscribe(request.ctx, data.feed_id)
    return None


@upload(".ics", ".ical", "text/calendar")
async def import_upload(ctx: Context, file: File) -> str:
    return await import_calendar(ctx, file.content)


async def _refresh_subscriptions(ctx: Context) -> list[str]:
    """Fetch the chat's subscriptions now, and return a line for each that failed."""
    problems = []
    for feed in await store.subscriptions(ctx):
        try:
            await feeds.refresh(ctx.services, feed)
        except ToolError as error:
            problems.append(f"⚠️ {feeds.name_of(feed)}: {error.for_user()}")
    return problems


async def _show_subscriptions(ctx: Context, problems: list[str]) -> Reply:
    followed = await store.subscriptions(ctx)
    if not followed:
        return _("You follow no calendars.") + "\n\n" + _(USAGE)
    lines = []
    buttons = []
    for feed in followed:
        name = feeds.name_of(feed)
        line = _("{name}, as of {time}", name=name, time=show(feed.fetched, ctx.user.zone))
        lines.append(line + tag(ctx.title_of(feed.scope)))
        buttons.append([Unsubscribe(feed.id).button(_("Unsubscribe") + f" {name}")])
    return Outgoing("\n".join([*lines, *problems]), buttons)
