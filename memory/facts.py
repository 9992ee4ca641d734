"""Facts: telling a repeat from a new one, and finding the one that a newer one replaces."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, select

from .ranking import best_matches
from .store.database import Record
from .store.scope import Viewer, visible
from .store.tables import memories
from .words import terms

LONGEST_FACT = 1000


def current_facts(viewer: Viewer) -> Select[*tuple[Any, ...]]:
    """The newest first."""
    current = (memories.c.kind == "fact") & memories.c.ended.is_(None)
    return select(memories).where(visible(memories, viewer), current).order_by(memories.c.id.desc())


def facts_kept_here(viewer: Viewer) -> Select[*tuple[Any, ...]]:
    """Those that a new fact can repeat or end. A private chat also sees some of a group's, which are the group's."""
    return current_facts(viewer).where(memories.c.scope == viewer.scope)


def gist(fact: str) -> str:
    """The same for two tellings of one fact. Every word and sign counts, so that "not" and "A-" always do."""
    return " ".join(re.sub(r"[,.;!。]+(?!\w)", " ", fact.casefold().replace("’", "'")).split())


def described(facts: Sequence[Record], description: str) -> Record | None:
    """The fact that has these very words, or else the closest that has most of them."""
    same, wanted = [fact for fact in facts if gist(fact.text) == gist(description)], set(terms(description))
    closest = [facts[place] for place in best_matches(description, [fact.text for fact in facts], 1)]
    return next(iter(same or [fact for fact in closest if len(wanted & set(terms(fact.text))) > len(wanted) / 2]), None)
