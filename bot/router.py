"""What becomes of a message from the inbox: a command, a tap, or a turn of the agent."""

import difflib
import logging
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import func, select

from memory.store.outages import UNAVAILABLE, is_full
from memory.store.tables import inbox
from tools.kit import panels
from tools.kit.buttons import ButtonHandler, action_of
from tools.kit.changes import NO_ROOM, earlier_run
from tools.kit.commands import ALREADY_ACTED, AskAgent, Command, Reply, Shortcut
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _, command_suffix
from tools.kit.messages import Outgoing
from tools.kit.receipts import rows_added
from tools.kit.times import ZoneUnknown
from tools.kit.waiting import raise_if_cancelled

from . import questions
from .commands.help import menu_for
from .conversation.replies import finish
from .conversation.turn import AgentTurn
from .delivery.dispatcher import MOST_STARTS
from .delivery.inbox import Entry
from .locales import use_language
from .request import Request, load_request
from .runtime import AppRuntime

log = logging.getLogger(__name__)
MOST_OUTAGES = 3
WENT_WRONG = N_("Something went wrong on my side. Please try again.")
DEAD_BUTTON = N_("That button no longer works.")
UNREADABLE = {
    "sticker": N_("Nice sticker! I cannot make them out, though, so tell me in words what you need."),
    "poll": N_("I cannot vote in polls. Ask me the question in words, and I will say what I think."),
    "other": N_("I cannot read that kind of message. Text, voice, photos, files and locations work."),
}


class Router:
    def __init__(self, runtime: AppRuntime) -> None:
        self._runtime = runtime

    async def handle(self, entry: Entry) -> None:
        """Answer a message. Only an outage of the database is raised: any other failure ends in words to the user."""
        if not await self._runtime.access.may_send(entry.incoming):  # They were removed while this waited.
            async with self._runtime.db.transaction() as tx:
                await self._runtime.inbox.finish(tx, entry)
            return
        request = None
        try:
            request = await load_request(self._runtime, entry)
            await use_language(request.ctx.user.language)
            in_group = not request.ctx.viewer.private
            command_suffix.set(self._runtime.channel.command_suffix() if in_group else "")
            reply = await _respond(request)
            await self._end_with(request, reply)
        except Exception as error:
            raise_if_cancelled()
            if isinstance(error, UNAVAILABLE):
                entry.outages += 1
                if entry.outages < MOST_OUTAGES:
                    raise
            # In a real outage this cannot be committed either, and the work is tried again.
            await self._end_in_words(entry, request, error)

    async def _end_with(self, request: Request, reply: Reply) -> None:
        """Commit a reply, or turn the message into one for the agent, which has it queued again."""
        entry = request.entry
        if isinstance(reply, AskAgent):
            # A command that takes edits has said what is to be corrected, so the edit is not refused again.
            edited = entry.incoming.edited and not request.corrects
            for_agent = replace(entry.incoming, kind="message", text=reply.text, edited=edited)
            await self._runtime.inbox.save_incoming(entry, for_agent)
        elif not entry.finished.is_set() and not entry.is_starting_over:
            message = reply if isinstance(reply, Outgoing) else Outgoing(reply or "")
            await finish(request, message)

    async def _end_in_words(self, entry: Entry, request: Request | None, error: Exception) -> None:
        """Tell the user of a failure: with the message's receipts if that works, and else in one fixed sentence."""
        try:
            if request:
                await self._end_with(request, _explain_failure(request, error))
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


async def _respond(request: Request) -> Reply:
    """Handle a message, and return its reply. An agent's turn commits its own."""
    incoming = request.incoming
    if incoming.sealed:
        await _delete_from_chat(request)
    if request.entry.starts > MOST_STARTS:
        log.error("A message was set aside after %d starts", MOST_STARTS)
        return _("I broke down several times over one of your messages, so I have set it aside. Please reword it.")
    if await _owes_only_its_receipt(request):
        return None
    if incoming.edited and not await _take_edit(request):
        return _(ALREADY_ACTED)
    if not await _confirm_membership(request):
        return None
    if incoming.kind == "command":
        return await _run_command(request)
    if incoming.kind == "tap":
        return await _run_button(request)
    if incoming.kind in UNREADABLE:
        return _(UNREADABLE[incoming.kind])
    if not await _take_shortcut(request) and not await questions.take_answer(request):
        await AgentTurn(request).run()
    return None


