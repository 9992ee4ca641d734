"""The words in a stored turn, apart from the names, ids and stock phrases that the app puts around them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

NOTE = "[Shown in the chat by the app: {}]"
QUOTE_TAGS = re.compile(r'\A<quote from="(.*?)(?:, forwarded)?">\n|\n</quote>\Z')
RECALLED_LEAD = re.compile(r"\A#\d+ [\d-]+, .*?: ")
_stock_phrases: set[str] = set()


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


def strings(value: Any) -> Iterator[str]:
    """Every text in a piece of JSON, but for its keys and the stock phrases."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str) and value and value not in _stock_phrases:
        yield value


def read_turn(encoded: str | None) -> Transcript:
    turn = json.loads(encoded or "{}")
    steps = turn.get("steps", [])
    calls = [call for step in steps for call in step.get("calls", [])]
    shown = [turn.get("text"), QUOTE_TAGS.sub(r"\1 ", turn.get("quoted", "")).strip()]
    unseen: list[Any] = [RECALLED_LEAD.sub("", line) for line in turn.get("recalled", [])]
    unseen += [[call["arguments"], call.get("result")] for call in calls]
    heading = turn.get("heading", "")
    before, after = NOTE.split("{}")
    if heading.startswith(before):
        shown.append(heading.removeprefix(before).removesuffix(after))
    else:
        unseen += re.findall(r"\[(.*?)\]", heading, re.DOTALL)[1:]  # The first has the clock and the speaker.
    answers = [step.get("text") for step in steps]
    return Transcript(list(strings(shown)), list(strings(answers)), list(strings(unseen)))
