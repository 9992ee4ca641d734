"""Putting a message's phrases of time together as one, which the tool then reads."""

import re

from tools.kit.phrases.finding import FoundTimes
from tools.kit.phrases.patterns import Piece

USUAL_CLOCK_OF_PART = {"morning": "9am", "afternoon": "3pm", "evening": "7pm", "night": "8pm", "nite": "8pm"}
BARE_EARLY_HOUR = re.compile(r"(?:at )?(?:[1-7]|one|two|three|four|five|six|seven)(?::\d\d)?", re.IGNORECASE)
ABOUT_THE_MORNING = re.compile("wake|alarm|breakfast|get up", re.IGNORECASE)


def time_phrase(times: FoundTimes, message: str, *, moves: bool, needs_clock: bool) -> str:
    """The time that a message names, or nothing. Of two that cannot be one, a move takes the last."""
    phrases = list(reversed(times.phrases)) if moves else times.phrases
    by_slot: dict[str, Piece] = {}
    for phrase in phrases:
        slots = {_kind_of(piece) for piece in phrase}
        if not slots & {_kind_of(piece) for piece in by_slot.values()}:
            by_slot |= {piece.slot: piece for piece in phrase}
    clock = by_slot.pop("clock", None)
    words = [piece.text for piece in by_slot.values()]
    part = next((piece.said["part"] for piece in by_slot.values() if "part" in piece.said), "")
    if clock:
        words.append(_with_half_of_day(clock.text, message) if not part else clock.text)
    elif part and needs_clock:
        words.append(f"at {USUAL_CLOCK_OF_PART[part]}")
    return " ".join(words)


def _kind_of(piece: Piece) -> str:
    return "day" if piece.slot in ("date", "weekday", "span") else piece.slot


def _with_half_of_day(clock: str, message: str) -> str:
    """Read "at 5" as a person would, where no word says more. The receipt shows what was taken."""
    if not BARE_EARLY_HOUR.fullmatch(clock):
        return clock
    return f"{clock} am" if ABOUT_THE_MORNING.search(message) else f"{clock} pm"
