"""What comes in and goes out, on any channel."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, TypeAlias

from tools.kit.groups import Member
from tools.kit.messages import Button, Chat, Outgoing
from tools.kit.spool import Content

NOBODY = 0  # The sender of a message from a channel or an anonymous admin.
DOWNLOAD_LIMIT = 20 * 1024 * 1024

MediaKind: TypeAlias = Literal["voice", "audio", "video", "photo", "document"]
Sighted: TypeAlias = Literal["wrote", "addressed", "joined", "left", "removed the bot"]
Send: TypeAlias = Callable[[], Awaitable[int | None]]  # One call to a channel. It may return its new message's id.
SavePreview: TypeAlias = Callable[[int], Awaitable[None]]  # Takes the id of the message that shows a preview.


@dataclass
class Media:
    """A file in a message, which the channel can download."""

    id: str
    kind: MediaKind
    mime: str
    size: int = 0
    name: str = ""
    replied_to: bool = False  # It belongs to an earlier message, and is only asked about.


@dataclass
class Incoming:
    """A message, a command, a tap or a scheduled task, as the inbox stores it."""

    chat: Chat
    user: int
    at: float
    text: str = ""  # The words, a command's argument or a button's action.
    kind: Literal["message", "command", "tap", "task", "sticker", "poll", "other"] = "message"
    command: str = ""
    name: str = ""
    language: str = ""
    message: int = 0  # The channel's id for this message, or for the one whose button was tapped.
    media: list[Media] = field(default_factory=list)
    album: str = ""
    location: tuple[float, float] | None = None
    quote: str = ""  # What it replies to or forwards,
    quoted_from: str = ""  # who wrote that,
    outside: bool = False  # and whether that is someone other than the user or the bot.
    quoted_user: int = 0  # Who wrote it, if it is a reply to a person's own words.
    quotes_bot: bool = False
    forwarded_from: str = ""  # If the quote is a forward, its sender,
    forwarded_at: float = 0  # and its own date.
    quoted_media: bool = False  # The media belong to what it quotes.
    note: str = ""  # From the app to the model.
    mentioned: dict[str, int] = field(default_factory=dict)
    buttons: list[list[Button]] = field(default_factory=list)  # On the tapped message.
    edited: bool = False
    sealed: bool = False  # It held a password, so its text is encrypted.
    off_record: bool = False  # The words need not be the user's own, so the exchange stays out of memory.
    series: str = ""  # The repeat that this is a run of.
    quiet_task: int | None = None  # The id of the task, if it says nothing unless it notifies.
    replied_message: int = 0  # The message of the bot's that it replies to.
    first_written: float = 0  # The date of an edited message's first version.
    pieces: int = 1  # How many messages of a burst it is made of,
    quoting_pieces: list["Incoming"] = field(default_factory=list)  # and those of them that quote something.

    @property
    def with_quotes(self) -> list["Incoming"]:
        """Its pieces that reply to or forward something."""
        return [piece for piece in (self, *self.quoting_pieces) if piece.quoted_from]


class Arrival(NamedTuple):
    key: str  # The same if the message is delivered again.
    incoming: Incoming


class Sighting(NamedTuple):
    """Something that a person did in a group."""

    group: int
    title: str
    member: Member
    at: float
    what: Sighted


class TryLater(Exception):
    """The channel cannot take this now. `seconds` is its own figure, if it gave one."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds


class Unanswered(TryLater):
    """The request went out and no answer came in time, so the message may well have arrived."""


class Blocked(Exception):
    """The chat takes nothing from the bot until someone there changes that."""


class Banned(Blocked):
    """The user has blocked the bot, or the group has removed it. The channel says so when that ends."""


class Refused(Exception):
    """The channel will never take this part, give this file, or answer this question."""


class Moved(Exception):
    """The group has become a supergroup, which has another id."""

    def __init__(self, new_id: int) -> None:
        self.new_id = new_id


class Preview(Protocol):
    """The answer while it is being written. Nothing that goes wrong with it may cost the answer."""

    def show(self, text: str, status: str = "") -> None: ...

    def pause(self) -> None:
        """Show nothing more until `show` is called again."""

    async def close(self) -> None: ...


class Channel(Protocol):
    def link(self, code: str) -> str | None:
        """The address at which someone redeems an invitation."""

    async def parts(self, chat: Chat, message: Outgoing) -> Sequence[Send]:
        """The sends that deliver a message, the same each time that it is asked."""

    def preview(self, chat: Chat, turn: int, message: int | None, keep: SavePreview) -> Preview:
        """Start a preview. One that needs a real message uses `message`, or sends one and passes its id to `keep`."""

    async def is_reachable(self) -> bool: ...

    async def download(self, media: Media) -> Content: ...

    async def remove(self, chat: Chat, message: int) -> bool:
        """Delete a message if that can be done, and return whether it is gone. It raises nothing."""

    def command_suffix(self) -> str:
        """What a command in a group has to end with."""

    async def find_member(self, group: int, user: int) -> Member | None:
        """The user, if they are in the group. Raises TryLater, Refused or Moved if the channel will not say."""

    async def group_title(self, group: int) -> str:
        """Raises as `find_member` does."""

    async def can_write_to(self, user: int) -> bool:
        """Whether the user's private chat takes messages. True if the channel will not say."""
