"""Albums and split pastes: several updates that are one message."""

from dataclasses import replace

from bot.messages import Incoming

QUIET_SECONDS = 0.8
LONG_PASTE = 3500  # Telegram's apps cut a long text somewhere short of 4,096 characters.
PASTE_SECONDS = 3  # at most, between the pieces of one paste


def may_continue(incoming: Incoming) -> bool:
    """Whether another piece may follow this one."""
    if incoming.kind != "message" or incoming.edited:
        return False
    return bool(incoming.album) or len(incoming.text) >= LONG_PASTE


def continues(last: Incoming, following: Incoming) -> bool:
    """Whether `following` is the next piece after `last`."""
    if not may_continue(last):
        return False
    if following.kind != "message" or following.user != last.user or following.edited:
        return False
    if last.album:
        return following.album == last.album
    return not following.media and following.at - last.at <= PASTE_SECONDS


def join_pieces(pieces: list[Incoming]) -> Incoming:
    distinct_quotes = dict.fromkeys(piece.quote for piece in pieces if piece.quote)
    return replace(
        pieces[0],
        text="\n".join(piece.text for piece in pieces if piece.text),
        quote="\n".join(distinct_quotes),
        media=[media for piece in pieces for media in piece.media],
        outside=any(piece.outside for piece in pieces),
    )
