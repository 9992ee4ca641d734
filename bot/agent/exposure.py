"""Which outside text a prompt holds, and whether its answer counts as such."""

from collections.abc import Sequence

from bot.models.base import Turn
from memory.hits import FORWARD, PAGE, Hit
from memory.words import terms
from tools.kit.context import Context
from tools.kit.exposure import Exposure, OutsideText
from tools.kit.links import LINK

OPENING_TERMS = 3


def exposure_of(ctx: Context, history: Sequence[Turn], turn: Turn) -> Exposure:
    turns = [*history, turn]
    is_old = any(each.outside or each.recalls_outside or each.second_hand for each in turns)
    outside = OutsideText.NONE
    if brought_outside_text(turn) or (is_old and ctx.scheduled):
        outside = OutsideText.NEW
    elif is_old:
        outside = OutsideText.OLD
    by_others = any(each.by_others or any(result.by_others for result in each.results) for each in turns)
    return Exposure(outside, by_others and ctx.viewer.private, typed="" if ctx.scheduled else turn.text)


def brought_outside_text(turn: Turn) -> bool:
    return turn.outside or any(result.outside for result in turn.results)


def holds_first_hand_text(history: Sequence[Turn], turn: Turn) -> bool:
    """Whether the prompt has outside text other than the answers that were written beside some.

    Those answers do not pass that on to further ones, or one forward would mark a chat for ever.
    """
    return brought_outside_text(turn) or turn.recalls_outside or any(each.outside for each in history)


def note_recalled(ctx: Context, turn: Turn, hits: Sequence[Hit]) -> None:
    """Note in a turn which memories it has recalled, and whose words those are."""
    outside = [hit for hit in hits if hit.outside]
    turn.recalled_ids = [hit.id for hit in hits]
    turn.second_hand = any(hit.kind == "answer" for hit in outside)
    turn.recalls_outside = any(hit.kind != "answer" for hit in outside)
    turn.by_others = any(hit.author != ctx.user.id for hit in hits)
    # Not those in an answer, which the model may have put together.
    supplied = [hit.origin or "" for hit in hits if hit.kind == PAGE] + [
        hit.text for hit in hits if hit.kind == FORWARD
    ]
    turn.recalled_links = " ".join(link for text in supplied for link in LINK.findall(text))


def is_in_history(quote: str, history: Sequence[Turn]) -> bool:
    """Whether a message of the bot's begins as one that the history has, which then says if it is outside text.

    A listing's note does not say so: it may be cut short, or be that of a later listing.
    """
    opening = set(terms(quote.partition("\n")[0])[:OPENING_TERMS])
    whole = [turn for turn in reversed(history) if not turn.listing]
    return any(opening <= set(terms(f"{turn.heading} {turn.quoted} {turn.answer}")) for turn in whole)
