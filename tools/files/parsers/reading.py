"""How a file is to be read, where someone has said so. It is stored with the file, so a field is never renamed."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tools.kit.decoding import CodePage

DecimalMark: TypeAlias = Literal[".", ","]
NO_HEADER = 0


@dataclass(frozen=True)
class RowChoices:
    """What has been said of one sheet's rows, by the numbers that a spreadsheet shows."""

    header_row: int | None = None
    left_out: tuple[int, ...] = ()
    kept: tuple[int, ...] = ()


@dataclass(frozen=True)
class Reading:
    """What is unset is worked out from the file."""

    code_page: CodePage | None = None  # Set only for a text that is not Unicode.
    separator: str = ""
    day_first: bool | None = None  # This and the next settle only what the file leaves open.
    decimal_mark: DecimalMark | None = None
    sheets: dict[str, RowChoices] = field(default_factory=dict)  # By the sheet's name, which is "" in a CSV text.
    is_chat: bool = False  # It is a chat's export, and is remembered as messages.
