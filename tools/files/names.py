"""The names under which files are stored."""

import re
import unicodedata
from itertools import count

from memory.store.columns import storable

LONGEST_NAME = 80
KEPT_ENDING = 20  # Of a name that is shortened, so that its suffix survives.
LONGEST_NUMBERED_STEM = 70
NOT_IN_A_NAME = re.compile(r"[/\\:\[\]<>\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|^\.+")


def safe_name(name: str) -> str:
    """A name of limited length that is no path, and has no brackets or control characters."""
    name = unicodedata.normalize("NFC", storable(name))
    name = NOT_IN_A_NAME.sub("_", name).strip() or "file"
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - KEPT_ENDING - 1]}…{name[-KEPT_ENDING:]}"


def claim_numbered_name(name: str, taken: set[str]) -> str:
    """Find a free name such as notes_2.md, and add it to `taken`, which holds case-folded names."""
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    candidates = (f"{stem[:LONGEST_NUMBERED_STEM]}_{number}{dot}{suffix}" for number in count(2))
    free = next(candidate for candidate in candidates if candidate.casefold() not in taken)
    taken.add(free.casefold())
    return free
