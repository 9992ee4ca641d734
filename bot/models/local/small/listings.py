"""Wording a listing or a sum in code. A small model leaves rows out, garbles long figures, and takes long over it."""

from datetime import date, datetime

from bot.models.base import Call
from memory.json_types import JsonObject
from memory.words import terms
from tools.kit.language import N_, _
from tools.kit.phrases.finding import find_times
from tools.kit.times import show_day

from .rows import name_of

MOST_LINES = 30
# By tool: the key of its rows, and the sentence for none.
LISTINGS = {
    "list_calendar_events": ("events", N_("Nothing is planned.")),
    "find_free_time": ("free", N_("I found no free time there.")),
    "list_reminders": ("reminders", N_("Nothing is scheduled.")),
}


def worded_listing(call: Call, message: str) -> str:
    """The rows that a message names, or else all. Empty if the call is no such listing."""
    output = call.result.response.get("output") if call.result else None
    if call.name == "calculate" and isinstance(output, dict):
        expression = str(call.arguments["expression"]).replace("**", "^").replace("*", "×")
        return f"{expression} {'≈' if output['rounded'] else '='} {output['result']}"
    if call.name not in LISTINGS or not isinstance(output, dict):
        return ""
    key, none = LISTINGS[call.name]
    said = set(terms(find_times(message).rest))
    rows = output.get(key, [])
    is_about_one = message.lower().startswith("when")
    named = [row for row in rows if is_about_one and said.intersection(terms(name_of(row)))]
    lines = [_line(row) for row in named or rows]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"- … (+{len(lines) - MOST_LINES})"]
    warnings = [f"\n⚠️ {warning}" for warning in output.get("warnings", [])]
    return "\n".join([*(lines or [_(none)]), *warnings])


def _line(row: JsonObject) -> str:
    name = " ".join(str(row.get("title") or row.get("task") or "").split())
    when = row.get("start") or row.get("due")
    if not when:
        return f"- {name}"
    day = show_day(date.fromisoformat(when[:10]), None)
    clock = f", {datetime.fromisoformat(when):%H:%M}" if "T" in when else ""
    if "id" not in row:  # A gap.
        return f"- {day}{clock}–{datetime.fromisoformat(row['end']):%H:%M}"
    return f"- {day}{clock}: {name}"
