"""Messages that one person sends in a burst, which are answered as one."""

from collections.abc import Sequence
from dataclasses import replace

from bot.messages import DOWNLOAD_LIMIT, Incoming

MOST_JOINED = 20
MOST_CHARACTERS = 40_000
STOP_WORDS = frozenset(
    {"stop", "stopp", "halt", "para", "basta", "alto", "arrête", "arrete", "arrêtez", "стоп", "стой", "хватит"}
)


def is_stop_word(incoming: Incoming) -> bool:
    return _is_plain(incoming) and not incoming.media and incoming.text.casefold().strip(" .!¡") in STOP_WORDS


def may_join(first: Incoming, following: Incoming) -> bool:
    """Whether a message can be part of the turn of one before it, which may itself have been joined."""
    if following.user != first.user or not _is_plain(first) or not _is_plain(following):
        return False
    if first.pieces + following.pieces > MOST_JOINED or len(first.text + following.text) > MOST_CHARACTERS:
        return False
    media = [*first.media, *following.media]
    if sum(each.size for each in media) > 2 * DOWNLOAD_LIMIT:
        return False
    # One transcript is made of all recordings, so it must be known whose words they are.
    has_voice = any(each.kind == "voice" for each in media)
    owners = {message.quoted_media for message in (first, following) if message.media}
    return not (has_voice and len(owners) > 1)


def join_burst(messages: Sequence[Incoming]) -> Incoming:
    """One message with all their words and files. Each quote stays apart, with its own sender and date."""
    first = messages[0]
    quoting = [piece for message in messages for piece in message.with_quotes]
    with_media = [message for message in messages if message.media]
    return Incoming(
        first.chat,
        first.user,
        first.at,
        text="\n".join(message.text for message in messages if message.text),
        name=first.name,
        language=first.language,
        message=first.message,
        media=[media for message in messages for media in message.media],
        quoted_media=bool(with_media) and all(message.quoted_media for message in with_media),
        mentioned={name: user for message in messages for name, user in message.mentioned.items()},
        pieces=sum(message.pieces for message in messages),
        quoting_pieces=[replace(piece, text="") for piece in quoting],
    )


def _is_plain(incoming: Incoming) -> bool:
    """Whether it is a person's own message, which the app has nothing else to do with."""
    is_special = incoming.edited or incoming.command or incoming.note or incoming.off_record or incoming.location
    return incoming.kind == "message" and not is_special
