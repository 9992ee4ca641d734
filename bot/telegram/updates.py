"""A Telegram message or tap as an Incoming."""

import mimetypes
import re
import time
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from telegram import (
    Audio,
    CallbackQuery,
    Contact,
    Document,
    ExternalReplyInfo,
    InlineKeyboardMarkup,
    Location,
    MaybeInaccessibleMessage,
    Message,
    MessageEntity,
    MessageOrigin,
    Update,
    User,
    Venue,
    Video,
    VideoNote,
    Voice,
)

from bot.messages import NOBODY, Incoming, Media, MediaKind
from memory.json_types import JsonObject
from tools.files.parsers.cards import card_text
from tools.kit.messages import Button, Chat

from .rich import rich_files, rich_text
from .sightings import GROUP_TYPES, is_present

COMMAND = re.compile(r"/([A-Za-z0-9_]{1,64})(?:@(\w+))?(?:\s+|$)")
UNREAD_KINDS = ("dice", "game", "story", "checklist", "paid_media", "invoice", "giveaway")
SHARED_CONTACT = "a contact card"
MOST_RICH_FILES = 10  # As many as an album has.
PHOTO_SIDE = 1600  # Models scale a larger one down anyway.


class ReadMessage(NamedTuple):
    incoming: Incoming
    addressed: bool  # to the bot


def read_tap(query: CallbackQuery) -> Incoming | None:
    if not query.message or not query.data:
        return None
    incoming = _empty_incoming(query.from_user, query.message, time.time())
    incoming.kind = "tap"
    incoming.text = query.data
    markup: InlineKeyboardMarkup | None = getattr(query.message, "reply_markup", None)
    if markup:
        for row in markup.inline_keyboard:
            buttons = [Button(button.text, str(button.callback_data or ""), button.url or "") for button in row]
            incoming.buttons.append(buttons)
    return incoming


def read_joining(update: Update, me: User) -> Incoming | None:
    """Read the bot's being added to a group as /start from whoever added it. None for any other update."""
    change = update.my_chat_member
    message = update.message
    if change and not is_present(change.old_chat_member) and is_present(change.new_chat_member):
        chat = change.chat
        adder = change.from_user
    elif message and message.from_user and (message.group_chat_created or me in message.new_chat_members):
        chat = message.chat
        adder = message.from_user
    else:
        return None
    if chat.type not in GROUP_TYPES or adder.is_bot:  # An anonymous admin stands in as a bot.
        return None
    language = _language_of(adder)
    return Incoming(
        Chat(chat.id), adder.id, time.time(), kind="command", command="start", name=adder.full_name, language=language
    )


def read_message(message: Message, me: User) -> ReadMessage | None:
    """Read a message. None for a notice, or a command to another bot."""
    if not message.from_user or message.is_automatic_forward:
        return None
    written = message.edit_date or message.date
    incoming = _empty_incoming(message.from_user, message, written.timestamp())
    if message.edit_date:
        incoming.first_written = message.date.timestamp()
    if message.sender_chat:
        incoming.user = NOBODY
    incoming.media = _media(message)
    incoming.album = message.media_group_id or ""
    location = _location(message)
    if location:
        incoming.location = (location.latitude, location.longitude)

    text = _words_with_links(message)
    command = COMMAND.match(text)
    if message.forward_origin:
        names_bot = False
        _add_forward(incoming, text, message.forward_origin)
    elif message.contact:  # Its words are not the user's, and are remembered as a forward's are.
        names_bot = False
        _add_contact(incoming, text)
    elif command:
        name, bot_name = command.groups()
        if bot_name and bot_name.lower() != (me.username or "").lower():
            return None
        names_bot = bool(bot_name)
        _add_command(incoming, name, text[command.end() :])
    else:
        mention = rf"(?<!\w)@{me.username}\b"
        names_bot = bool(re.search(mention, text, flags=re.I))
        incoming.text = re.sub(rf"^\s*{mention}[,:]?\s*", "", text, flags=re.I)

    replied = _replied_to(message)
    incoming.mentioned = _mentioned(message, replied, me)
    is_quote = bool(message.forward_origin or message.contact)
    if replied and not is_quote:
        _add_reply(incoming, message, replied, me)
    elif message.external_reply and not is_quote:
        _add_external_reply(incoming, message, message.external_reply)

    if message.sticker or message.animation:
        incoming.kind = "sticker"
        incoming.media = []
    elif message.poll:
        incoming.kind = "poll"
    elif not (text or incoming.media or incoming.location):
        if _is_notice(message):
            return None
        incoming.kind = "other"
    replies_to_bot = bool(replied and replied.from_user and replied.from_user.id == me.id)
    return ReadMessage(incoming, addressed=message.chat.type == "private" or replies_to_bot or names_bot)


