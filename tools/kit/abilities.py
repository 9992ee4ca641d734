"""What a subject registers so that /tools tells people of it."""

from dataclasses import dataclass

from .registry import Registered


@dataclass(frozen=True)
class Ability(Registered):
    """One group in /tools. A subject registers one by creating it at the top level of its tools.py.

    The title and the example are marked with `N_`, and each should fit a phone's line of 35 characters.
    """

    name: str  # Of the tool that the example uses. Only those who are offered that tool are shown the group.
    icon: str
    title: str
    example: str
    place: int = 100  # The lowest is shown first.
