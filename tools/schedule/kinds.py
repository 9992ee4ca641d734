"""The kinds of thing that can be on the schedule."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from memory.store.database import Transaction
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.jobs import Runtime
from tools.kit.registry import Registered

from .entry import Entry


@dataclass(frozen=True)
class Firing:
    """An entry that has fallen due, and what its kind needs to act on it."""

    runtime: Runtime
    tx: Transaction
    entry: Entry
    now: float
    is_late: bool


@dataclass(frozen=True)
class Kind(Registered):
    """A kind of entry. A subject registers one by creating it at the top level of its jobs.py.

    `run` is called when an entry falls due. It must move or delete the entry, as `api.advance` does, in the
    transaction that queues whatever the entry brings about. A kind whose entries have no due time needs none.
    """

    name: str  # It is stored in each entry.
    icon: str = ""
    limit: int = 25  # for each user
    run: Callable[[Firing], Awaitable[None]] | None = None
    listed: bool = True  # Users see its entries, and can cancel them.
    limits_pace: bool = False  # A change may not make it repeat more often than a task may.
    change_refusal: str = ""  # If its entries cannot be changed, the sentence that says so.
    non_author_refusal: str = ""  # The same, if only their authors can change them.


def kind_named(ctx: Context, name: str) -> Kind:
    return ctx.services.registry.of(Kind)[name]


def require_may_change(ctx: Context, entry: Entry) -> None:
    refusal = kind_named(ctx, entry.kind).non_author_refusal
    if refusal and entry.author != ctx.user.id:
        raise ToolError(refusal)


def listed_kinds(ctx: Context) -> list[str]:
    return [kind.name for kind in ctx.services.registry.of(Kind).values() if kind.listed]
