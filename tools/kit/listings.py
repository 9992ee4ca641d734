"""The lines of what a command has shown, as the model is told of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from .context import Context, Written


@dataclass(frozen=True)
class ShownLine:
    text: str
    id: int | str = ""  # By which a tool finds its row.
    outside: bool = False  # It holds text that a stranger may have written.
    by_others: bool = False  # It holds what another member wrote.


def line_about(ctx: Context, row: Written, text: str, row_id: int | str = "") -> ShownLine:
    """The line that shows a row's words."""
    return ShownLine(text, row_id, ctx.is_outside(row), bool(row.writers - {ctx.user.id}))


def plain_lines(texts: Iterable[str]) -> list[ShownLine]:
    """Lines that hold nobody's words but the app's."""
    return [ShownLine(text) for text in texts]


def text_of(lines: Iterable[ShownLine]) -> str:
    return "\n".join(line.text for line in lines)
