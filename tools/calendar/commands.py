"""/calendar, its buttons, uploads of calendar files, and the kinds of calendar that /connect offers."""

import re
from dataclasses import dataclass
from functools import partial

from tools.kit.accounts import AccountKind
from tools.kit.buttons import ButtonData, button
from tools.kit.commands import Reply, Request, command, shortcut, upload
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing
from tools.kit.spaces import find_space, in_space, tag
from tools.kit.times import show, zone_of
from tools.kit.undo import UndoElsewhere

from . import caldav_account, connections, google_account, store, subscriptions
from .agenda import USAGE, AgendaPage, show_agenda
from .arguments import require_covered_year
from .backends.caldav_discovery import PROVIDERS
from .connections import Disconnect, MoveCalendar, TakeNewEvents
from .files import RecodeImport, export_calendar, import_calendar, recode_import
from .rows import CALDAV, GOOGLE
from .server_writing import undo_on_server
from .syncing import name_of, sync

GOOGLE_KIND = AccountKind(
    GOOGLE,
    N_("Google Calendar"),
    google_account.steps,
    google_account.connect,
    partial(connections.shown_accounts, kind=GOOGLE),
    takes_password=False,
    confirm=google_account.confirm,
)
CALDAV_KIND = AccountKind(
    CALDAV,
    N_("iCloud, Fastmail or other calendar"),
    caldav_account.steps,
    caldav_account.connect,
    partial(connections.shown_accounts, kind=CALDAV),
    short_names=tuple(PROVIDERS),
)
UNDO = UndoElsewhere(store.EVENTS_TABLE, undo_on_server)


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
            return await show_agenda(request, today)
        case ["export", *group]:
            exported = Outgoing(file=await export_calendar(in_space(ctx, " ".join(group))))
            await ctx.services.outbox.send_unstored(ctx.chat, exported)
            return None
        case ["subscribe", _url, *group] if not group or find_space(ctx, " ".join(group)):
            address = request.text.split()[1]  # With its capitals.
            await subscriptions.subscribe(in_space(ctx, " ".join(group)), address)
            return None
        case ["refresh"]:
            return await _refresh(ctx)
        case ["subscriptions" | "unsubscribe", *_rest]:
            return await _show_subscriptions(ctx)
    return _(USAGE)


@button(AgendaPage)
async def turn_page(request: Request, data: AgendaPage) -> Reply:
    require_covered_year(data.first_day)
    page = await show_agenda(request, data.first_day)
    page.edit = request.message_id
    return page


@button(Unsubscribe, spent=True)
async def unsubscribe(request: Request, data: Unsubscribe) -> Reply:
    await subscriptions.unsubscribe(request.ctx, data.feed_id)
    return None


@button(Disconnect, spent=True)
async def disconnect(request: Request, data: Disconnect) -> Reply:
    await connections.disconnect(request.ctx, data.feed_id)
    return None


@button(TakeNewEvents, spent=True)
async def take_new_events(request: Request, data: TakeNewEvents) -> Reply:
    await connections.take_new_events(request.ctx, data.feed_id)
    return None


@button(MoveCalendar, spent=True)
async def move_calendar(request: Request, data: MoveCalendar) -> Reply:
    await connections.move(request.ctx, data.feed_id, data.space)
    return None


@shortcut("calendar code")
async def take_bare_code(request: Request) -> bool:
    """Take six digits as the code that the bot is waiting for, with no /connect before them."""
    if not re.fullmatch(r"\d{6}", request.text) or not await google_account.waiting_code(request.ctx):
        return False
    await google_account.confirm(request.ctx, request.text)
    return True


@upload(".ics", ".ical", "text/calendar")
async def import_upload(ctx: Context, file: File) -> str:
    return await import_calendar(ctx, file.content)


@button(RecodeImport, spent=True)
async def read_import_anew(request: Request, tap: RecodeImport) -> None:
    await recode_import(request.ctx, tap)


async def _refresh(ctx: Context) -> Reply:
    """Fetch the chat's connected calendars and subscriptions now, and say how each stands."""
    states = await connections.sync_and_describe(ctx, await connections.connected(ctx))
    followed = await subscriptions.subscriptions(ctx)
    if states and not followed:
        return "\n\n".join(states)
    problems = []
    for feed in followed:
        try:
            await sync(ctx.services, feed)
        except ToolError as error:
            problems.append(f"⚠️ {name_of(feed)}: {error.for_user()}")
    listing = await _show_subscriptions(ctx)
    listing.text = "\n\n".join([*states, "\n".join([listing.text, *problems])])
    return listing


async def _show_subscriptions(ctx: Context) -> Outgoing:
    followed = await subscriptions.subscriptions(ctx)
    if not followed:
        return Outgoing(_("You follow no calendars.") + "\n\n" + _(USAGE))
    lines = []
    buttons = []
    for feed in followed:
        name = name_of(feed)
        line = _("{name}, as of {time}", name=name, time=show(feed.fetched, ctx.user.zone))
        lines.append(line + tag(ctx.title_of(feed.scope)))
        buttons.append([Unsubscribe(feed.id).button(_("Unsubscribe") + f" {name}")])
    return Outgoing("\n".join(lines), buttons)
