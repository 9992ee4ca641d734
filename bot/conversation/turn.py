"""One agent turn, from the user's message to the committed answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from functools import partial

from bot.agent import history, prompt
from bot.agent.exposure import brought_outside_text, holds_first_hand_text, is_in_history, note_recalled
from bot.agent.loop import run_turn
from bot.agent.recalled import recalled
from bot.messages import Preview
from bot.models.base import ModelError, Prompt, Trouble, Turn
from bot.request import Request
from memory.filler import is_filler
from memory.hits import Hit
from memory.store.database import Transaction
from memory.transcripts import stock_phrase
from tools.kit.errors import ToolError
from tools.kit.messages import Outgoing
from tools.kit.own_words import are_own_words
from tools.kit.results import Outcome
from tools.kit.waiting import first_of
from tools.schedule.tasks import record_check

from . import attachments, endings, keeping, quiet
from .limits import is_over_daily_limit
from .quotes import as_quotation, brings_outside_text, quotes_in
from .replies import finish
from .speech import speak_answer

EDITED = stock_phrase("This is an edit of an earlier message.")
NO_WORDS = stock_phrase(
    "This came with no words from the user, and will be remembered. Say in a line what it is, and offer the obvious "
    "next step, such as an event, a reminder or a list."
)
TASK_DUE = stock_phrase("The user scheduled this task earlier and it is due. Do it now and give the result.")


class AgentTurn:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._runtime = request.runtime
        self._ctx = request.ctx
        self._entry = request.entry
        progress = request.entry.progress
        self._turn = history.decode(progress) if progress else Turn(request.incoming.text)
        self._attached = attachments.Attachments()
        self._earlier_turns: Sequence[Turn] = ()
        self._has_shown_words = False

    async def run(self) -> None:
        """Answer the message, and commit the answer."""
        request = self._request
        incoming = request.incoming
        if not incoming.text and attachments.has_only_new_documents(request):
            await self._take_in_documents()
        elif is_over_daily_limit(request) and self._ctx.quiet_task:
            await self._end_in_silence(endings.daily_limit_reason(request))
        elif is_over_daily_limit(request):
            await finish(request, endings.over_daily_limit(request), for_retry=self._ctx.scheduled)
        else:
            await self._answer()

    async def _take_in_documents(self) -> None:
        """Take in documents that came with no question. They need no model, which hears of them in the history."""
        attached = await attachments.fetch(self._request)
        notes = "\n".join([*attached.notes, *prompt.words_of_quotes("".join(attached.quotes))])
        if notes:
            self._request.tell_model(notes, outside=True)
        self._request.writes_with_reply.append(partial(keeping.keep_shown, request=self._request))
        await finish(self._request, Outgoing("\n".join(attached.problems)), by_agent=bool(notes))

    async def _answer(self) -> None:
        request = self._request
        asking = await self._ask_until_stopped()
        stopped = asking.cancelled()
        if stopped and self._entry.overtaken.is_set() and not self._entry.stopping.is_set():
            self._entry.is_starting_over = True
            return
        error = None if stopped else asking.exception()
        if self._ctx.quiet_task and (error is None or isinstance(error, ModelError)):
            if not await self._has_news(error, stopped=stopped):
                return
            error = None
        if error is None:
            reply = endings.answered(request, self._turn, self._attached.problems, stopped=stopped)
        elif isinstance(error, ModelError):
            reply = endings.failed(request, error)
        else:
            raise error
        request.writes_with_reply.append(partial(self._keep, answered=error is None))
        acted = bool(request.incoming.media or self._turn.calls)
        await finish(request, reply, by_agent=True, acted=acted, for_retry=error is not None)
        await first_of(speak_answer(request, reply.markdown), self._entry.stopping.wait())

    async def _has_news(self, error: ModelError | None, *, stopped: bool) -> bool:
        """Make what a silent run has notified its answer. If it has not, end it."""
        turn = self._turn
        notified = quiet.notifications(turn)
        if notified:
            turn.steps = quiet.with_answer(turn.steps, notified)
            record = partial(
                record_check, ctx=self._ctx, notified=notified, outside=brought_outside_text(turn), failure=""
            )
            self._request.writes_with_reply.append(record)
        elif error:
            await self._end_in_silence(endings.failed(self._request, error).text)
        else:
            self._runtime.ledger.record_turn(self._ctx.user.id)
            failure = quiet.failure_of_tools(turn) or endings.what_kept_failing(self._runtime.toolbox, turn)
            await self._end_in_silence("" if stopped else failure)
        return bool(notified)

    async def _end_in_silence(self, failure: str) -> None:
        """End a silent run, which leaves nothing in the chat, its history or its memory."""
        record = partial(record_check, ctx=self._ctx, notified="", outside=False, failure=failure)
        self._request.writes_with_reply.append(record)
        await finish(self._request, Outgoing(), by_agent=True, acted=False)

    async def _ask_until_stopped(self) -> asyncio.Task[None]:
        """Ask the model, with a preview, and return the task once it has ended, been stopped or been overtaken."""
        preview: Preview = quiet.NoPreview()
        if not self._ctx.quiet_task:
            save_preview = partial(self._runtime.inbox.save_preview, self._entry)
            preview = self._runtime.channel.preview(self._ctx.chat, self._entry.id, self._entry.preview, save_preview)
        asking = asyncio.create_task(self._ask_model(preview))
        stopping = asyncio.create_task(self._entry.stopping.wait())
        overtaken = asyncio.create_task(self._give_way(asking))
        try:
            await asyncio.wait([asking, stopping], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (asking, stopping, overtaken):
                task.cancel()
            await asyncio.gather(asking, preview.close(), return_exceptions=True)
        return asking

    async def _give_way(self, asking: asyncio.Task[None]) -> None:
        """Give up asking when another message can join this one, unless a word has been shown or a tool called."""
        await self._entry.overtaken.wait()
        if not self._has_shown_words and not self._turn.steps:
            asking.cancel()

    async def _ask_model(self, preview: Preview) -> None:
        full_prompt = await self._build_prompt(preview)
        runtime = self._runtime
        watch = partial(self._show, preview)
        run = partial(run_turn, runtime.model, runtime.toolbox, self._ctx, full_prompt, self._store_progress, watch)
        try:
            await run()
        except ModelError as error:
            without_pdfs = [blob for blob in full_prompt.media if blob.mime != "application/pdf"]
            if error.trouble is not Trouble.MEDIA or without_pdfs == full_prompt.media:
                raise
            full_prompt.media = without_pdfs
            self._turn.heading += "\nYou cannot see the PDF itself. Use read_file for its text."
            await run()
        self._entry.progress = history.encode(self._turn)  # If the commit fails, the answer is not paid for again.

    async def _build_prompt(self, preview: Preview) -> Prompt:
        request = self._request
        ctx = self._ctx
        if request.incoming.media:
            self._attached = await attachments.fetch(request)
            if not self._attached.notes and not attachments.only_replied_to(request):
                raise ToolError("\n".join(self._attached.problems))
        load_history = partial(history.load, ctx, request.since, self._runtime.model.sure_history())
        groups = ctx.viewer.groups
        past = await load_history()
        if not self._entry.progress:
            await self._fill_in_turn(past, preview)
        elif ctx.viewer.private:
            await ctx.membership.confirm(ctx.user.id)
        if groups - ctx.viewer.groups:  # Leaving has taken the group's rows out of the history.
            past = await load_history()
        self._earlier_turns = past.turns
        await self._runtime.toolbox.ready()
        return Prompt(
            user=ctx.user.id,
            system=prompt.system(ctx, request.persona),
            persona=request.persona,
            turn=self._turn,
            history=past.turns,
            media=self._attached.blobs,
            tools=await self._runtime.names.applicable(self._runtime.toolbox.offered(ctx), ctx),
            insist=self._entry.retried,
        )

    async def _fill_in_turn(self, past: history.History, preview: Preview) -> None:
        """Give a new turn its spoken words, its quote, its heading and its recalled memories."""
        incoming = self._request.incoming
        ctx = self._ctx
        turn = self._turn
        heard = await attachments.transcribe(self._request, self._attached.blobs, preview)
        if heard and not incoming.quoted_media:
            turn.text = f"{turn.text}\n{heard}".strip()
        quotes = quotes_in(incoming, heard if incoming.quoted_media else "")
        quote = "\n".join(piece.quote for piece in quotes)
        turn.quoted = "\n".join([*(as_quotation(ctx, piece) for piece in quotes), *self._attached.quotes])
        turn.outside = brings_outside_text(ctx, incoming)
        hits = await self._recall(turn.text or quote, past)
        names = await self._runtime.names.line_for(ctx)  # After the recall, which has confirmed the groups.
        turn.heading = prompt.heading(ctx, [names, *self._notes()])
        hits = [replace(hit, outside=ctx.is_outside(hit)) for hit in hits]
        turn.recalled = recalled(hits, ctx.user.zone or UTC, ctx.household.titles)
        note_recalled(ctx, turn, hits)
        # A listing can hold a stranger's words.
        if any(piece.quotes_bot and not is_in_history(piece.quote, past.turns) for piece in quotes):
            turn.recalls_outside = True
        if heard:
            await self._store_progress()

    async def _recall(self, text: str, past: history.History) -> list[Hit]:
        """Recall while the user's groups are being confirmed, and once more if they have changed."""
        ctx = self._ctx
        previous_text = next((earlier.text for earlier in reversed(past.turns) if earlier.text), "")
        local_now = ctx.now.astimezone(ctx.user.zone or ctx.now.tzinfo)
        recall = partial(ctx.services.memory.recall, text=text, now=local_now, earlier=previous_text, skip=past.sources)
        viewer = ctx.viewer
        if not viewer.private:
            return await recall(viewer)
        hits, _confirmed = await asyncio.gather(recall(viewer), ctx.membership.confirm(ctx.user.id))
        if ctx.viewer.groups != viewer.groups:
            hits = await recall(ctx.viewer)
        return hits

    def _notes(self) -> list[str]:
        """What the app tells the model about this message."""
        incoming = self._request.incoming
        notes = [incoming.note, *self._attached.notes]
        if incoming.location:
            latitude, longitude = incoming.location
            notes.append(f"Shares the location {latitude:.3f}, {longitude:.3f}")
        if not incoming.text and (
            any(piece.forwarded_from for piece in incoming.with_quotes) or attachments.has_picture(incoming)
        ):
            notes.append(NO_WORDS)
        if incoming.edited:
            notes.append(EDITED)
        if incoming.kind == "task" and not incoming.quiet_task:
            notes.append(TASK_DUE)
        return [note for note in notes if note]

    def _show(self, preview: Preview, text: str, status: str = "") -> None:
        """Update the preview, or pause it after a tool's own answer.

        Only a message ends a draft, and after such an answer no message need follow.
        """
        self._has_shown_words |= bool(text)
        if not text and self._turn.has(Outcome.ANSWERED):
            preview.pause()
        else:
            preview.show(text, status)

    async def _store_progress(self) -> None:
        await self._runtime.inbox.save_progress(self._entry, history.encode(self._turn))

    async def _keep(self, tx: Transaction, answered: bool) -> None:
        """Add the turn to the history, and if it was answered, to the ledger and to memory."""
        ctx = self._ctx
        turn = self._turn
        source = self._entry.id
        notes = [f"[{note}]" for note in self._notes()]
        heading = " ".join([prompt.stamp(ctx), *notes])
        is_own = is_filler(turn.answer) or are_own_words(turn.answer, turn.text, ctx.user.name)
        is_exposed = holds_first_hand_text(self._earlier_turns, turn)
        second_hand = is_exposed and (bool(turn.calls) or not is_own)
        await history.add(tx, ctx.chat, ctx.user.id, turn, source, self._entry.queued, heading, second_hand=second_hand)
        await keeping.keep_shown(tx, self._request, turn)
        if not answered:
            return
        self._runtime.ledger.record_turn(ctx.user.id)
        if not self._request.incoming.off_record:
            await keeping.keep_exchange(tx, self._request, turn, second_hand=is_exposed and not is_own)
