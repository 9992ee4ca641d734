"""Which calls wait for a tap because outside text could be what asked for them. This is invariant 6's table."""

from dataclasses import dataclass
from enum import IntEnum

from .language import N_

MOST_ROWS_UNASKED = 3  # That one turn may overwrite or delete while older outside text is in its prompt.

# Why a card asks.
ACTS_OUTSIDE = N_("This acts outside our chat, so it waits for your tap:")
TEXT_IS_NEW = N_("I have just read text that someone else wrote, so this waits for your tap:")
NOT_OWN_WORDS = N_("These are not your own words, and I have read other people's, so this waits for your tap:")
MANY_ROWS = N_("This changes a lot at once, and I have read other people's text, so it waits for your tap:")


class OutsideText(IntEnum):
    NONE = 0
    OLD = 1  # It is only in the history, or was recalled.
    NEW = 2  # It came in this turn, or nobody is there because the run is scheduled.


@dataclass(frozen=True)
class Exposure:
    """What the prompt held when the model chose a call."""

    outside: OutsideText = OutsideText.NONE
    by_others: bool = False  # A private turn has what other members wrote.
    typed: str = ""  # What the user typed or spoke in this turn.


@dataclass
class Stakes:
    """What a call does. One that only adds, appends or ticks in the chat's own space has none."""

    steers: bool = False  # It bears on later turns or reaches the world: a fact, a task, a setting, a query.
    crosses: bool = False  # It writes to another person or space.
    overwritten: int = 0  # The rows that it overwrites or deletes.

    def __bool__(self) -> bool:
        return self.steers or self.crosses or bool(self.overwritten)


def reason_to_wait(exposure: Exposure, stakes: Stakes, *, own_words: bool, overwritten_before: int) -> str:
    """The line that says why a call needs a tap, or nothing if it does not."""
    if stakes and exposure.outside is OutsideText.NEW:
        return TEXT_IS_NEW
    is_exposed = exposure.outside is OutsideText.OLD
    needs_own_words = (stakes.steers and is_exposed) or (stakes.crosses and (is_exposed or exposure.by_others))
    if needs_own_words and not own_words:
        return NOT_OWN_WORDS
    if stakes.overwritten and is_exposed and overwritten_before + stakes.overwritten > MOST_ROWS_UNASKED:
        return MANY_ROWS
    return ""
