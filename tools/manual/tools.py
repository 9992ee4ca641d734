"""The tool that answers questions about the app."""

from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

from memory.ranking import best_matches
from memory.transcripts import stock_phrase
from tools.kit.abilities import Ability
from tools.kit.language import COMMAND, N_, _
from tools.kit.tool import tool

from .pages import Passage, commands, common_questions, passages

MOST_COMMANDS = 3
MOST_SHORT_ANSWERS = 3
MOST_PASSAGES = 4
MOST_CHARACTERS = 1500  # With the commands, that is short enough to stay in the history.
GENERAL_COMMANDS = ("/tools", "/help")
NO_MATCH = stock_phrase("The manual has none of these words. Try other English ones, or point to these commands.")
ABILITY = Ability("app_help", "❓", N_("Help with this bot"), N_("How do we share a list?"), place=200)


class Help(TypedDict):
    commands: list[str]
    manual: dict[str, list[str]]  # Passages by their section, the best first.
    all_commands: str
    note: NotRequired[str]


@tool(example=N_("How do I let my sister use this bot?"))
def app_help(question: str) -> Help:
    """How this app works: commands, sharing, privacy, setup. Ask in English."""
    best = _best_passages(question)
    named = [name for each in best for name in COMMAND.findall(each.text)] if best else GENERAL_COMMANDS
    # Keywords miss "shut up" for /stop, which a capable model finds by its name.
    found = Help(commands=_described(named), manual=_by_section(best), all_commands=" ".join(commands()))
    if not best:
        found["note"] = NO_MATCH
    return found


def _best_passages(question: str) -> list[Passage]:
    """The best short answers, and then the best of the pages. Searched as one, the pages would drown those."""
    # A summary is matched in the user's language too, since a small model leaves the question as it was.
    summaries = [Passage("", f"{each.name} {each.summary} {_(each.summary)}") for each in commands().values()]
    short_answers = _search(question, [*summaries, *common_questions()], MOST_SHORT_ANSWERS)
    return [*short_answers, *_search(question, passages(), MOST_PASSAGES)]


def _search(question: str, candidates: Sequence[Passage], limit: int) -> list[Passage]:
    texts = [f"{each.section} {each.text}" for each in candidates]
    return [candidates[place] for place in best_matches(question, texts, limit)]


def _described(names: Iterable[str]) -> list[str]:
    """A line for each of the first few names that are commands."""
    known = [commands()[name] for name in dict.fromkeys(names) if name in commands()]
    lines = []
    for command in known[:MOST_COMMANDS]:
        only_for = f" (only: {command.only_for})" if command.only_for else ""
        lines.append(f"{command.name}: {_(command.summary)}{only_for}")
    return lines


def _by_section(best: Iterable[Passage]) -> dict[str, list[str]]:
    """The manual's passages among these, as many as fit."""
    sections: dict[str, list[str]] = {}
    room = MOST_CHARACTERS
    for passage in best:
        if passage.section and len(passage.text) <= room:
            sections.setdefault(passage.section, []).append(passage.text)
            room -= len(passage.text)
    return sections
