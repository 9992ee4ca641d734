"""Albums and split pastes: several updates that are one message."""

from dataclasses import replace

from bot.messages import Incoming

QUIET_SECONDS = 0.8
LONG_PASTE = 3500  # Telegram's apps cut a long text somewhere short of 4,096 characters.


def may_continue(incoming: Incoming) -> bool:
    return (
        incoming.kind == "message" and not incoming.edited and bool(incoming.album or len(incoming.text) >= LONG_PASTE)
    )


def continues(last: Incoming, following: Incoming) -> bool:
    if not may_continue(last) or following.kind != "message" or following.user != last.user or following.edited:
        return False
    return following.album == last.album if last.album else not following.media and following.at - last.at <= 3


def joined(pieces: list[Incoming]) -> Incoming:
    return replace(
        pieces[0],
        text="\n".join(piece.text for piece in pieces if piece.text),
        quote="\n".join(dict.fromkeys(piece.quote for piece in pieces if piece.quote)),
        media=[media for piece in pieces for media in piece.media],
        outside=any(piece.outside for piece in pieces),
    )
