"""What a subject registers so that users can connect an account of its kind."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from .commands import Reply
from .context import Context
from .errors import ToolError
from .jobs import Origin, Runtime
from .language import N_
from .messages import Button
from .registry import Registered

LONGEST_LOGIN = 2000


@dataclass(frozen=True)
class AccountKind(Registered):
    """A kind of account. A subject registers one by creating it at the top level of its commands.py."""

    name: str  # The word after /connect.
    title: str  # Marked with `N_`.
    steps: Callable[[Context], str]  # How to connect one, in numbered steps.
    connect: Callable[[Context, str], Awaitable[Reply]]  # Takes what follows the name.
    accounts: Callable[[Context], Awaitable[list["ShownAccount"]]]
    short_names: Sequence[str] = ()  # Of providers, which stand for their addresses.
    takes_password: bool = True  # Then it is connected only in private.
    confirm: Callable[[Context, str], Awaitable[Reply]] | None = None  # Takes the code in "/connect CODE".


@dataclass(frozen=True)
class ShownAccount:
    """An account as /accounts lists it."""

    lines: list[str]  # Its name, and then its state.
    buttons: list[Button]


@dataclass(frozen=True)
class Login:
    address: str
    username: str
    password: str = field(repr=False)


def read_login(text: str) -> Login:
    """Read "ADDRESS USER PASSWORD", where the password is the rest of the line."""
    words = text.split(maxsplit=2)
    if len(words) < 3 or len(text) > LONGEST_LOGIN:
        raise ToolError(
            N_("I need the server, your user name and the password, in that order. /connect has the steps.")
        )
    address, username, rest = words
    return Login(address.strip("<>"), username.strip("<>"), rest.splitlines()[0].strip())


async def where_to_tell(runtime: Runtime, user: int, space: int) -> Origin:
    """Where a user hears of trouble with their account: in private, or else in the space that it belongs to."""
    if space != user and not await runtime.membership.can_write_to(user):
        return Origin(space, 0, user)
    return Origin(user, 0, user)
