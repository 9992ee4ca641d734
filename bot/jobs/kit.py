"""What every job stands on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from memory.store.database import Record, Transaction
from tools.kit.clock import show
from tools.kit.context import User
from tools.kit.language import _

from ..agent import history
from ..messages import Outgoing
from ..parts import Parts

Work: TypeAlias = Callable[[Parts], Awaitable[None]]

LATE_SECONDS = 60


@dataclass
class Job:
    name: str
    work: Work
    everywhere: bool


JOBS: list[Job] = []


def job(name: str, *, everywhere: bool = False) -> Callable[[Work], Work]:
    """Run beside the chats, and again after a failure: in the one process that keeps time, or `everywhere`."""

    def register(work: Work) -> Work:
        JOBS.append(Job(name, work, everywhere))
        return work

    return register


def lateness(due: float, user: User, grace: float = LATE_SECONDS) -> tuple[float, str]:
    return due + grace, _("Late: this was due {time}.", time=show(due, user.zone))


async def announce(parts: Parts, tx: Transaction, row: Record, message: Outgoing, event: str, series: str = "") -> None:
    """Ring in the chat of this row, and let the model know."""
    chat = parts.reach(row.scope, row.topic)
    await parts.outbox.put(tx, chat, row.author, message, bulk=True, series=series)
    await history.note(tx, chat, row.author, event)
