"""What becomes of a message from the inbox: a command, a tap, or a turn of the agent."""

import difflib
import logging
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import bindparam, func, select

from memory.store.outages import UNAVAILABLE, is_full
from memory.store.tables import chats, inbox, receipts, users
from tools.kit.buttons import ButtonHandler, action_of
from tools.kit.changes import NO_ROOM, earlier_run
from tools.kit.commands import AskAgent, Command, Reply
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.times import ZoneUnknown
from tools.kit.users import user_from
from tools.kit.waiting import raise_if_cancelled

from .commands import questions
from .commands.basics import menu
from .conversation.replies import finish
from .conversation.turn import Conversation
from .delivery.dispatcher import MOST_STARTS
from .delivery.inbox import Entry
from .locales import use_language
from .request import Request
from .runtime import AppRuntime

log = logging.getLogger(__name__)
MOST_OUTAGES = 3
WENT_WRONG = N_("Something went wrong on my side. Please try again.")
UNREADABLE = {
    "sticker": N_("Nice sticker! I cannot make them out, though, so tell me in words what you need."),
    "poll": N_("I cannot vote in polls. Ask me the question in words, and I will say what I think."),
    "other": N_("I cannot read that kind of message. Text, voice, photos, files and locations work."),
}
SETTING = (
    select(users, chats.c.persona, chats.c.since)
    .outerjoin(chats, (chats.c.scope == bindparam("chat")) & (chats.c.topic == bindparam("thread")))
    .where(users.c.id == bindparam("user"))
)


