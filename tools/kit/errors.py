"""The ways in which a call ends without a result."""

from typing import Any

from .language import N_, _, is_marked
from .results import Outcome


class ToolError(Exception):
    """A failure that the caller can act on.

    The model reads it in English with the `hint`. A command shows it to the user, translated if marked with `N_`.
    """

    outcome = Outcome.PLAIN

    def __init__(self, message: str, /, *, hint: str = "", outside: bool = False, **values: object) -> None:
        """`outside` says that its words may quote a stranger."""
        self.outside = outside
        self.suits_user = is_marked(message)  # The others are English words for the model.
        english = message.format(**values) if values else message
        super().__init__(f"{english} {hint}".strip())
        self._message = message
        self._values = values

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the message and its values too, so that one raised in a child process can still be translated."""
        return ToolError, self.args, vars(self)

    def for_user(self) -> str:
        """The message in the user's language, without the hint."""
        return _(self._message, **self._values)


class CardOutdated(ToolError):
    """The call would no longer do what its tapped card showed."""

    def __init__(self) -> None:
        super().__init__(N_("Things have changed since that card was shown, so nothing was done. Ask me again."))


class NeedsTap(Exception):
    """The call must wait for its user's approval of `summary`. `reason` is marked with `N_`."""

    def __init__(self, summary: str, basis: str | None, reason: str) -> None:
        self.summary = summary
        self.basis = basis
        self.reason = reason


class Rehearsed(Exception):
    """The call would do what its card showed, and has been stopped short of that."""
