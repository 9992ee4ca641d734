"""SHIM: copies of the types in tools/facts/forgetting.py."""

import math
from dataclasses import dataclass, field
from typing import Literal

from tools.kit.buttons import ButtonData


@dataclass
class ForgetCard:
    """What a card listed, and when."""

    words: str
    ids: list[int]
    turn_ids: list[int] = field(default_factory=list)
    similar_ids: list[int] = field(default_factory=list)
    asked: float = math.inf
    source: float = math.inf  # The inbox id of the message that asked.
    newest: float = math.inf  # The highest id of any memory.


@dataclass(frozen=True)
class ConfirmForget(ButtonData):
    action = "forget"
    card: int
    choice: Literal["", "similar"] = ""
