"""The data that a button carries, and the decorator for its handler."""

from collections.abc import Awaitable, Callable
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Self, TypeVar

from pydantic import TypeAdapter

from .commands import Reply
from .messages import Button
from .registry import Registered, attach

_adapters: dict[type, TypeAdapter[Any]] = {}


@dataclass(frozen=True)
class ButtonData:
    """The base of a dataclass that travels in a button, as "action:field:field" in at most 64 bytes.

    Buttons stay in chats for years, so a field may be added only at the end, and with a default.
    """

    action: ClassVar[str]
    separator: ClassVar[str] = ":"

    def button(self, label: str) -> Button:
        return Button(label, self.encode())

    def encode(self) -> str:
        values = [getattr(self, field.name) for field in fields(self)]
        for field in reversed(fields(self)):
            if field.default is MISSING or values[-1] != field.default:
                break
            values.pop()
        texts = [str(int(value)) if isinstance(value, bool) else str(value) for value in values]
        return f"{self.action}:{self.separator.join(texts)}"

    @classmethod
    def decode(cls, encoded: str) -> Self:
        """Read a button's data. Raises ValueError if it does not fit the fields."""
        names = [field.name for field in fields(cls)]
        texts = encoded.partition(":")[2].split(cls.separator, len(names) - 1)
        decoded: Self = _adapter(cls).validate_python(dict(zip(names, texts, strict=False)))
        return decoded


Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Reply]])


@dataclass(frozen=True)
class ButtonHandler(Registered):
    name: str
    data: type[ButtonData]
    run: Callable[[Any, Any], Awaitable[Reply]]  # Takes a Request and the data.
    spent: bool


def button(data: type[ButtonData], *, spent: bool = False) -> Callable[[Handler], Handler]:
    """Make an async function the handler of taps on buttons with this data.

    Anyone in the chat can send any data, so check whose it is. A `spent` button's row goes once it has worked.
    """

    def register(run: Handler) -> Handler:
        return attach(run, ButtonHandler(data.action, data, run, spent))

    return register


def action_of(encoded: str) -> str:
    return encoded.partition(":")[0]


def _adapter(data: type[ButtonData]) -> TypeAdapter[Any]:
    if data not in _adapters:
        _adapters[data] = TypeAdapter(data)
    return _adapters[data]
