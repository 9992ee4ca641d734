"""What an update shows of who is in a group."""

import time

from telegram import CallbackQuery, Chat, ChatMember, ChatMemberUpdated, Message, User

from bot.messages import Sighted, Sighting
from tools.kit.groups import Member

GROUP_TYPES = (Chat.GROUP, Chat.SUPERGROUP)


def as_member(user: User) -> Member:
    return Member(user.id, user.full_name, user.username or "")


def is_present(member: ChatMember) -> bool:
    if member.status == ChatMember.RESTRICTED:
        return bool(getattr(member, "is_member", False))
    return member.status not in (ChatMember.LEFT, ChatMember.BANNED)


def in_message(message: Message, me: User, *, addressed: bool) -> list[Sighting]:
    if message.chat.type not in GROUP_TYPES:
        return []
    at = (message.edit_date or message.date).timestamp()
    gone = message.left_chat_member
    if gone:
        return [_sighting(message.chat, gone, at, "removed the bot" if gone.id == me.id else "left")]
    sightings = [_sighting(message.chat, user, at, "joined") for user in message.new_chat_members if not user.is_bot]
    if message.from_user and not message.sender_chat:
        sightings.append(_sighting(message.chat, message.from_user, at, "addressed" if addressed else "wrote"))
    return sightings


def in_tap(query: CallbackQuery) -> list[Sighting]:
    if not query.message or query.message.chat.type not in GROUP_TYPES:
        return []
    return [_sighting(query.message.chat, query.from_user, time.time(), "addressed")]


def in_change(change: ChatMemberUpdated, me: User) -> list[Sighting]:
    """Read a change of a member's status, which may be the bot's own."""
    if change.chat.type not in GROUP_TYPES:
        return []
    at = change.date.timestamp()
    user = change.new_chat_member.user
    present = is_present(change.new_chat_member)
    if user.id == me.id and present and change.from_user.is_bot:  # An anonymous admin has added it.
        return []
    if user.id == me.id:
        return [_sighting(change.chat, change.from_user, at, "addressed" if present else "removed the bot")]
    return [_sighting(change.chat, user, at, "joined" if present else "left")]


def _sighting(chat: Chat, user: User, at: float, what: Sighted) -> Sighting:
    return Sighting(chat.id, chat.title or "", as_member(user), at, what)
