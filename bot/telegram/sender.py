"""Turning an outgoing message into Bot API calls."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    KeyboardButton,
    LinkPreviewOptions,
    ReplyKeyboardMarkup,
    error,
)

from bot.messages import Banned, Blocked, Refused
from tools.kit.messages import Chat, File, Outgoing

from .client import entities, says, translated_errors
from .markdown import render
from .styled import Span, Styled, split, units

NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
CAPTION = 1024
CONFIRMING_SECONDS = 60  # A send that is given up has often arrived, and then comes twice.
SLOW_TO_RENDER = 4000  # characters


async def sends(bot: Bot, chat: Chat, message: Outgoing) -> Sequence[Callable[[], Awaitable[None]]]:
    long = len(message.markdown) > SLOW_TO_RENDER
    pieces = await asyncio.to_thread(_pieces, message) if long else _pieces(message)
    keyboard = _keyboard(message)
    if message.file and sum(units(piece.text) for piece in pieces) <= CAPTION and len(pieces) <= 1:
        return [partial(_send_file, bot, chat, message.file, pieces[0] if pieces else Styled(), keyboard)]
    if not pieces and message.edit:
        return [partial(_replace_buttons, bot, chat, message.edit, keyboard)]
    first = [partial(_send_file, bot, chat, message.file, Styled(), None)] if message.file else []
    return first + [
        partial(
            _send_text, bot, chat, piece, keyboard if piece is pieces[-1] else None, None if place else message.edit
        )
        for place, piece in enumerate(pieces)
    ]


def _pieces(message: Outgoing) -> list[Styled]:
    styled = render(message.markdown)
    styled += Styled(("\n\n" if styled.text and message.text else "") + message.text)
    if message.mention:
        user, name = message.mention
        styled = Styled(f"{name} ", [Span("text_link", 0, len(name), f"tg://user?id={user}")]) + styled
    return split(styled)


def _keyboard(message: Outgoing) -> InlineKeyboardMarkup | ReplyKeyboardMarkup | None:
    if message.buttons:
        return InlineKeyboardMarkup(
            [
                [InlineKeyboardButton(b.label, url=b.url or None, callback_data=b.action or None) for b in row]
                for row in message.buttons
            ]
        )
    if message.ask_location:
        return ReplyKeyboardMarkup([[KeyboardButton("📍", request_location=True)]], True, one_time_keyboard=True)
    return None


async def _send_text(bot: Bot, chat: Chat, piece: Styled, keyboard: Any, edit: int | None) -> None:
    fields = {"entities": entities(piece) or None, "reply_markup": keyboard, "link_preview_options": NO_PREVIEW}
    if edit:
        try:
            with translated_errors():
                await bot.edit_message_text(piece.text, chat.id, edit, **fields)
            return
        except error.BadRequest as refusal:
            if says(refusal, "not modified"):
                return
        await _quietly(bot.delete_message(chat.id, edit))  # So that the new message is the only one.
    await _in_any_form(partial(bot.send_message, chat.id, piece.text), message_thread_id=chat.topic or None, **fields)


async def _send_file(bot: Bot, chat: Chat, file: File, caption: Styled, keyboard: Any) -> None:
    fields = {"caption": caption.text or None, "caption_entities": entities(caption) or None, "reply_markup": keyboard}
    fields |= {"filename": file.name, "message_thread_id": chat.topic or None}
    send: Any = {"document": bot.send_document, "photo": bot.send_photo, "voice": bot.send_voice}[file.kind]
    try:
        await _in_any_form(partial(send, chat.id, file.content), **fields)
    except Banned:
        raise
    except (Refused, Blocked):  # A group can forbid photos or voice notes alone.
        if file.kind == "document":
            raise
        await _in_any_form(partial(bot.send_document, chat.id, file.content), **fields)


async def _in_any_form(send: Callable[..., Awaitable[object]], **fields: Any) -> None:
    """Send, leaving out whatever Telegram objects to, for as long as there is something to leave out."""
    while True:
        try:
            with translated_errors():
                await send(**fields, read_timeout=CONFIRMING_SECONDS)
            return
        except error.BadRequest as refusal:
            suspects = ["entities", "caption_entities", "reply_markup", "message_thread_id"]
            if says(refusal, "thread", "topic"):
                suspects.insert(0, "message_thread_id")
            elif says(refusal, "button", "markup"):
                suspects.insert(0, "reply_markup")
            if not (suspect := next((name for name in suspects if fields.get(name)), None)):
                raise Refused from None
            del fields[suspect]


async def _replace_buttons(bot: Bot, chat: Chat, message: int, keyboard: Any) -> None:
    await _quietly(bot.edit_message_reply_markup(chat.id, message, reply_markup=keyboard))


async def _quietly(call: Awaitable[object]) -> None:
    """For tidying up, where a message that is gone or unchanged is as good as done."""
    try:
        with translated_errors():
            await call
    except error.BadRequest:
        pass
