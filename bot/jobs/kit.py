"""What every job stands on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from memory.store.database import Record, Transaction

from ..commands.kit import Parts

Work: TypeAlias = Callable[[Parts], Awaitable[None]]
Ring: TypeAlias = Callable[[Parts, Transaction, Record], Awaitable[None]]


@dataclass
class Job:
    name: str
    work: Work
    everywhere: bool


JOBS: list[Job] = []
RINGS: dict[str, Ring] = {}


def job(name: str, *, everywhere: bool = False) -> Callable[[Work], Work]:
    """Run beside the chats, and again after a failure: in the one process that keeps time, or `everywhere`."""

    def register(work: Work) -> Work:
        JOBS.append(Job(name, work, everywhere))
        return work

    return register


def rings(*kinds: str) -> Callable[[Ring], Ring]:
    """Handle schedule rows of these kinds as they fall due: move or delete the row, and queue what it brings about."""

    def register(ring: Ring) -> Ring:
        RINGS.update(dict.fromkeys(kinds, ring))
        return ring

    return register
