"""The words in a stored turn, apart from the names, ids and stock phrases that the app puts around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from .json_types import JsonObject

NOTE_START = "[Shown in the chat by the app: "
NOTE_END = "]"
QUOTE_TAGS = re.compile(r'<quote from="(.*?)(?:, forwarded)?"(?: written="[^"]*")?>\n|\n</quote>')
RECALLED_LEAD = re.compile(r"\A#\d+ [\d-]+, .*?: ")
DAY_HEADING = re.compile(r"\w+ \d{4}-\d\d-\d\d.*:")
SPEAKER_LEAD = re.compile(r"\A(?: |.*?: )")  # an indent, or a name
BRACKETED = re.compile(r"\[(.*?)\]", re.DOTALL)
_stock_phrases: set[str] = set()


class _Stored(BaseModel):
    """The fields that hold words in what bot/agent/history.py stores. The others are skipped."""

    model_config = ConfigDict(defer_build=True)


class _Result(_Stored):
    response: JsonObject


class _Call(_Stored):
    arguments: JsonObject
    result: _Result | None = None


class _Step(_Stored):
    text: str = ""
    calls: list[_Call] = Field(default_factory=list)


class _Turn(_Stored):
    text: str = ""
    heading: str = ""
    recalled: list[str] = Field(default_factory=list)
    quoted: str = ""
    steps: list[_Step] = Field(default_factory=list)


class Transcript(NamedTuple):
    shown: list[str]  # What people wrote, quoted or saw confirmed.
    answers: list[str]
    unseen: list[str]  # What only the model had: arguments, results, notes and recalled memories.

    @property
    def texts(self) -> list[str]:
        return [*self.shown, *self.answers, *self.unseen]


def stock_phrase(text: str) -> str:
    """Mark a sentence that the app says to the model, so that Forget does not take its words for a user's."""
    _stock_phrases.add(text)
    return text


def strings(value: object) -> Iterator[str]:
    """Every text in a piece of JSON, but for its keys and the stock phrases."""
    if isinstance(value, dict):
        yield from strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, str) and value and value not in _stock_phrases:
        yield value


def read_turn(encoded: str | None) -> Transcript:
    """Sort a stored turn's texts by who saw them."""
    turn = _Turn.model_validate_json(encoded or "{}")
    quote = QUOTE_TAGS.sub(r"\1 ", turn.quoted).strip()
    shown = [turn.text, quote]
    answers = [step.text for step in turn.steps]
    unseen: list[object] = [_recalled_words(entry) for entry in turn.recalled]
    for step in turn.steps:
        for call in step.calls:
            unseen.append(call.arguments)
            if call.result:
                unseen.append(call.result.response)
    if turn.heading.startswith(NOTE_START):
        shown.append(turn.heading.removeprefix(NOTE_START).removesuffix(NOTE_END))
    else:
        unseen += BRACKETED.findall(turn.heading)[1:]  # The first has the clock and the speaker.
    return Transcript(list(strings(shown)), list(strings(answers)), list(strings(unseen)))


def _recalled_words(entry: str) -> list[str]:
    """The text of each memory in an entry of bot/agent/recalled.py: a day's conversation, or a single line."""
    heading, *lines = entry.split("\n")
    if lines and DAY_HEADING.fullmatch(heading):
        return [SPEAKER_LEAD.sub("", line) for line in lines]
    return [QUOTE_TAGS.sub("", RECALLED_LEAD.sub("", entry))]


def is_only_talk(encoded: str) -> bool:
    """Whether a stored turn is someone's own message and its answer, with no quote and no call."""
    turn = _Turn.model_validate_json(encoded)
    has_calls = any(step.calls for step in turn.steps)
    return bool(turn.text) and not turn.quoted and not has_calls
