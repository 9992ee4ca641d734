"""What can be sent to a chat, on any channel."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

TERMINAL_TOPIC = -1


class Chat(NamedTuple):
    """A chat and its topic. The chat's id is also the scope of its rows."""

    id: int
    topic: int = 0


@dataclass
class Button:
    label: str
    action: str = ""  # "name:argument", in at most 64 bytes
    url: str = ""


@dataclass
class File:
    name: str
    content: bytes = b""
    kind: Literal["document", "photo", "voice"] = "document"


@dataclass
class Outgoing:
    text: str = ""  # Shown exactly as written, after `markdown`.
    buttons: list[list[Button]] = field(default_factory=list)
    markdown: str = ""  # Only for what a model wrote.
    file: File | None = None
    edit: int | None = None  # The message to replace. With nothing to say, only its buttons are replaced.
    mention: tuple[int, str] | None = None  # The id and name of a user to address first.
    ask_location: bool = False
    late: tuple[float, str] | None = None  # For a ring: an instant, and a line to add if it is sent after that.
