"""Counting words, which a model would only guess."""

import re
from typing import TypedDict

from tools.kit.language import N_
from tools.kit.tool import tool

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese count by the character, as in word processors.
WORD = re.compile(rf"[{UNSPACED}]|[^\W_][^\s—{UNSPACED}]*")


class Counts(TypedDict):
    words: int
    characters: int
    without_spaces: int


@tool(example=N_("How many words are in this paragraph?"))
def count_words(text: str) -> Counts:
    """Count words and characters."""
    return Counts(words=len(WORD.findall(text)), characters=len(text), without_spaces=len("".join(text.split())))
