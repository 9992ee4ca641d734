"""What can be sent to a chat, on any channel."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .spool import Content

TERMINAL_TOPIC = -1


class Chat(NamedTuple):
    """A chat and its topic. The chat's id is also the scope of its rows."""

    id: int
    topic: int = 0


class Mention(NamedTuple):
    user: int
    name: str


class Lateness(NamedTuple):
    """A line to add to a ring if it is sent after this instant."""

    after: float
    line: str


class Panel(NamedTuple):
    """What a message shows, by which it is found again when that changes."""

    subject: str
    space: int
    name: str
    start: int = 0  # The position of the first item on its page.
    digest: str = ""  # Of how it looks.


class Bounce(NamedTuple):
    """What to tell a user if the chat takes no messages."""

    user: int
    text: str


@dataclass
class Button:
    label: str
    action: str = ""  # an encoded ButtonData
    url: str = ""


@dataclass
class File:
    name: str
    content: Content = b""
    kind: Literal["document", "photo", "voice"] = "document"
    mime: str = ""  # Of an upload.
    replied_to: bool = False  # The upload is an earlier message's, which someone now asks about.


@dataclass
class Outgoing:
    __pydantic_config__ = {"arbitrary_types_allowed": True}  # noqa: RUF012  A file's content can be a memoryview.

    text: str = ""  # Shown exactly as written, after `markdown`.
    buttons: list[list[Button]] = field(default_factory=list)
    markdown: str = ""  # Only for what a model wrote.
    file: File | None = None
    edit: int | None = None  # The message to replace. With nothing to say, only its buttons are replaced.
    mention: Mention | None = None  # A user to address first.
    also_mentioned: list[Mention] = field(default_factory=list)
    ask_location: bool = False
    late: Lateness | None = None
    silent: bool = False  # It makes no sound.
    only_edit: bool = False  # If the message to replace is gone, nothing is sent.
    panel: Panel | None = None
    bounce: Bounce | None = None
    deletes: list[int] = field(default_factory=list)  # Earlier messages, which go once this panel has been sent.
