from typing import Any

from .language import _


class ToolError(Exception):
    """A failure that the caller can act on.

    The model reads it in English with the `hint`. A command shows it to the user, translated if marked with `N_`.
    """

    def __init__(self, message: str, /, *, hint: str = "", **values: object) -> None:
        super().__init__(f"{message.format(**values) if values else message} {hint}".strip())
        self._message, self._values = message, values

    def __reduce__(self) -> tuple[Any, ...]:
        """So that one raised in a child process can still be translated."""
        return ToolError, self.args, vars(self)

    def for_user(self) -> str:
        return _(self._message, **self._values)


class NeedsTap(Exception):
    """The call must wait for its user's approval of `summary`."""

    def __init__(self, summary: str) -> None:
        self.summary = summary