async def _delete_from_chat(request: Request) -> None:
    """Delete a message that held a password, and have the reply say what became of it."""
    ctx = request.ctx
    if await request.runtime.channel.remove(ctx.chat, request.message_id):
        request.footnote = _("I deleted your message, since it held a password.")
    else:
        request.footnote = _("Please delete your message, since it holds a password. I could not.")
    if not ctx.viewer.private:
        request.footnote += " " + _("Others here may have seen it, so change that password.")


async def _take_shortcut(request: Request) -> bool:
    """Offer a person's plain words to the subjects, which may need no model for them."""
    incoming = request.incoming
    if (
        incoming.kind != "message"
        or incoming.media
        or incoming.outside
        or incoming.quoting_pieces
        or incoming.quoted_user
    ):
        return False
    for shortcut in request.ctx.services.registry.of(Shortcut).values():
        if await shortcut.run(request):
            return True
    return False


async def _confirm_membership(request: Request) -> bool:
    """Bring up to date which groups a command or a tap sees. False for a tap in a group by someone who has left it."""
    ctx = request.ctx
    kind = request.incoming.kind
    membership = request.runtime.membership
    if not ctx.viewer.private:
        return kind != "tap" or not await membership.has_left(ctx.chat.id, ctx.user.id)
    membership.note_active(ctx.user.id)
    if kind in ("command", "tap"):  # An agent's turn asks alongside its recall.
        await membership.confirm(ctx.user.id)
    return True


async def _run_command(request: Request) -> Reply:
    ctx = request.ctx
    name = request.incoming.command
    command = ctx.services.registry.of(Command).get(name)
    if not command:
        return _unknown_command(ctx, name)
    if command.owner_only and not ctx.user.is_owner:
        return _("Only my owner can use /{name}.", name=name)
    if command.private and not ctx.viewer.private:
        return _("/{name} is personal, so send it to me in a private chat.", name=name)
    if command.usage and not request.text:
        return _(command.usage)
    return await command.run(request)


def _unknown_command(ctx: Context, name: str) -> str:
    known = [command.name for command in menu_for(ctx)]
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
    if close:
        other = close[0] + command_suffix.get()
        return _("I do not know /{name}. Did you mean /{other}? /help lists them all.", name=name, other=other)
    return _("I do not know /{name}. /help lists the commands.", name=name)


async def _run_button(request: Request) -> Reply:
    incoming = request.incoming
    handler = request.ctx.services.registry.of(ButtonHandler).get(action_of(incoming.text))
    if not handler:
        return _(DEAD_BUTTON)
    try:
        data = handler.data.decode(incoming.text)
    except ValueError:
        return _(DEAD_BUTTON)
    if handler.spent:  # First, so that the handler can draw the message anew. If it fails, these are dropped.
        other_rows = [row for row in incoming.buttons if all(button.action != incoming.text for button in row)]
        request.also_send(Outgoing(buttons=other_rows, edit=incoming.message))
        request.writes_with_reply.append(lambda tx: panels.note_overwritten(tx, request.ctx.chat, incoming.message))
    return await handler.run(request, data)


async def _owes_only_its_receipt(request: Request) -> bool:
    """Whether the message did its work before a kill."""
    if not request.entry.resumed:
        return False
    earlier = await earlier_run(request.ctx)
    return bool(earlier and earlier.receipt)


async def _take_edit(request: Request) -> bool:
    """Whether an edit may be handled: its message had changed nothing, alone or as a piece, or can be corrected."""
    ctx = request.ctx
    first_piece = func.coalesce(inbox.c.part_of, inbox.c.id)
    earlier_versions = select(first_piece).where(
        ctx.sees(inbox), inbox.c.message == request.message_id, inbox.c.id < request.entry.id
    )
    added = await rows_added(ctx.db, earlier_versions)
    if added is None:
        return True
    incoming = request.incoming
    command = ctx.services.registry.of(Command).get(incoming.command)
    if incoming.kind != "command" or not command or not command.takes_edits or not added:
        return False
    request.corrects = added
    # Mending a word does not move "in 20 minutes".
    request.ctx = replace(ctx, now=datetime.fromtimestamp(incoming.first_written or incoming.at, UTC))
    return True


def _explain_failure(request: Request, error: Exception) -> Reply:
    """The reply to a message that failed. The writes that were to go with its own reply are dropped."""
    request.writes_with_reply.clear()
    if isinstance(error, ZoneUnknown):
        questions.ask(request, "zone", request.incoming)
        return Outgoing(error.for_user(), ask_location=request.ctx.viewer.private)
    if isinstance(error, ToolError):
        return error.for_user()
    log.error("Handling a %s failed", request.incoming.kind, exc_info=error)
    return _(NO_ROOM if is_full(error) else WENT_WRONG)
