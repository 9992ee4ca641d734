"""The answer as it grows: drafts in a private chat, and sparing edits of one message in a group."""

import asyncio
import time
from contextlib import suppress

from telegram import Bot, error

from bot.messages import Blocked, Moved, SavePreview, TryLater
from tools.kit.messages import Chat
from tools.kit.waiting import wait_for

from .client import entities, translated_errors
from .markdown import render
from .sender import NO_PREVIEW
from .styled import Span, Styled, split

SHOWN_CHARACTERS = 3500


class Frames:
    """Shows the latest state now and then. A frame that fails is skipped."""

    FIRST_SECONDS = 0.3  # An answer that comes sooner needs no preview.
    GAP_SECONDS = 1.0
    REFRESH_SECONDS = 20.0
    CLOSING_SECONDS = 0.7

    def __init__(self, bot: Bot, chat: Chat) -> None:
        self._bot = bot
        self._chat = chat
        self._markdown = ""
        self._status = ""
        self._paused = False
        self._changed = asyncio.Event()
        self._not_sending = asyncio.Event()
        self._not_sending.set()
        self._task = asyncio.create_task(self._run())

    def show(self, text: str, status: str = "") -> None:
        if self._paused or (text, status) != (self._markdown, self._status):
            self._markdown = text
            self._status = status
            self._paused = False
            self._changed.set()

    def pause(self) -> None:
        self._paused = True

    async def close(self) -> None:
        """Stop, once any frame that is on its way has arrived. It could otherwise show up after the answer."""
        if not self._not_sending.is_set():
            await wait_for(self._not_sending, self.CLOSING_SECONDS)
        self._task.cancel()
        del self._task  # Its traceback leads back here.

    async def _run(self) -> None:
        await asyncio.sleep(self.FIRST_SECONDS)
        while True:
            pause = self.GAP_SECONDS
            self._changed.clear()
            self._not_sending.clear()
            try:
                with suppress(error.BadRequest), translated_errors():
                    if not self._paused:
                        await self._send(self._frame())
            except TryLater as later:
                pause = max(pause, later.seconds or 0)
            except (Blocked, Moved):
                return
            finally:
                self._not_sending.set()
            await asyncio.sleep(pause)
            await wait_for(self._changed, self.REFRESH_SECONDS)

    def _frame(self) -> Styled:
        """The end of the answer so far, and the status under it."""
        markdown = self._markdown
        if len(markdown) > SHOWN_CHARACTERS:
            markdown = "…" + markdown[-SHOWN_CHARACTERS:]
        frame = render(markdown)
        if self._status:
            if frame.text:
                frame += Styled("\n\n")
            line = f"{self._status}…"
            frame += Styled(line, [Span("italic", 0, len(line))])
        pieces = split(frame)
        return pieces[-1] if pieces else Styled()

    async def _send(self, frame: Styled) -> None:
        raise NotImplementedError


class Draft(Frames):
    """The preview in a private chat: a draft, with a Stop button."""

    def __init__(self, bot: Bot, chat: Chat, turn: int) -> None:
        super().__init__(bot, chat)
        self._turn = turn

    async def _send(self, frame: Styled) -> None:
        await self._bot.send_message_draft(
            self._chat.id,
            self._turn,
            frame.text,
            self._chat.topic or None,
            entities=entities(frame) or None,
            api_kwargs={"can_stop": True},
        )


class Edits(Frames):
    """The preview in a group: one message, whose last edit is the answer itself.

    Edits are few, since a group takes 20 messages a minute, edits included.
    """

    REFRESH_SECONDS = 3.5  # "typing" shows for 5
    FIRST_EDIT_SECONDS = 1.0
    EDIT_SECONDS = 4.0
    TYPING_SECONDS = 4.0
    CLOSING_SECONDS = 25.0  # Giving up on a first frame that then arrives would leave two messages.

    def __init__(self, bot: Bot, chat: Chat, message: int | None, keep: SavePreview) -> None:
        super().__init__(bot, chat)
        self._message = message
        self._save_message_id = keep
        self._shown = ""
        self._next_edit = time.monotonic() + self.FIRST_EDIT_SECONDS
        self._next_typing = 0.0

    async def _send(self, frame: Styled) -> None:
        now = time.monotonic()
        if not self._message and not self._markdown:
            frame = Styled()  # A message for a mere status would notify everyone, and the answer, an edit, nobody.
        is_new = frame.text not in ("", self._shown)
        if is_new and now >= self._next_edit:
            self._shown = frame.text
            self._next_edit = now + self.EDIT_SECONDS
            await self._send_or_edit(frame)
            return
        if not self._message and now >= self._next_typing:
            self._next_typing = now + self.TYPING_SECONDS
            await self._bot.send_chat_action(self._chat.id, "typing", self._chat.topic or None)
        if is_new:
            self._changed.set()  # It is still to be shown.

    async def _send_or_edit(self, frame: Styled) -> None:
        styles = entities(frame) or None
        if self._message:
            await self._bot.edit_message_text(
                frame.text, self._chat.id, self._message, entities=styles, link_preview_options=NO_PREVIEW
            )
            return
        try:
            sent = await self._bot.send_message(
                self._chat.id,
                frame.text,
                entities=styles,
                link_preview_options=NO_PREVIEW,
                message_thread_id=self._chat.topic or None,
            )
        except error.TimedOut:
            self._next_edit = float("inf")  # It may have arrived, and another would make two.
            raise
        self._message = sent.message_id
        await self._save_message_id(sent.message_id)