class Router:
    def __init__(self, runtime: AppRuntime) -> None:
        self._runtime = runtime

    async def handle(self, entry: Entry) -> None:
        """Only an outage of the database gets out of here. Any other failure ends in words to the user."""
        if not await self._runtime.access.may_send(entry.incoming):  # They were removed while this waited.
            async with self._runtime.db.transaction() as tx:
                await self._runtime.inbox.finish(tx, entry)
            return
        request = None
        try:
            request = await self._request(entry)
            await use_language(request.ctx.user.language)
            await self._end_with(request, await self._respond(request))
        except Exception as error:
            raise_if_cancelled()
            if isinstance(error, UNAVAILABLE):
                entry.outages += 1
                if entry.outages < MOST_OUTAGES:
                    raise
            # In a real outage this cannot be committed either, and the work is tried again.
            await self._end_in_words(entry, request, error)

    async def _end_with(self, request: Request, reply: Reply) -> None:
        entry = request.entry
        if isinstance(reply, AskAgent):
            await self._runtime.inbox.note(entry, incoming=replace(entry.incoming, kind="message", text=reply.text))
        elif not entry.finished.is_set():
            await finish(request, reply if isinstance(reply, Outgoing) else Outgoing(reply or ""))

    async def _end_in_words(self, entry: Entry, request: Request | None, error: Exception) -> None:
        """With its receipts if that works, and else with as little as will do."""
        try:
            if request:
                await self._end_with(request, self._explain(request, error))
                return
        except UNAVAILABLE:
            raise
        except Exception as second_error:
            error = second_error
        log.error("A %s could not be ended in the usual way", entry.incoming.kind, exc_info=error)
        await use_language(entry.incoming.language)
        async with self._runtime.db.transaction() as tx:
            await self._runtime.outbox.put(tx, entry.incoming.chat, entry.incoming.user, Outgoing(_(WENT_WRONG)))
            await self._runtime.inbox.finish(tx, entry)

    async def _request(self, entry: Entry) -> Request:
        runtime, incoming = self._runtime, entry.incoming
        where = {"user": incoming.user, "chat": incoming.chat.id, "thread": incoming.chat.topic}
        row = await runtime.db.row(SETTING, where)
        told = {name: value for name, value in (("name", incoming.name), ("app_language", incoming.language)) if value}
        if not row or any(getattr(row, name) != value for name, value in told.items()):
            await runtime.db.execute(runtime.db.put(users, {"id": incoming.user}, told))
            (row,) = await runtime.db.rows(SETTING, where)
        is_owner, private = incoming.user == runtime.access.owner, incoming.user == incoming.chat.id
        user = user_from(row, runtime.settings.default_timezone, is_owner=is_owner, private=private)
        now = datetime.fromtimestamp(incoming.at, UTC)
        key = f"{entry.id}:0:0"
        scheduled = incoming.kind == "task"
        ctx = Context(
            runtime.services, user, incoming.chat, now, entry.id, key, incoming.mentioned, scheduled=scheduled
        )
        return Request(runtime, entry, ctx, row.persona or "", row.since or 0)

    async def _respond(self, request: Request) -> Reply:
        entry, incoming = request.entry, request.incoming
        if entry.starts > MOST_STARTS:
            log.error("A message was set aside after %d starts", MOST_STARTS)
            return _("I broke down several times over one of your messages, so I have set it aside. Please reword it.")
        if entry.resumed and (earlier := await earlier_run(request.ctx)) and earlier.receipt:
            return None  # It did its work before a kill, and only its receipt is owed.
        if incoming.edited and await self._acted_on_earlier_version(request):
            return _("I had already acted on that message, so the edit changes nothing. Tell me what to change.")
        if incoming.kind == "command":
            return await self._command(request)
        if incoming.kind == "tap":
            return await self._tap(request)
        if incoming.kind in UNREADABLE:
            return _(UNREADABLE[incoming.kind])
        if not await questions.take_answer(request):
            await Conversation(request).run()
        return None

    async def _command(self, request: Request) -> Reply:
        ctx, name = request.ctx, request.incoming.command
        if not (command := ctx.services.registry.of(Command).get(name)):
            names = [
                known.name for known in menu(ctx.services.registry, private=ctx.viewer.private, owner=ctx.user.is_owner)
            ]
            if close := difflib.get_close_matches(name, names, 1, 0.7):
                return _(
                    "I do not know /{name}. Did you mean /{other}? /help lists them all.", name=name, other=close[0]
                )
            return _("I do not know /{name}. /help lists the commands.", name=name)
        if command.owner_only and not ctx.user.is_owner:
            return _("Only my owner can use /{name}.", name=name)
        if command.private and not ctx.viewer.private:
            return _("/{name} is personal, so send it to me in a private chat.", name=name)
        if command.usage and not request.text:
            return _(command.usage)
        return await command.run(request)

    async def _tap(self, request: Request) -> Reply:
        incoming = request.incoming
        handler = request.ctx.services.registry.of(ButtonHandler).get(action_of(incoming.text))
        try:
            data = handler and handler.data.decode(incoming.text)
        except ValueError:
            data = None
        if not (handler and data):
            return _("That button no longer works.")
        reply = await handler.run(request, data)
        if handler.spent:
            rest = [row for row in incoming.buttons if all(button.action != incoming.text for button in row)]
            request.also_send(Outgoing(buttons=rest, edit=incoming.message))
        return reply

    async def _acted_on_earlier_version(self, request: Request) -> bool:
        turn = func.coalesce(inbox.c.part_of, inbox.c.id)
        versions = select(turn).where(request.ctx.sees(inbox), inbox.c.message == request.incoming.message)
        earlier = receipts.c.source.in_(versions.where(inbox.c.id < request.entry.id))
        return bool(await self._runtime.db.row(select(receipts.c.id).where(earlier, receipts.c.acted).limit(1)))

    def _explain(self, request: Request, error: Exception) -> Reply:
        request.with_reply.clear()
        if isinstance(error, ZoneUnknown):
            questions.ask(request, "zone", request.incoming)
            return Outgoing(error.for_user(), ask_location=request.ctx.viewer.private)
        if isinstance(error, ToolError):
            return error.for_user()
        log.error("Handling a %s failed", request.incoming.kind, exc_info=error)
        return _(NO_ROOM if is_full(error) else WENT_WRONG)
