"""Stopping a call for a tap, and holding a tapped call to its card."""

from sqlalchemy import func, select

from memory.store.database import Reader
from memory.store.tables import receipts

from .context import Card, Context
from .errors import CardOutdated, NeedsTap, Rehearsed
from .exposure import OutsideText, Stakes, reason_to_wait
from .own_words import has_words, mentions


async def guard(ctx: Context, reader: Reader, stakes: Stakes, card: Card) -> None:
    """Stop here for a tap if outside text could be what asked for this. After the tap, stop if it has changed."""
    if ctx.card:
        require_as_shown(ctx, card)
        return
    exposure = ctx.exposure
    if not stakes or not (exposure.outside or exposure.by_others):
        return
    overwritten_before = 0
    if stakes.overwritten and exposure.outside is OutsideText.OLD:
        in_this_turn = select(func.sum(receipts.c.overwritten)).where(receipts.c.source == ctx.source)
        overwritten_before = await reader.value(in_this_turn) or 0
    reason = reason_to_wait(exposure, stakes, own_words=_is_asked_for(ctx, card), overwritten_before=overwritten_before)
    if reason:
        raise NeedsTap(card.text or "", card.basis, reason)


def require_as_shown(ctx: Context, card: Card) -> None:
    """Pass only if the tapped card is the one that this call would show now, and this is no rehearsal."""
    assert ctx.card
    if not ctx.card.describes(card):
        raise CardOutdated
    if ctx.card.rehearsing:
        raise Rehearsed


def _is_asked_for(ctx: Context, card: Card) -> bool:
    """Whether the call's words are the user's. One that has none, as a move has, must name what the user named."""
    if has_words(ctx.words):
        return ctx.has_own_words
    if not ctx.exposure.outside:  # Other members' words matter as a way to carry something out, and it carries nothing.
        return True
    first_line = (card.text or "").partition("\n")[0]
    return mentions(ctx.exposure.typed, first_line)
