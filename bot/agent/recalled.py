"""Writing recalled memories as the entries of a prompt. memory/transcripts.py takes their leads off again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, tzinfo
from types import MappingProxyType
from typing import NamedTuple

from memory.hits import SHOWN_KINDS, Hit

from .prompt import quoted

CONVERSATION_KINDS = ("said", "answer")  # These are grouped by day. Any other hit is an entry by itself.
LONGEST_PART = 1200  # characters of a day in one entry, since a small model's prompt drops whole entries
GAP = "…"
NO_TITLES: Mapping[int, str] = MappingProxyType({})


class Entry(NamedTuple):
    text: str
    hits: list[Hit]


def recalled(hits: Sequence[Hit], zone: tzinfo, titles: Mapping[int, str] = NO_TITLES) -> list[str]:
    """An entry for each fact and for each day's conversation in a space, in the order of their best hits.

    `hits` come the most relevant first. `titles` has the groups to name, by their ids.
    """
    entries = []
    days: dict[tuple[int, date], list[Hit]] = defaultdict(list)
    for hit in hits:
        if hit.kind in CONVERSATION_KINDS and not hit.outside:
            days[hit.scope, hit.day(zone)].append(hit)
        else:
            entries.append(_single_entry(hit, zone, titles))
    for (scope, day), of_day in days.items():
        entries += _day_entries(f"{day:%a} {day}{_in_group(scope, titles)}", of_day)
    ranks = {hit.id: rank for rank, hit in enumerate(hits)}
    entries.sort(key=lambda entry: min(ranks[hit.id] for hit in entry.hits))
    return [entry.text for entry in entries]


def _single_entry(hit: Hit, zone: tzinfo, titles: Mapping[int, str]) -> Entry:
    """A fact, or a quotation with its origin and date."""
    day = hit.day(zone)
    group = _in_group(hit.scope, titles)
    text = _one_line(hit.text)
    if hit.kind in SHOWN_KINDS:
        return Entry(quoted(hit.quoted_from + group, text, f"{day:%a} {day}"), [hit])
    if hit.outside:
        text = quoted("outside text, or written beside some", text)
    return Entry(f"#{hit.id} {day}, {_attribution(hit)}{group}: {text}", [hit])


def _day_entries(heading: str, hits: list[Hit]) -> list[Entry]:
    """A day's conversation in the order in which it was said, in numbered parts if it is long."""
    parts = _cut_into_parts(sorted(hits, key=lambda hit: (hit.at, hit.id)))
    if len(parts) == 1:
        return [_conversation(heading, parts[0])]
    return [_conversation(f"{heading}, part {number}", part) for number, part in enumerate(parts, 1)]


def _cut_into_parts(hits: list[Hit]) -> list[list[Hit]]:
    parts: list[list[Hit]] = [[]]
    size = 0
    for hit in hits:
        if parts[-1] and size + len(hit.text) > LONGEST_PART:
            parts.append([])
            size = 0
        parts[-1].append(hit)
        size += len(hit.text)
    return parts


def _conversation(heading: str, hits: list[Hit]) -> Entry:
    lines = [f"{heading}:"]
    before = None
    for hit in hits:
        lines.append(_line_lead(hit, before) + _one_line(hit.text))
        before = hit
    return Entry("\n".join(lines), hits)


def _line_lead(hit: Hit, before: Hit | None) -> str:
    """The speaker's name, or an indent if they go on. A gap is marked, or a "yes" would answer the wrong line."""
    if before and hit.continues(before):
        return " "
    if before and hit.follows != before.id:
        return f"{GAP}{_attribution(hit)}: "
    return f"{_attribution(hit)}: "


def _attribution(hit: Hit) -> str:
    if hit.kind == "answer":
        return "you"
    speaker = _name(hit.speaker) or "the user"
    if hit.kind == "fact":
        return f"fact from {speaker}"
    return speaker


def _in_group(scope: int, titles: Mapping[int, str]) -> str:
    if scope not in titles:
        return ""
    return f' in the group "{_name(titles[scope])}"'


def _name(text: str) -> str:
    """A name without colons, since the first of a line ends its lead."""
    return _one_line(text.replace(":", " "))


def _one_line(text: str) -> str:
    return " ".join(text.split())
