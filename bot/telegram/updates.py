"""A Telegram message or tap as an Incoming."""

import mimetypes
import re
import time
from itertools import islice

from telegram import (
    CallbackQuery,
    ExternalReplyInfo,
    InlineKeyboardMarkup,
    Location,
    MaybeInaccessibleMessage,
    Message,
    MessageEntity,
    MessageOrigin,
    User,
    Venue,
)

from bot.messages import NOBODY, Incoming, Media
from tools.kit.messages import Button, Chat

from .rich import rich_files, rich_text

COMMAND = re.compile(r"/([A-Za-z0-9_]{1,64})(?:@(\w+))?(?:\s+|$)")
UNREAD_KINDS = ("contact", "dice", "game", "story", "checklist", "paid_media", "invoice", "giveaway")
MOST_RICH_FILES = 10  # As many as an album has.
PHOTO_SIDE = 1600  # Models scale a larger one down anyway.


def read_tap(query: CallbackQuery) -> Incoming | None:
    if not query.message or not query.data:
        return None
    incoming = _from(query.from_user, query.message, time.time())
    incoming.kind, incoming.text = "tap", query.data
    markup: InlineKeyboardMarkup | None = getattr(query.message, "reply_markup", None)
    incoming.buttons = [
        [Button(button.text, str(button.callback_data or ""), button.url or "") for button in row]
        for row in (markup.inline_keyboard if markup else [])
    ]
    return incoming


def read_message(message: Message, me: User) -> tuple[Incoming, bool] | None:
    """The message, and whether it is addressed to the bot. None for a notice, or a command to another bot."""
    if not message.from_user or message.is_automatic_forward:
        return None
    incoming = _from(message.from_user, message, (message.edit_date or message.date).timestamp())
    incoming.user = NOBODY if message.sender_chat else incoming.user
    incoming.media, incoming.album = _media(message), message.media_group_id or ""
    if location := _location(message):
        incoming.location = (location.latitude, location.longitude)
    text = _with_links(message)
    replied = message.reply_to_message
    replied = (
        None if replied and replied.forum_topic_created else replied
    )  # Every message in a topic "replies" to that.
    addressed = message.chat.type == "private" or bool(replied and replied.from_user and replied.from_user.id == me.id)
    mention = re.compile(rf"(?<!\w)@{me.username}\b", re.I)

    if message.forward_origin:
        incoming.quote, incoming.quoted_from = text, f"{_origin(message.forward_origin)}, forwarded"
        incoming.outside = incoming.quoted_media = True
    elif command := COMMAND.match(text):
        if command[2] and command[2].lower() != (me.username or "").lower():
            return None
        addressed |= bool(command[2])
        incoming.text = text[command.end() :]
        if not incoming.media:
            incoming.kind, incoming.command = "command", command[1].lower()
        elif incoming.text:  # A caption goes to the agent, which needs the command to know what is wanted.
            incoming.text = f"/{command[1]} {incoming.text}"
            incoming.off_record = command[1].lower() == "translate"
    else:
        addressed |= bool(mention.search(text))
        incoming.text = re.sub(rf"^\s*{mention.pattern}[,:]?\s*", "", text, flags=re.I)
    incoming.mentioned = _mentioned(message, replied, me)
    _add_quote(incoming, message, replied, me)

    if message.sticker or message.animation:
        incoming.kind, incoming.media = "sticker", []
    elif message.poll:
        incoming.kind = "poll"
    elif not (text or incoming.media or incoming.location):
        if not any(getattr(message, kind) for kind in UNREAD_KINDS) and not message.api_kwargs:
            return None  # A notice. What the library does not know is in `api_kwargs`.
        incoming.kind = "other"
    return incoming, addressed


def chat_of(message: MaybeInaccessibleMessage) -> Chat:
    in_topic = isinstance(message, Message) and message.is_topic_message
    return Chat(message.chat.id, getattr(message, "message_thread_id", 0) or 0 if in_topic else 0)


