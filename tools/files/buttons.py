"""The buttons on a file's receipt that correct how it was read."""

from dataclasses import dataclass
from enum import StrEnum

from tools.kit.buttons import ButtonData


class Choice(StrEnum):
    WESTERN = "w"
    CYRILLIC = "c"
    DAY_FIRST = "d"
    MONTH_FIRST = "m"
    DECIMAL_POINT = "p"
    DECIMAL_COMMA = "k"
    HEADER_ROW = "h"
    LEAVE_OUT_APART = "o"
    KEEP_LEFT_OUT = "i"


@dataclass(frozen=True)
class Reread(ButtonData):
    """A choice about rows is one about the file's first table."""

    action = "reread"
    file: int
    checksum: int  # Of its content, since a file that replaces it has the same id.
    choice: Choice
    row: int = 0
