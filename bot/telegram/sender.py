"""Turning an outgoing message into Bot API calls."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, TypeAlias, cast

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InputFile,
    KeyboardButton,
    LinkPreviewOptions,
    Message,
    ReplyKeyboardMarkup,
    error,
)

from bot.messages import Banned, Blocked, Refused, Send
from tools.kit.messages import Button, Chat, File, Outgoing
from tools.kit.spool import ContentReader

from .client import entities, message_contains, translated_errors
from .markdown import render
from .styled import Span, Styled, split, units

NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
LONGEST_CAPTION = 1024  # UTF-16 units
CONFIRMING_SECONDS = 60  # A send that is given up has often arrived, and then comes twice.
SLOW_TO_RENDER = 4000  # characters
OPTIONAL_FIELDS = ("entities", "caption_entities", "reply_markup", "message_thread_id")  # in the order of dropping

Keyboard: TypeAlias = InlineKeyboardMarkup | ReplyKeyboardMarkup | None
Method: TypeAlias = Callable[..., Awaitable[Message]]  # of the Bot API


async def sends(bot: Bot, chat: Chat, message: Outgoing) -> Sequence[Send]:
    """The calls that deliver a message, in order. The first text replaces `message.edit`; the last has the buttons."""
    if len(message.markdown) > SLOW_TO_RENDER:
        pieces = await asyncio.to_thread(_pieces, message)
    else:
        pieces = _pieces(message)
    keyboard = _keyboard(message)
    if message.file and len(pieces) <= 1:
        caption = pieces[0] if pieces else Styled()
        if units(caption.text) <= LONGEST_CAPTION:
            return [partial(_send_file, bot, chat, message.file, caption, keyboard)]
    if not pieces and message.edit:
        return [partial(_replace_buttons, bot, chat, message.edit, keyboard)]
    if message.only_edit and message.edit:
        return [partial(_edit_text, bot, chat, pieces[0], keyboard, message.edit)]
    calls: list[Send] = []
    if message.file:
        calls.append(partial(_send_file, bot, chat, message.file, Styled(), None))
    for piece in pieces:
        edit = message.edit if piece is pieces[0] else None
        piece_keyboard = keyboard if piece is pieces[-1] else None
        calls.append(partial(_send_text, bot, chat, piece, piece_keyboard, edit, silent=message.silent))
    return calls


def _pieces(message: Outgoing) -> list[Styled]:
    styled = render(message.markdown)
    gap = "\n\n" if styled.text and message.text else ""
    body = styled + Styled(gap + message.text)
    styled = body
    for user, name in reversed([message.mention, *message.also_mentioned] if message.mention else []):
        link = Span("text_link", 0, len(name), f"tg://user?id={user}")
        gap = " " if styled is body else ", "
        styled = Styled(name + gap, [link]) + styled
    return split(styled)


def _keyboard(message: Outgoing) -> Keyboard:
    if message.buttons:
        return InlineKeyboardMarkup([_inline_row(row) for row in message.buttons])
    if message.ask_location:
        button = KeyboardButton("📍", request_location=True)
        return ReplyKeyboardMarkup([[button]], resize_keyboard=True, one_time_keyboard=True)
    return None


def _inline_row(row: list[Button]) -> list[InlineKeyboardButton]:
    return [
        InlineKeyboardButton(button.label, url=button.url or None, callback_data=button.action or None)
        for button in row
    ]


async def _send_text(
    bot: Bot, chat: Chat, piece: Styled, keyboard: Keyboard, edit: int | None, *, silent: bool
) -> int | None:
    if edit:
        if await _edit_text(bot, chat, piece, keyboard, edit):
            return edit
        await _ignore_refusal(bot.delete_message(chat.id, edit))  # So that the new message is the only one.
    sent = await _send_in_any_form(
        partial(bot.send_message, chat.id, piece.text),
        message_thread_id=chat.topic or None,
        entities=entities(piece) or None,
        reply_markup=keyboard,
        link_preview_options=NO_PREVIEW,
        disable_notification=silent or None,
    )
    return sent.message_id


async def _edit_text(bot: Bot, chat: Chat, piece: Styled, keyboard: Keyboard, message: int) -> int | None:
    """Replace a message, and return its id. None if Telegram refuses, as when it has been deleted."""
    try:
        with translated_errors():
            await bot.edit_message_text(
                piece.text,
                chat.id,
                message,
                entities=entities(piece) or None,
                reply_markup=_as_inline(keyboard),
                link_preview_options=NO_PREVIEW,
            )
    except error.BadRequest as refusal:
        if not message_contains(refusal, "not modified"):
            return None
    return message


async def _send_file(bot: Bot, chat: Chat, file: File, caption: Styled, keyboard: Keyboard) -> None:
    fields = {
        "caption": caption.text or None,
        "caption_entities": entities(caption) or None,
        "reply_markup": keyboard,
        "message_thread_id": chat.topic or None,
    }
    upload = InputFile(cast(IO[bytes], ContentReader(file.content)), file.name, read_file_handle=False)
    methods: dict[str, Method] = {"document": bot.send_document, "photo": bot.send_photo, "voice": bot.send_voice}
    try:
        await _send_in_any_form(partial(methods[file.kind], chat.id, upload), **fields)
    except Banned:
        raise
    except (Refused, Blocked):  # A group can forbid photos or voice notes alone.
        if file.kind == "document":
            raise
        await _send_in_any_form(partial(bot.send_document, chat.id, upload), **fields)


async def _send_in_any_form(send: Method, **fields: object) -> Message:
    """Send, leaving out whatever Telegram objects to, for as long as there is something to leave out."""
    while True:
        try:
            with translated_errors():
                return await send(**fields, read_timeout=CONFIRMING_SECONDS)
        except error.BadRequest as refusal:
            present = [name for name in _suspect_fields(refusal) if fields.get(name)]
            if not present:
                raise Refused from None
            del fields[present[0]]


def _suspect_fields(refusal: error.BadRequest) -> tuple[str, ...]:
    """The fields that may have caused a refusal, the likeliest first."""
    if message_contains(refusal, "thread", "topic"):
        return ("message_thread_id", *OPTIONAL_FIELDS)
    if message_contains(refusal, "button", "markup"):
        return ("reply_markup", *OPTIONAL_FIELDS)
    return OPTIONAL_FIELDS


async def _replace_buttons(bot: Bot, chat: Chat, message: int, keyboard: Keyboard) -> None:
    await _ignore_refusal(bot.edit_message_reply_markup(chat.id, message, reply_markup=_as_inline(keyboard)))


def _as_inline(keyboard: Keyboard) -> InlineKeyboardMarkup | None:
    """Type a keyboard as the library's edits want it. Its kind is not checked, since a refused edit is handled."""
    return cast(InlineKeyboardMarkup | None, keyboard)


async def _ignore_refusal(call: Awaitable[object]) -> None:
    """Make a call that tidies up, for which a message that is gone or unchanged is as good as done."""
    with suppress(error.BadRequest), translated_errors():
        await call