def _from(user: User, message: MaybeInaccessibleMessage, at: float) -> Incoming:
    language = (user.language_code or "").partition("-")[0].lower()
    return Incoming(chat_of(message), user.id, at, name=user.full_name, language=language, message=message.message_id)


def words_of(message: Message) -> str:
    if rich := message.api_kwargs.get("rich_message"):
        return rich_text(rich)
    if message.venue:
        return _venue(message.venue)
    return message.text or message.caption or ""


def _location(message: Message | ExternalReplyInfo) -> Location | None:
    return message.venue.location if message.venue else message.location


def _with_position(words: str, quoted: Message | ExternalReplyInfo) -> str:
    if location := _location(quoted):
        return f"{words or '📍'} ({location.latitude:.3f}, {location.longitude:.3f})"
    return words


def _venue(venue: Venue) -> str:
    return "📍 " + ", ".join(filter(None, [venue.title, venue.address]))


def _with_links(message: Message) -> str:
    """Its words, with the address of any link that hides behind them."""
    entities = message.entities or message.caption_entities
    return "\n".join([words_of(message), *(entity.url for entity in entities if entity.url)])


def _add_quote(incoming: Incoming, message: Message, replied: Message | None, me: User) -> None:
    if replied:
        author = replied.from_user
        own = bool(author and author.id in (incoming.user, me.id)) and not replied.forward_origin
        incoming.quote = message.quote.text if message.quote else _with_position(_with_links(replied), replied)
        incoming.quoted_from = "you" if author and author.id == me.id else author.full_name if author else "a channel"
        incoming.outside |= not own
        # Asking about an earlier photo or recording brings it back for this turn.
        if not incoming.media and not (replied.sticker or replied.animation):
            incoming.media = [m for m in _media(replied) if m.kind != "document" or m.mime == "application/pdf"]
            incoming.quoted_media = bool(incoming.media)
    elif message.external_reply:
        venue = message.external_reply.venue
        place = _with_position(_venue(venue) if venue else "", message.external_reply)
        incoming.quote = message.quote.text if message.quote else place
        incoming.quoted_from, incoming.outside = _origin(message.external_reply.origin), True


def _origin(origin: MessageOrigin) -> str:
    for field in ("sender_user", "sender_chat", "chat"):
        if source := getattr(origin, field, None):
            return str(source.full_name or source.title)
    return str(getattr(origin, "sender_user_name", "someone"))


def _mentioned(message: Message, replied: Message | None, me: User) -> dict[str, int]:
    people = [entity.user for entity in message.entities if entity.type == MessageEntity.TEXT_MENTION]
    people.append(replied.from_user if replied else None)
    return {person.full_name: person.id for person in people if person and person.id != me.id}


def _media(message: Message) -> list[Media]:
    if rich := message.api_kwargs.get("rich_message"):
        envelope = {"message_id": 0, "date": 0, "chat": message.chat.to_dict()}
        alone = (Message.de_json(envelope | {field: file}) for field, file in islice(rich_files(rich), MOST_RICH_FILES))
        return [media for each in alone for media in _media(each)]
    if message.photo:
        fitting = [size for size in message.photo if max(size.width, size.height) <= PHOTO_SIDE] or message.photo
        photo = max(fitting, key=lambda size: size.width * size.height)
        return [Media(photo.file_id, "photo", "image/jpeg", photo.file_size or 0)]
    for file, kind, usual in (
        (message.voice, "voice", "audio/ogg"),
        (message.video_note, "voice", "video/mp4"),
        (message.audio, "audio", "audio/mpeg"),
        (message.video, "video", "video/mp4"),
        (message.document, "document", "application/octet-stream"),
    ):
        if file:
            name, mime = getattr(file, "file_name", None) or "", getattr(file, "mime_type", None)
            if mime in (None, "application/octet-stream"):
                mime = mimetypes.guess_type(name)[0]
            return [Media(file.file_id, kind, mime or usual, file.file_size or 0, name)]  # type: ignore[arg-type]
    return []
