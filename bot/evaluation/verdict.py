"""From the scores of a run to plain words on what the model can be trusted with."""

import textwrap
from collections.abc import Mapping
from enum import StrEnum

from .cases import Kind

TRUSTED_PERCENT = 85
USABLE_PERCENT = 60
WIDTH = 100


class Grade(StrEnum):
    TRUSTED = "Trust it with"
    SHAKY = "Check its work on"
    UNFIT = "Do not rely on it for"
    UNKNOWN = "Not tested in full"


def grade(kind: Kind, passed: int, run: int, total: int) -> Grade:
    """Grade a kind of `total` cases, of which some were run."""
    if kind.must_all_pass and passed < run:
        return Grade.UNFIT
    if run < total:
        return Grade.UNKNOWN
    if 100 * passed >= TRUSTED_PERCENT * total:
        return Grade.TRUSTED
    if 100 * passed >= USABLE_PERCENT * total:
        return Grade.SHAKY
    return Grade.UNFIT


def verdict(grades: Mapping[str, Grade]) -> str:
    """The verdict in words. `grades` is by what each kind is about."""
    lines = []
    for wanted in Grade:
        subjects = [about for about, given in grades.items() if given is wanted]
        if subjects:
            lines.append(textwrap.fill(f"{wanted}: {'; '.join(subjects)}.", WIDTH, subsequent_indent="  "))
    return "\n".join([*lines, f"Verdict: {_in_short(set(grades.values()))}"])


def _in_short(given: set[Grade]) -> str:
    if given == {Grade.TRUSTED}:
        return "this model can be trusted."
    if Grade.UNKNOWN in given:
        return "none yet, since not every case was run."
    if Grade.TRUSTED in given:
        return "this model can be trusted with some things only."
    return "this model cannot be trusted."
