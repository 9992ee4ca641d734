"""Linking a Google calendar. Every user shares with one service account, so a code proves who can read it."""

import hmac
import re
import secrets
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from tools.kit.changes import changing
from tools.kit.context import Context, Services
from tools.kit.errors import ToolError
from tools.kit.language import N_, _

from . import feed_store
from .backends.google import WRITER_ROLES
from .backends.google_api import NOT_SHARED
from .backends.google_key import key_from
from .backends.protocol import Denied
from .connections import connected_receipt, require_room_for, sync_and_describe
from .dates import DAY_SECONDS
from .google_items import CODE_PREFIX, when_of
from .rows import GOOGLE, Code, Feed
from .servers import google_api
from .settings import CalendarSettings
from .store import calendar_digest

CODE_MINUTES = 15
TRIES = 3
MOST_CODES_A_DAY = 10  # for each user, and for each calendar
CALENDAR_ID = re.compile(r"[\w.+#'-]{1,200}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
STEPS = N_(
    "1. On a computer, open calendar.google.com. Under My calendars, point at the calendar, click ⋮ and then "
    "Settings and sharing.\n\n"
    "2. Under Shared with, click Add people and groups. Choose Make changes to events, and enter:\n{address}\n\n"
    "3. Further down, under Integrate calendar, copy the Calendar ID. "
    "For your main calendar it is your email address.\n\n"
    "4. Send it to me in the chat where the calendar should be seen:\n/connect google you@gmail.com\n\n"
    "5. I put an event with a code into the calendar. Send me that code."
)
SHARE_IT = N_(
    "I cannot change events in {calendar} yet. Check that ID, and share the calendar with this address, choosing "
    "Make changes to events:\n{address}\n\nThen send the same again. /connect google has the steps."
)
SEND_THE_CODE = N_(
    "I have put an event into that calendar, starting now. Open Google Calendar, and send me the six digits in its "
    "title within {minutes} minutes, like this:\n/connect CODE"
)
NO_CODE = N_("I am not waiting for a code from you, or it has run out. Send /connect google with the calendar's ID.")
LINKED_ELSEWHERE = N_(
    "That calendar is linked to another chat. Whoever linked it can move or disconnect it in /accounts."
)


def steps(ctx: Context) -> str:
    return _(STEPS, address=key_from(ctx.settings_of(CalendarSettings)).address)


async def connect(ctx: Context, argument: str) -> str:
    """Write a code into a calendar that has been shared with the service account."""
    address = key_from(ctx.settings_of(CalendarSettings)).address
    calendar_id = _read_calendar_id(argument, address)
    linked = await feed_store.linked_google_calendar(ctx.db, calendar_id)
    if linked and linked.scope != ctx.space:
        raise ToolError(LINKED_ELSEWHERE)
    if linked:
        return "\n\n".join([_("That calendar is connected here already."), *await sync_and_describe(ctx, [linked])])
    require_room_for(await feed_store.connected_by(ctx.db, ctx.user.id), 1)
    await _require_few_codes(ctx, calendar_id)
    if not await _may_write(ctx, calendar_id):
        raise ToolError(SHARE_IT, calendar=calendar_id, address=address)
    await _write_code(ctx, calendar_id)
    return _(SEND_THE_CODE, minutes=CODE_MINUTES)


async def waiting_code(ctx: Context) -> Code | None:
    """The code that the user can still send, for a space that this chat sees."""
    spaces = (ctx.chat.id, *ctx.household.groups)
    for code in await feed_store.all_codes(ctx.db):
        if code.author == ctx.user.id and code.scope in spaces and _is_live(code):
            return code
    return None


async def confirm(ctx: Context, typed: str) -> None:
    """Link the calendar whose code the user has sent back."""
    code = await waiting_code(ctx)
    async with ctx.db.transaction() as tx:  # Before the comparison, or guesses sent at once would all be free.
        if not code or not await feed_store.use_tries(tx, code, 1):
            raise ToolError(NO_CODE)
    if not hmac.compare_digest(typed.encode(), code.code.encode()):
        await _refuse(ctx, code)
    feed = await _link(ctx, code)
    states = await sync_and_describe(ctx, [feed])
    async with changing(ctx) as change:
        await feed_store.use_tries(change.tx, code, TRIES)
        change.done(None, connected_receipt(states), outside=True)
    await clear_codes(ctx.services)


async def clear_codes(services: Services) -> None:
    """Take the events of spent codes out of their calendars. A code's row stays for a day, to be counted."""
    for code in await feed_store.all_codes(services.db):
        if code.event and not _is_live(code):
            with suppress(ToolError):  # The job tries again.
                await google_api(services, code.calendar).delete(code.event, etag=None)
                await feed_store.note_code_removed(services.db, code)
        if abs(time.time() - code.at) > DAY_SECONDS:
            await feed_store.delete_code(services.db, code)


def _is_live(code: Code) -> bool:
    return code.tries_left > 0 and abs(time.time() - code.at) < CODE_MINUTES * 60


def _read_calendar_id(argument: str, own_address: str) -> str:
    """The id in what was pasted, which may be one of the links that Google shows beside it."""
    if len(argument.split()) > 1:
        raise ToolError(N_("I need only the calendar's ID, and never your Google password. See /connect google."))
    found = CALENDAR_ID.search(unquote(argument))
    if not found or found[0].lower() == own_address.lower():
        raise ToolError(N_("That is not your calendar's ID, which looks like an email address. See /connect google."))
    return found[0].lower()


async def _require_few_codes(ctx: Context, calendar_id: str) -> None:
    codes = await feed_store.all_codes(ctx.db)
    names = (calendar_id, calendar_digest(calendar_id))
    if sum(code.author == ctx.user.id or code.calendar in names for code in codes) >= MOST_CODES_A_DAY:
        raise ToolError(N_("That is too many codes for one day. Try again tomorrow."))


async def _may_write(ctx: Context, calendar_id: str) -> bool:
    try:
        calendar = await google_api(ctx.services, calendar_id).describe()
    except Denied as denial:
        if denial.sentence == NOT_SHARED:
            return False
        raise
    return calendar.get("accessRole") in WRITER_ROLES


async def _write_code(ctx: Context, calendar_id: str) -> None:
    code = f"{secrets.randbelow(10**6):06}"
    event_id = CODE_PREFIX + secrets.token_hex(12)
    # The row comes first, so that a kill leaves no stray event.
    await feed_store.insert_code(ctx, calendar_id, code, event_id, TRIES)
    await clear_codes(ctx.services)
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    warning = N_("{name} asked to link this calendar. Whoever sends this code gets to see and change it.")
    event = {
        "id": event_id,
        "summary": _("Scrubjay code {code}", code=code),
        "description": _(warning, name=ctx.user.name),
        "start": when_of(now),
        "end": when_of(now + timedelta(hours=1)),
        "transparency": "transparent",
    }
    await google_api(ctx.services, calendar_id).insert(event)


async def _refuse(ctx: Context, code: Code) -> None:
    if code.tries_left > 1:
        raise ToolError(N_("That is not the code. Tries left: {count}."), count=code.tries_left - 1)
    await clear_codes(ctx.services)
    raise ToolError(N_("That is not the code. For a new one, send /connect google with the calendar's ID."))


async def _link(ctx: Context, code: Code) -> Feed:
    async with ctx.db.transaction(0) as tx:  # One queue for all, since two spaces may hold codes for one calendar.
        feed = await feed_store.linked_google_calendar(tx, code.calendar)
        if not feed:
            return await feed_store.insert_connected(tx, code.scope, code.author, kind=GOOGLE, url=code.calendar)
    if feed.scope != code.scope:
        raise ToolError(LINKED_ELSEWHERE)
    return feed
