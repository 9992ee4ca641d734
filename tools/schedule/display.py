"""An entry as users and the model are shown it."""

from typing import NotRequired, TypedDict

from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.repeats import show_rule
from tools.kit.results import ToolResult
from tools.kit.times import iso, show

from .entry import Entry
from .kinds import RANG, REMINDER, kind_named


class ShownEntry(TypedDict):
    id: int
    task: str
    due: str | None
    repeat: str | None
    kind: NotRequired[str]
    who: NotRequired[str]
    note: NotRequired[str]


def for_user(ctx: Context, entry: Entry, longest_text: int | None = None) -> str:
    """One line: "⏰ Ann: Bins, Tue 5 Jan, 19:00 🔁 weekly"."""
    words = [kind_named(ctx, entry.kind).icon]
    if entry.data.addressee.who:
        words.append(f"{entry.data.addressee.who}:")
    if longest_text and len(entry.text) > longest_text:
        words.append(f"{entry.text[:longest_text]}…")
    else:
        words.append(entry.text)
    line = " ".join(word for word in words if word)
    if entry.due and entry.kind != RANG:
        line += f", {show(entry.due, ctx.user.zone)}"
    if entry.data.repeat:
        line += f" 🔁 {show_rule(entry.data.repeat.rule, ctx.user.zone)}"
    return line


def for_model(ctx: Context, entry: Entry) -> ShownEntry:
    due = iso(entry.due, ctx.user.zone) if entry.due else None
    rule = entry.data.repeat.rule if entry.data.repeat else None
    shown = ShownEntry(id=entry.id, task=entry.text, due=due, repeat=rule)
    if entry.kind != REMINDER:
        shown["kind"] = entry.kind
    if entry.data.addressee.who:
        shown["who"] = entry.data.addressee.who
    return shown


def confirm(change: Change, entry: Entry) -> ToolResult[ShownEntry]:
    """End a change with the stored entry as its result and its receipt."""
    return change.done(for_model(change.ctx, entry), for_user(change.ctx, entry))
