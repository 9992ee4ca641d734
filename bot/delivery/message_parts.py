"""Turning a message into parts, each with a notice to send in its place if the channel will not take it."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.messages import Channel, Send
from tools.kit.language import _
from tools.kit.messages import Chat, File, Outgoing

from .sending import PartSender

log = logging.getLogger(__name__)


async def parts_of(channel: Channel, chat: Chat, message: Outgoing) -> list[PartSender]:
    """Lay a message out for the channel. Its file, if it has one, is in the first part."""
    sends = await _lay_out(channel, chat, message)
    parts = []
    for number, send in enumerate(sends):
        file = message.file if number == 0 else None
        notice = _notice_in_place_of(message, file, is_only_part=len(sends) == 1)
        send_notice = partial(send_whole, channel, chat, notice)
        parts.append(PartSender(channel, send, send_notice, is_file=bool(file)))
    return parts


def undelivered_notice() -> Outgoing:
    return Outgoing("⚠️ " + _("One of my messages could not be delivered."))


def _notice_in_place_of(message: Outgoing, file: File | None, *, is_only_part: bool) -> Outgoing:
    """What to send if a part of this message, which carries this file or none, cannot be sent."""
    if not file:
        return undelivered_notice()
    warning = "⚠️ " + _("I could not send {name}. This chat may not allow such files.", name=file.name)
    if is_only_part:  # Its caption is still worth having.
        return replace(message, file=None, text=f"{message.text}\n\n{warning}".strip())
    return Outgoing(warning)


async def _lay_out(channel: Channel, chat: Chat, message: Outgoing) -> Sequence[Send]:
    if message.late:
        return [partial(_send_ring, channel, chat, message)]
    try:
        return await channel.parts(chat, message)
    except Exception:
        log.exception("A message could not be laid out, and goes as plain text")
        plain = Outgoing(f"{message.markdown}\n\n{message.text}".strip())
        return [partial(send_whole, channel, chat, plain)]


async def _send_ring(channel: Channel, chat: Chat, message: Outgoing) -> int | None:
    """Send a ring, which is short enough to count as one part.

    It is worded at each try, since an outage can make it late.
    """
    if message.late and time.time() > message.late.after:
        message = replace(message, text=f"{message.text}\n{message.late.line}")
    return await send_whole(channel, chat, message)


async def send_whole(channel: Channel, chat: Chat, message: Outgoing) -> int | None:
    """Send every part of a message, with one try for each, and return the last one's id."""
    message_id = None
    for send in await channel.parts(chat, message):
        message_id = await send()
    return message_id