def _chat_of(message: MaybeInaccessibleMessage) -> Chat:
    if isinstance(message, Message) and message.is_topic_message:
        return Chat(message.chat.id, message.message_thread_id or 0)
    return Chat(message.chat.id)


def _empty_incoming(user: User, message: MaybeInaccessibleMessage, at: float) -> Incoming:
    language = _language_of(user)
    return Incoming(_chat_of(message), user.id, at, name=user.full_name, language=language, message=message.message_id)


def _language_of(user: User) -> str:
    return (user.language_code or "").partition("-")[0].lower()


def _replied_to(message: Message) -> Message | None:
    replied = message.reply_to_message
    if replied and replied.forum_topic_created:  # Every message in a topic "replies" to that.
        return None
    return replied


def _is_notice(message: Message) -> bool:
    """Whether a message with no words, files or place is Telegram's own, and not of a kind that we do not read."""
    if message.api_kwargs:  # What the library does not know is here.
        return False
    return not any(getattr(message, kind) for kind in UNREAD_KINDS)


def words_of(message: Message) -> str:
    rich = message.api_kwargs.get("rich_message")
    if rich:
        return rich_text(rich)
    if message.venue:
        return _venue(message.venue)
    if message.contact:
        return _contact(message.contact)
    return message.text or message.caption or ""


def _location(message: Message | ExternalReplyInfo) -> Location | None:
    return message.venue.location if message.venue else message.location


def _with_position(words: str, quoted: Message | ExternalReplyInfo) -> str:
    location = _location(quoted)
    if location:
        return f"{words or '📍'} ({location.latitude:.3f}, {location.longitude:.3f})"
    return words


def _venue(venue: Venue) -> str:
    return "📍 " + ", ".join(part for part in (venue.title, venue.address) if part)


def _contact(contact: Contact) -> str:
    name = " ".join(filter(None, (contact.first_name, contact.last_name)))
    return "\n".join(filter(None, (f"👤 {name}, {contact.phone_number}", card_text(contact.vcard or ""))))


def _add_contact(incoming: Incoming, text: str) -> None:
    incoming.quote = text
    incoming.forwarded_from = SHARED_CONTACT
    incoming.forwarded_at = incoming.at
    incoming.quoted_from = SHARED_CONTACT
    incoming.outside = True


def _words_with_links(message: Message) -> str:
    """A message's words, and the address of any link that hides behind them."""
    entities = message.entities or message.caption_entities
    addresses = [entity.url for entity in entities if entity.url]
    return "\n".join([words_of(message), *addresses])


def _add_forward(incoming: Incoming, text: str, origin: MessageOrigin) -> None:
    incoming.quote = text
    incoming.quoted_media = True
    _add_origin(incoming, origin)


def _add_origin(incoming: Incoming, origin: MessageOrigin) -> None:
    incoming.forwarded_from = _origin_name(origin)
    incoming.forwarded_at = origin.date.timestamp()
    incoming.quoted_from = f"{incoming.forwarded_from}, forwarded"
    incoming.outside = True


def _add_command(incoming: Incoming, name: str, argument: str) -> None:
    if not incoming.media:
        incoming.kind = "command"
        incoming.command = name.lower()
        incoming.text = argument
    elif argument:  # A caption goes to the agent, which needs the command to know what is wanted.
        incoming.text = f"/{name} {argument}"
        incoming.off_record = name.lower() == "translate"


