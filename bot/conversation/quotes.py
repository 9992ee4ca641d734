"""What a message replies to or forwards."""

from dataclasses import replace

from bot.agent import prompt
from bot.messages import Incoming
from tools.kit.context import Context


def quotes_in(incoming: Incoming, heard: str) -> list[Incoming]:
    """The pieces of a message that quote something. The words `heard` in a quoted recording join its quote."""
    quotes = incoming.with_quotes
    for place, piece in enumerate(quotes):
        if heard and any(media.kind == "voice" for media in piece.media):
            quotes[place] = replace(piece, quote=f"{piece.quote}\n{heard}".strip())
            break
    return quotes


def as_quotation(ctx: Context, piece: Incoming) -> str:
    written = prompt.local_time(ctx, piece.forwarded_at) if piece.forwarded_at else ""
    return prompt.quoted(piece.quoted_from, piece.quote, written)


def brings_outside_text(ctx: Context, incoming: Incoming) -> bool:
    """Whether a message quotes a stranger or has an attachment. A reply to someone whom the owner let in does not."""
    if any(media.kind != "voice" for media in incoming.media):
        return True
    return any(_quotes_a_stranger(ctx, piece) for piece in (incoming, *incoming.quoting_pieces))


def _quotes_a_stranger(ctx: Context, piece: Incoming) -> bool:
    if piece.quoted_user:
        return ctx.distrusts([piece.quoted_user])
    return piece.outside
