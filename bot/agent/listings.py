"""A listing that the user has been shown, as a note for the history."""

from collections.abc import Sequence
from dataclasses import replace

from bot.models.base import Turn
from tools.kit.listings import ShownLine

from .history import as_note

MOST_BYTES = 2000
LONGEST_LINE = 140
KEPT_ENDING = 50  # Of a line that is shortened, which has the time and the group.


def listing_note(command: str, lines: Sequence[ShownLine]) -> Turn:
    """The first lines that fit, with their ids. It is outside text only if one of those is."""
    lines = [line for line in lines if line.text.strip()]
    texts = [f"/{command}"]
    told: list[ShownLine] = []
    for line in lines:
        text = _for_model(line)
        if len("\n".join([*texts, text]).encode()) > MOST_BYTES:
            texts.append(f"(and {len(lines) - len(told)} more lines)")
            break
        texts.append(text)
        told.append(line)
    note = as_note("\n".join(texts), outside=any(line.outside for line in told))
    return replace(note, listing=command, by_others=any(line.by_others for line in told))


def _for_model(line: ShownLine) -> str:
    text = " ".join(line.text.split())
    if len(text) > LONGEST_LINE:
        text = f"{text[: LONGEST_LINE - KEPT_ENDING - 1]}…{text[-KEPT_ENDING:]}"
    return f"{text} (id {line.id})" if line.id else text
