"""The answer as it grows: drafts in a private chat, and sparing edits of one message in a group."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from telegram import Bot, error

from bot.messages import Blocked, Later, Moved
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
    LANDING_SECONDS = 0.7

    def __init__(self, bot: Bot, chat: Chat) -> None:
        self._bot, self._chat = bot, chat
        self._markdown = self._status = ""
        self._paused = False
        self._changed, self._grounded = asyncio.Event(), asyncio.Event()
        self._grounded.set()
        self._task = asyncio.create_task(self._run())

    def show(self, text: str, status: str = "") -> None:
        if self._paused or (text, status) != (self._markdown, self._status):
            self._markdown, self._status = text, status
            self._paused = False
            self._changed.set()

    def pause(self) -> None:
        self._paused = True

    async def close(self) -> None:
        """Let a frame that is on its way land first, or it could show up after the answer."""
        if not self._grounded.is_set():
            await wait_for(self._grounded, self.LANDING_SECONDS)
        self._task.cancel()
        del self._task  # Its traceback leads back here.

    async def _run(self) -> None:
        await asyncio.sleep(self.FIRST_SECONDS)
        while True:
            pause = self.GAP_SECONDS
            self._changed.clear()
            self._grounded.clear()
            try:
                with suppress(error.BadRequest), translated_errors():
                    if not self._paused:
                        await self._send(self._frame())
            except Later as later:
                pause = max(pause, later.seconds or 0)
            except (Blocked, Moved):
                return
            finally:
                self._grounded.set()
            await asyncio.sleep(pause)
            await wait_for(self._changed, self.REFRESH_SECONDS)

    def _frame(self) -> Styled:
        long = len(self._markdown) > SHOWN_CHARACTERS
        frame = render("…" + self._markdown[-SHOWN_CHARACTERS:] if long else self._markdown)
        if self._status:
            line = f"{self._status}…"
            frame += Styled("\n\n" if frame.text else "") + Styled(line, [Span("italic", 0, len(line))])
        return (split(frame) or [Styled()])[-1]

    async def _send(self, frame: Styled) -> None:
        raise NotImplementedError


class Draft(Frames):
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
    """A group takes 20 messages a minute, edits included. The answer itself is the last edit."""

    REFRESH_SECONDS = 3.5  # "typing" shows for 5
    FIRST_EDIT_SECONDS = 1.0
    EDIT_SECONDS = 4.0
    LANDING_SECONDS = 25.0  # Giving up on a first frame that then lands would leave two messages.

    def __init__(self, bot: Bot, chat: Chat, message: int | None, keep: Callable[[int], Awaitable[None]]) -> None:
        super().__init__(bot, chat)
        self._message, self._keep = message, keep
        self._shown, self._next_edit, self._next_typing = "", time.monotonic() + self.FIRST_EDIT_SECONDS, 0.0

    async def _send(self, frame: Styled) -> None:
        chat, now = self._chat, time.monotonic()
        if not self._message and not self._markdown:
            frame = Styled()  # A message for a mere status would notify everyone, and the answer, an edit, nobody.
        if frame.text in ("", self._shown) or now < self._next_edit:
            if not self._message and now >= self._next_typing:
                self._next_typing = now + 4
                await self._bot.send_chat_action(chat.id, "typing", chat.topic or None)
            if frame.text not in ("", self._shown):
                self._changed.set()
            return
        self._shown, self._next_edit = frame.text, now + self.EDIT_SECONDS
        styles = entities(frame) or None
        if self._message:
            await self._bot.edit_message_text(
                frame.text, chat.id, self._message, entities=styles, link_preview_options=NO_PREVIEW
            )
            return
        try:
            sent = await self._bot.send_message(
                chat.id,
                frame.text,
                entities=styles,
                link_preview_options=NO_PREVIEW,
                message_thread_id=chat.topic or None,
            )
        except error.TimedOut:
            self._next_edit = float("inf")  # It may have arrived, and another would make two.
            raise
        self._message = sent.message_id
        await self._keep(sent.message_id)
