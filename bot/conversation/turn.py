"""One agent turn, from the user's message to the committed answer."""

import asyncio
from functools import partial

from bot.agent import history, prompt
from bot.agent.loop import run_turn
from bot.commands import questions
from bot.messages import Preview
from bot.models.base import ModelError, Prompt, Trouble, Turn
from bot.request import Request
from memory.ledger import next_quota_day, quota_day
from memory.store.database import Transaction
from memory.transcripts import stock_phrase
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Button, File, Outgoing
from tools.kit.results import Outcome
from tools.kit.times import show
from tools.kit.waiting import first_of

from . import attachments
from .replies import finish

TOO_SLOW = N_("My model did not finish its answer in time. Reminders and commands still work.")
TROUBLES = {
    Trouble.CREDIT: N_(
        "My model's prepaid credit is spent, which the bot's owner has to fix. Reminders and commands still work."
    ),
    Trouble.STALLED: TOO_SLOW,
    Trouble.SILENT: TOO_SLOW,
    Trouble.BUSY: N_("I cannot reach my model, or it is overloaded. Reminders and commands still work."),
    Trouble.MINUTE_QUOTA: N_("My model's quota is used up for a few minutes. Reminders and commands still work."),
    Trouble.DAY_QUOTA: N_("My model's quota is used up until {reset}. Reminders and commands still work."),
    Trouble.KEY: N_("My model refuses this bot's key, which its owner has to fix. Reminders and commands still work."),
    Trouble.RETIRED: N_("My model is no longer offered, which the bot's owner has to fix."),
    Trouble.TOO_LONG: N_("That is too long for my model. Please send it in smaller parts."),
    Trouble.MEDIA: N_("My model cannot take that kind of file. Please put it in words."),
    Trouble.REQUEST: N_("My model refused that request. Try other words, or /new."),
}
EDITED = stock_phrase("This is an edit of an earlier message.")
TASK_DUE = stock_phrase("The user scheduled this task earlier and it is due. Do it now and give the result.")
SHORTFALLS = {
    "cut": N_("The answer was cut off at the model's length limit."),
    "withheld": N_("The model's provider withheld this answer, or the rest of it."),
}
_told_of_speech_quota: dict[int, str] = {}  # The day on which each user last heard that it is used up.


