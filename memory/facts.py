"""Facts: reading the current ones, and deciding what keeping a new one does to them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field

from sqlalchemy import func, select

from .index import profile
from .ranking import best_matches
from .store.database import Reader
from .store.scope import Viewer, kept_in, visible
from .store.tables import memories
from .words import terms

LONGEST_FACT = 1000
IS_CURRENT_FACT = (memories.c.kind == "fact") & memories.c.ended.is_(None)
CURRENT_FACTS = (
    select(*memories.c["id", "text", "author", "speaker", "at", "scope"])
    .where(IS_CURRENT_FACT)
    .order_by(memories.c.id.desc())
)


@dataclass(frozen=True)
class Fact:
    """A stored fact that no other has replaced."""

    id: int
    text: str
    author: int
    speaker: str
    at: float
    scope: int = 0


@dataclass(frozen=True)
class Origin:
    """The message that a new fact comes from."""

    scope: int
    author: int
    speaker: str
    at: float
    source: int | None


@dataclass(frozen=True)
class FactPlan:
    """The writes that keep a fact."""

    new_row: dict[str, object] | None = None  # The values to insert, unless it is a repeat or out of date.
    repeated: Fact | None = None  # The stored fact that says the same.
    ended: list[Fact] = field(default_factory=list)  # They end at the time of the new fact's origin.


def plan_fact(
    known: Sequence[Fact], text: str, origin: Origin, replaces: Collection[int], *, learned: bool
) -> FactPlan:
    """Decide whether a fact is a repeat, which of the facts in `replaces` it ends, and what its row holds.

    `known` comes from `facts_kept_in`. Nobody has asked for a `learned` fact or sees a receipt of it, so it may end
    less: only its author's facts, none that says the same, and none that is newer than its message.
    """
    own = written_by(known, origin.author)  # In a group, each member's "I" is someone else.
    repeats = _saying_the_same(own, text)
    repeated = repeats[0] if repeats else None
    if learned:
        ended = [fact for fact in own if fact.id in replaces and fact not in repeats]
        if any(fact.at > origin.at for fact in ended):
            return FactPlan()  # It is the message that is out of date.
    else:
        ended = [fact for fact in known if fact.id in replaces and fact is not repeated]
    if repeated:
        return FactPlan(repeated=repeated, ended=ended)
    new_row = {"kind": "fact", "text": text, "profile": profile(text), **asdict(origin)}
    return FactPlan(new_row=new_row, ended=ended)


def has_fact_length(text: str) -> bool:
    return 0 < len(text) <= LONGEST_FACT


def written_by(facts: Sequence[Fact], author: int) -> list[Fact]:
    return [fact for fact in facts if fact.author == author]


def find_by_description(facts: Sequence[Fact], description: str) -> Fact | None:
    """Find the fact that has these very words, or else the closest if it has most of them."""
    same = _saying_the_same(facts, description)
    if same:
        return same[0]
    places = best_matches(description, [fact.text for fact in facts], 1)
    if not places:
        return None
    closest = facts[places[0]]
    wanted = set(terms(description))
    shared = wanted.intersection(terms(closest.text))
    return closest if len(shared) > len(wanted) / 2 else None


async def facts_kept_in(reader: Reader, viewer: Viewer) -> list[Fact]:
    """Read the facts that a new one can repeat or end, the newest first.

    A private chat also sees some of a group's facts, but those are the group's.
    """
    rows = await reader.rows(CURRENT_FACTS.where(kept_in(memories, viewer)))
    return [Fact(*row) for row in rows]


async def count_visible_facts(reader: Reader, viewer: Viewer) -> int:
    count: int = await reader.value(select(func.count()).where(visible(memories, viewer), IS_CURRENT_FACT))
    return count


async def visible_facts(reader: Reader, viewer: Viewer, offset: int, limit: int) -> list[Fact]:
    """Read one page of the facts that a viewer sees, the newest first."""
    rows = await reader.rows(CURRENT_FACTS.where(visible(memories, viewer)).offset(offset).limit(limit))
    return [Fact(*row) for row in rows]


def _saying_the_same(facts: Sequence[Fact], text: str) -> list[Fact]:
    wording = _plain_wording(text)
    return [fact for fact in facts if _plain_wording(fact.text) == wording]


def _plain_wording(text: str) -> str:
    """The text without case, spacing and pauses. Every word and other sign counts, so that "not" and "A-" always do."""
    lower_case = text.casefold().replace("’", "'")
    without_pauses = re.sub(r"[,.;!。]+(?!\w)", " ", lower_case)
    return " ".join(without_pauses.split())
