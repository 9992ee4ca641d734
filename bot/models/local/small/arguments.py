"""Getting a call's arguments. Code finds the times and the ids, and the model copies the rest from examples."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic_core import from_json, to_json

from bot.models.base import Prompt, Step, Turn
from memory.json_types import JsonObject
from memory.words import terms
from tools.kit.errors import ToolError
from tools.kit.language import N_, language
from tools.kit.phrases.finding import FoundTimes, find_times
from tools.kit.tool import Tool

from ..examples import examples_of
from ..guided import closed_object
from .rows import row_meant
from .times import time_phrase

TIME_ARGUMENTS = ("when", "start")
LENGTH_ARGUMENTS = ("duration_minutes", "minutes")
FIGURE = re.compile(r"(?<![\w.])\d+(?:,\d{3}(?!\d))*(?:[.,]\d+)?")
TICKER = re.compile(r"[A-Z.-]{2,8}")  # A company's name in another form.
LONGEST_LOOK_UP = 1500
SHORT_REPLY_TOKENS = 100
SYSTEM = "Turn each message into the arguments of {name}, as JSON. {description} Use only what the message says."
NO_NAME = ("me", "i", "myself", "us")


class Unclear(ToolError):
    """The message leaves out something that the call needs, so the user is asked."""


async def write_arguments(
    prompt: Prompt, tool: Tool, text: str, found: object, ask: Callable[[Prompt], Awaitable[Step]]
) -> JsonObject:
    """The arguments that a message gives a tool. `found` is the output of the look-up that came before."""
    properties = tool.parameters.get("properties", {})
    required = tool.parameters.get("required", [])
    takes_row = "id" in required and found is not None
    times = find_times(text, moves=takes_row)
    known = _time_arguments(tool, text, times, takes_row)
    if takes_row:
        known["id"] = row_meant(found, times, prompt.history)
        if known["id"] is None:
            raise Unclear(N_("I cannot tell which one you mean. What is it called?"))
    examples = examples_of(tool.name).calls
    taught = {name for _sentence, arguments in examples for name in arguments} if examples else set(properties)
    asked = [name for name in properties if name not in known and (name in taught or name in required)]
    if not asked:
        return known
    schemas = {name: _narrowed(properties[name], text) for name in asked}
    schema = closed_object(schemas, [name for name in asked if name in required])
    shots = [_shot(sentence, arguments, asked) for sentence, arguments in examples]
    system = SYSTEM.format(name=tool.name, description=tool.description)
    turn = Turn(text)
    if not examples or set(asked) - taught:  # Then the schema and the date have to teach what no example does.
        system += f"\nThe arguments: {to_json({name: properties[name] for name in asked}).decode()}"
        turn.heading = prompt.turn.heading.partition("\n")[0]
    if found is not None and not takes_row:
        turn.heading = to_json(found).decode()[:LONGEST_LOOK_UP]
    longest = SHORT_REPLY_TOKENS + len(text) // 2
    reply = await ask(Prompt(prompt.user, system, turn, shots, schema=schema, purpose=prompt.purpose, longest=longest))
    listed = to_json(found).decode() if takes_row else ""
    return _without_inventions(_read_object(reply.text), tool, asked, times.rest, listed) | known


def lacks_time(tool: Tool, text: str) -> bool:
    """Whether a tool has to be given a time, and the message names none."""
    needs_time = any(name in tool.parameters.get("required", []) for name in TIME_ARGUMENTS)
    return needs_time and not examples_of(tool.name).usually and not find_times(text).phrases


def _time_arguments(tool: Tool, text: str, times: FoundTimes, moves: bool) -> JsonObject:
    """The arguments that take the message's own phrases of time."""
    properties = tool.parameters.get("properties", {})
    required = tool.parameters.get("required", [])
    known: JsonObject = {
        name: _plain_number(times.minutes) for name in LENGTH_ARGUMENTS if name in properties and times.minutes
    }
    name = next((name for name in TIME_ARGUMENTS if name in properties), None)
    if not name:
        return known
    examples = examples_of(tool.name)
    phrase = time_phrase(times, text, moves=moves, needs_clock=name == "when" and (name in required or moves))
    if lacks_time(tool, text):
        if language.get() == "en":
            raise Unclear(N_("When?"))
        return known  # The phrases are English, so the model has to work this one out.
    known |= {name: phrase} if phrase else examples.usually
    if "end" in properties and examples.changes and (times.until or times.minutes):
        known["end"] = times.until or f"{times.minutes:g} minutes"
    return known


def _plain_number(number: float) -> float:
    return int(number) if number.is_integer() else number


def _narrowed(schema: JsonObject, text: str) -> JsonObject:
    """An argument's schema, in which a number has to be one of the message's figures if it has any."""
    bare = {key: value for key, value in schema.items() if key != "description"}
    figures = _figures_in(text)
    if schema.get("type") == "integer":
        figures = [figure for figure in figures if isinstance(figure, int)]
    return {"enum": figures} if figures and schema.get("type") in ("number", "integer") else bare


def _figures_in(text: str) -> list[float]:
    plain = [re.sub(r",(?=\d{3}(?!\d))", "", figure).replace(",", ".") for figure in FIGURE.findall(text)]
    return list(dict.fromkeys(float(figure) if "." in figure else int(figure) for figure in plain))


def _shot(sentence: str, arguments: JsonObject, asked: list[str]) -> Turn:
    shown = {name: arguments[name] for name in asked if name in arguments}
    return Turn(sentence, steps=[Step(to_json(shown).decode())])


def _read_object(text: str) -> JsonObject:
    with suppress(ValueError):
        written = from_json(text)
        if isinstance(written, dict):
            return written
    raise Unclear(N_("My model gave no usable answer. Please try again, perhaps in other words."))


def _without_inventions(written: JsonObject, tool: Tool, asked: list[str], message: str, listed: str) -> JsonObject:
    """The arguments that rest on the message. A small model also fills in those that it has seen in examples."""
    properties = tool.parameters["properties"]
    kept = {name: written[name] for name in tool.parameters.get("required", []) if name in written}
    for name, usual in examples_of(tool.name).usually.items():
        if name in kept and _letters(kept[name]) not in _letters(message):
            kept[name] = usual
    # An optional text has to come from the words that are left: those that name a listed row do not rename it.
    unused = set(terms(message)).difference(terms(listed), *(terms(str(value)) for value in kept.values()))
    for name in (written.keys() & asked) - kept.keys():
        value = written[name]
        if isinstance(value, bool):
            is_said = value and name.partition("_")[0] in message.lower()
        elif isinstance(value, str) and "enum" not in properties[name]:
            is_said = _is_made_of(value, unused)
        else:
            is_said = isinstance(value, str) or bool(FIGURE.search(message))
        if is_said:
            kept[name] = value
    return kept


def _is_made_of(text: str, said: set[str]) -> bool:
    own = terms(text)
    is_mostly_said = bool(own) and 2 * len(said.intersection(own)) >= len(set(own))
    return text.lower() not in NO_NAME and (is_mostly_said or bool(TICKER.fullmatch(text)))


def _letters(value: object) -> str:
    return "".join(filter(str.isalnum, str(value).lower()))