class Conversation:
    def __init__(self, request: Request) -> None:
        self._request, self._runtime, self._ctx, self._entry = request, request.runtime, request.ctx, request.entry
        progress = request.entry.progress
        self._turn = history.TURN.validate_json(progress) if progress else Turn(request.incoming.text)
        self._attached = attachments.Attachments()

    async def run(self) -> None:
        request, incoming = self._request, self._request.incoming
        if incoming.media and not incoming.text and not any(map(attachments.is_for_model, incoming.media)):
            return await self._take_in()
        if self._is_over_the_limit():
            return await self._refuse()
        note_preview = partial(self._runtime.inbox.note, self._entry)
        preview = self._runtime.channel.preview(
            self._ctx.chat, self._entry.id, self._entry.preview, lambda message: note_preview(preview=message)
        )
        thinking = asyncio.create_task(self._think(preview))
        stopping = asyncio.create_task(self._entry.stopping.wait())
        try:
            await asyncio.wait([thinking, stopping], return_when=asyncio.FIRST_COMPLETED)
        finally:
            thinking.cancel()
            stopping.cancel()
            await asyncio.gather(thinking, preview.close(), return_exceptions=True)
        error = None if thinking.cancelled() else thinking.exception()
        if error is not None and not isinstance(error, ModelError):
            raise error
        reply = self._failure(error) if error else self._answer(stopped=thinking.cancelled())
        request.with_reply.append(partial(self._keep, answered=not error))
        acted = bool(incoming.media or any(step.calls for step in self._turn.steps))
        await finish(request, reply, by_agent=True, acted=acted, for_retry=bool(error))
        return await first_of(self._speak(reply.markdown), self._entry.stopping.wait())

    def _is_over_the_limit(self) -> bool:
        user = self._ctx.user
        theirs = (turn for turn in self._runtime.dispatcher.turns() if turn.incoming.user == user.id)
        uncounted = sum(turn.id < self._entry.id and not turn.finished.is_set() for turn in theirs)  # in other chats
        used = self._runtime.ledger.turns_today(user.id) + uncounted
        return not (user.is_owner or self._entry.progress) and used >= self._runtime.settings.daily_message_limit

    async def _refuse(self) -> None:
        """A scheduled task is named and kept for Retry, since nobody is there to send it again."""
        reason = _(
            "You have reached your daily limit of {limit} messages, until {reset}. Commands still work.",
            limit=self._runtime.settings.daily_message_limit,
            reset=show(next_quota_day().timestamp(), self._ctx.user.zone),
        )
        task = Outgoing(f"🤖 {self._turn.text}\n{reason}", self._retry_button())
        await finish(self._request, task if self._ctx.scheduled else Outgoing(reason), for_retry=self._ctx.scheduled)

    async def _take_in(self) -> None:
        """Documents with no question need no model. It hears of them through the history."""
        attached = await attachments.fetch(self._request)
        if notes := "\n".join(attached.notes):
            self._request.tell_model(notes)
        await finish(self._request, Outgoing("\n".join(attached.problems)), by_agent=bool(notes))

    async def _think(self, preview: Preview) -> None:
        request, ctx, turn = self._request, self._ctx, self._turn
        if request.incoming.media:
            self._attached = await attachments.fetch(request)
            if not self._attached.notes and not attachments.only_replied_to(request):
                raise ToolError("\n".join(self._attached.problems))
        past = await history.load(ctx.db, ctx.chat, request.since, self._runtime.model.sure_history())
        if not self._entry.progress:
            await self._prepare(past, preview)
        asking = Prompt(ctx.user.id, prompt.system(ctx, request.persona), turn, past.turns, self._attached.blobs)
        await self._runtime.toolbox.ready()
        asking.tools, asking.insist = self._runtime.toolbox.offered(ctx), self._entry.retried
        watch = partial(self._show, preview)
        run = partial(run_turn, self._runtime.model, self._runtime.toolbox, ctx, asking, self._store, watch)
        try:
            await run()
        except ModelError as error:
            others = [blob for blob in asking.media if blob.mime != "application/pdf"]
            if error.trouble is not Trouble.MEDIA or others == asking.media:
                raise
            asking.media = others
            turn.heading += "\nYou cannot see the PDF itself. Use read_file for its text."
            await run()
        self._entry.progress = history.encode(turn)  # If the commit fails, the answer need not be paid for again.

    def _show(self, preview: Preview, text: str, status: str = "") -> None:
        """Only a message ends a draft, and after a tool's own answer no message need follow."""
        if not text and self._turn.has(Outcome.ANSWERED):
            preview.pause()
        else:
            preview.show(text, status)

    async def _prepare(self, past: history.History, preview: Preview) -> None:
        incoming, ctx, turn = self._request.incoming, self._ctx, self._turn
        quote = incoming.quote
        if heard := await attachments.transcribe(self._request, self._attached.blobs, preview):
            if incoming.quoted_media:
                quote = f"{quote}\n{heard}".strip()
            else:
                turn.text = f"{turn.text}\n{heard}".strip()
        turn.quoted = prompt.quoted(incoming.quoted_from, quote)
        turn.outside = incoming.outside or any(media.kind != "voice" for media in incoming.media)
        turn.heading = prompt.heading(ctx, self._notes())
        earlier = next((before.text for before in reversed(past.turns) if before.text), "")
        hits = await ctx.services.memory.recall(
            ctx.viewer, turn.text or quote, ctx.now.astimezone(ctx.user.zone or ctx.now.tzinfo), earlier, past.sources
        )
        turn.recalled = prompt.recalled(ctx, hits)
        if heard:
            await self._store()

    def _notes(self) -> list[str]:
        incoming = self._request.incoming
        notes = [incoming.note, *self._attached.notes]
        if incoming.location:
            notes.append("Shares the location {:.3f}, {:.3f}".format(*incoming.location))
        if incoming.edited:
            notes.append(EDITED)
        if incoming.kind == "task":
            notes.append(TASK_DUE)
        return [note for note in notes if note]

    async def _store(self) -> None:
        await self._runtime.inbox.note(self._entry, progress=history.encode(self._turn), starts=0)

    def _failure(self, error: ModelError) -> Outgoing:
        reason = _(TROUBLES[error.trouble], reset=show(next_quota_day().timestamp(), self._ctx.user.zone))
        hopeless = error.trouble in (Trouble.TOO_LONG, Trouble.MEDIA)
        return Outgoing(reason, [] if hopeless else self._retry_button())

    def _retry_button(self) -> list[list[Button]]:
        return [[Button(_("Retry"), f"retry:{self._entry.id}")]]

    def _answer(self, stopped: bool) -> Outgoing:
        turn, incoming, private = self._turn, self._request.incoming, self._ctx.viewer.private
        remarks = list(self._attached.problems)
        if stopped:
            remarks.append(_("Stopped."))
        elif shortfall := SHORTFALLS.get(turn.steps[-1].finish):
            remarks.append(_(shortfall))
        elif not (turn.answer or turn.has(Outcome.ANSWERED)) or turn.steps[-1].finish == "slip":
            remarks.append(_("My model gave no usable answer. Please try again, perhaps in other words."))
        used = {c.name for step in turn.steps for c in step.calls if c.result and "output" in c.result.response}
        tools = self._runtime.toolbox.tools.values()
        remarks += dict.fromkeys(_(tool.credit) for tool in tools if tool.credit and tool.name in used)
        reply = Outgoing("\n".join(remarks), markdown=turn.answer)
        if not self._ctx.user.zone and turn.has(Outcome.NEEDS_ZONE):
            questions.ask(self._request, "zone", incoming, typed=False)
            reply.ask_location = private
        elif incoming.location and private and not incoming.outside:
            reply.buttons = [[Button("🏠 " + _("Set as home"), "home:{:.2f},{:.2f}".format(*incoming.location))]]
        return reply

    async def _keep(self, tx: Transaction, answered: bool) -> None:
        ctx, turn, source = self._ctx, self._turn, self._entry.id
        heading = " ".join([prompt.stamp(ctx), *(f"[{note}]" for note in self._notes())])
        await history.add(tx, ctx.chat, ctx.user.id, turn, source, self._entry.queued, heading)
        if answered:
            self._runtime.ledger.record_turn(ctx.user.id)
            outside = turn.outside or any(result.outside for result in turn.results)
            said, answer = "" if ctx.scheduled else turn.text, "" if outside else turn.answer
            if self._request.incoming.off_record:
                return
            await ctx.services.memory.keep_exchange(
                tx, ctx.viewer, source, ctx.now.timestamp(), ctx.user.name, said, answer
            )

    async def _speak(self, answer: str) -> None:
        """After the written answer, which therefore never waits for it or depends on it."""
        ctx, incoming, speaker = self._ctx, self._request.incoming, self._runtime.speaker
        spoke = not incoming.quoted_media and any(media.kind == "voice" for media in incoming.media)
        if not (answer and speaker and ctx.user.speak and spoke):
            return
        try:
            message = Outgoing(file=File("answer.ogg", await speaker(ctx.user.id, answer), "voice"))
        except ModelError as error:
            message = Outgoing(_("I could not speak that answer."))
            if error.trouble is Trouble.DAY_QUOTA:
                if _told_of_speech_quota.get(ctx.user.id) == quota_day():
                    return
                _told_of_speech_quota[ctx.user.id] = quota_day()
                reset = show(next_quota_day().timestamp(), ctx.user.zone)
                message.text = _("My quota for speech is used up, so I answer in writing until {reset}.", reset=reset)
        async with ctx.db.transaction() as tx:
            await self._runtime.outbox.put(tx, ctx.chat, ctx.user.id, message)