def _add_reply(incoming: Incoming, message: Message, replied: Message, me: User) -> None:
    if message.quote:
        incoming.quote = message.quote.text
    else:
        incoming.quote = _with_position(_words_with_links(replied), replied)
    author = replied.from_user
    incoming.quoted_from = _author_name(author, me)
    if replied.forward_origin:
        _add_origin(incoming, replied.forward_origin)
    elif author and author.id == me.id:
        incoming.quotes_bot = True
        incoming.replied_message = replied.message_id
    elif author and not replied.sender_chat and not replied.via_bot:
        incoming.quoted_user = author.id
        incoming.outside = author.id != incoming.user
    else:
        incoming.outside = True
    # Asking about an earlier photo or recording brings it back for this turn. In a group, a document may be new.
    brings_documents = message.chat.type in GROUP_TYPES and not incoming.quotes_bot
    if not incoming.media and not (replied.sticker or replied.animation):
        incoming.media = [
            replace(media, replied_to=True)
            for media in _media(replied)
            if media.kind != "document" or media.mime == "application/pdf" or brings_documents
        ]
        incoming.quoted_media = bool(incoming.media)


def _add_external_reply(incoming: Incoming, message: Message, replied: ExternalReplyInfo) -> None:
    """Quote a message from another chat."""
    if message.quote:
        incoming.quote = message.quote.text
    else:
        venue = _venue(replied.venue) if replied.venue else ""
        incoming.quote = _with_position(venue, replied)
    incoming.quoted_from = _origin_name(replied.origin)
    incoming.outside = True


def _author_name(author: User | None, me: User) -> str:
    if not author:
        return "a channel"
    if author.id == me.id:
        return "you"
    return author.full_name


def _origin_name(origin: MessageOrigin) -> str:
    for field in ("sender_user", "sender_chat", "chat"):
        source = getattr(origin, field, None)
        if source:
            return str(source.full_name or source.title)
    return str(getattr(origin, "sender_user_name", "someone"))


def _mentioned(message: Message, replied: Message | None, me: User) -> dict[str, int]:
    """The ids, by name, of the people whom a message mentions or replies to."""
    people = [entity.user for entity in message.entities if entity.type == MessageEntity.TEXT_MENTION]
    if replied:
        people.append(replied.from_user)
    return {person.full_name: person.id for person in people if person and person.id != me.id}


def _media(message: Message) -> list[Media]:
    rich = message.api_kwargs.get("rich_message")
    if rich:
        return _rich_media(message, rich)
    if message.photo:
        small_enough = [size for size in message.photo if max(size.width, size.height) <= PHOTO_SIDE]
        photo = max(small_enough or message.photo, key=lambda size: size.width * size.height)
        return [Media(photo.file_id, "photo", "image/jpeg", photo.file_size or 0)]
    if message.voice:
        return [_file_media(message.voice, "voice", "audio/ogg")]
    if message.video_note:
        return [_file_media(message.video_note, "voice", "video/mp4")]
    if message.audio:
        return [_file_media(message.audio, "audio", "audio/mpeg")]
    if message.video:
        return [_file_media(message.video, "video", "video/mp4")]
    if message.document:
        return [_file_media(message.document, "document", "application/octet-stream")]
    return []


def _rich_media(message: Message, rich: JsonObject) -> list[Media]:
    """Read each file of a rich message as if it had come in an ordinary message of its own."""
    envelope = {"message_id": 0, "date": 0, "chat": message.chat.to_dict()}
    media = []
    for field, file in islice(rich_files(rich), MOST_RICH_FILES):
        media += _media(Message.de_json(envelope | {field: file}))
    return media


def _file_media(file: Audio | Document | Video | VideoNote | Voice, kind: MediaKind, usual_mime: str) -> Media:
    name = getattr(file, "file_name", None) or ""
    mime = getattr(file, "mime_type", None)
    if mime in (None, "application/octet-stream"):
        mime = mimetypes.guess_type(name)[0]
    return Media(file.file_id, kind, mime or usual_mime, file.file_size or 0, name)
