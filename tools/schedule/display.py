"""An entry as users and the model are shown it."""

from typing import NotRequired, TypedDict

from babel.units import format_unit

from memory.transcripts import stock_phrase
from tools.kit.changes import CHANGED_BY, Change
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.repeats import show_rule
from tools.kit.results import ToolResult
from tools.kit.spaces import tag
from tools.kit.times import iso, locale_for, show

from .entry import MOST_NAGS, OPEN, REMINDER, Check, Entry
from .kinds import kind_named

RANG_UNANSWERED = stock_phrase("It has rung, and nobody has marked it as done.")


class ShownEntry(TypedDict):
    id: int
    task: str
    due: str | None
    repeat: str | None
    kind: NotRequired[str]
    who: NotRequired[str]
    nag_minutes: NotRequired[int]
    only_if: NotRequired[str]
    last_ran: NotRequired[str]
    failed_runs: NotRequired[int]  # in a row
    set_by: NotRequired[str]
    space: NotRequired[str]
    note: NotRequired[str]


def for_user(ctx: Context, entry: Entry, longest_text: int | None = None) -> str:
    """One line: "⏰ Ann: Bins, Tue 5 Jan, 19:00 🔁 weekly"."""
    line = f"{kind_named(ctx, entry.kind).icon} {_whose_and_what(ctx, entry, longest_text)}".lstrip()
    if entry.kind == OPEN and entry.data.ring:
        line += ", " + _("open since {time}", time=show(entry.data.ring.at, ctx.user.zone))
    elif entry.due and not entry.has_rung:
        line += f", {show(entry.due, ctx.user.zone)}"
    if entry.data.repeat:
        line += f" 🔁 {show_rule(entry.data.repeat.rule, ctx.user.zone)}"
    if entry.data.nag_minutes:
        line += _nagging_of(ctx, entry)
    return line + _check_lines(ctx, entry)


def in_listing(ctx: Context, entry: Entry, longest_text: int | None = None) -> str:
    """The same line, with the entry's group. A receipt gets that by itself."""
    return for_user(ctx, entry, longest_text) + tag(ctx.title_of(entry.scope))


def in_short(ctx: Context, entry: Entry, longest_text: int) -> str:
    """The line of a listing, without the icon and the time."""
    return _whose_and_what(ctx, entry, longest_text) + tag(ctx.title_of(entry.scope))


def for_model(ctx: Context, entry: Entry) -> ShownEntry:
    instant = entry.data.ring.at if entry.data.ring else entry.due
    due = iso(instant, ctx.user.zone) if instant else None
    rule = entry.data.repeat.rule if entry.data.repeat else None
    shown = ShownEntry(id=entry.id, task=entry.text, due=due, repeat=rule)
    if entry.kind != REMINDER:
        shown["kind"] = entry.kind
    if entry.kind == OPEN:
        shown["note"] = RANG_UNANSWERED
    if entry.data.nag_minutes:
        shown["nag_minutes"] = entry.data.nag_minutes
    check = Check.of(entry)
    if check:
        shown["only_if"] = check.only_if
    if check and check.ran_at:
        shown["last_ran"] = iso(check.ran_at // 60 * 60, ctx.user.zone)
    if check and check.failures:
        shown["failed_runs"] = check.failures
    if entry.recipient == ctx.user.id:
        shown["set_by"] = _sender_name(ctx, entry)
    elif entry.data.addressee.who:
        shown["who"] = entry.data.addressee.who
    if ctx.title_of(entry.scope):
        shown["space"] = ctx.title_of(entry.scope)
    return shown


async def confirm(change: Change, entry: Entry, told_as: str = CHANGED_BY) -> ToolResult[ShownEntry]:
    """End a change with the stored entry as its result and its receipt."""
    ctx = change.ctx
    line = for_user(ctx, entry)
    await change.tell_group(told_as, line, entry.topic)
    # Words that the model has just written are no news to it.
    is_news = bool(ctx.card) or not ctx.writes_outside_text
    return change.done(for_model(ctx, entry), line, outside=ctx.is_outside(entry) and is_news)


def _nagging_of(ctx: Context, entry: Entry) -> str:
    if entry.data.ring and entry.data.ring.nags >= MOST_NAGS:
        return ""
    minutes = entry.data.nag_minutes
    count, unit = (minutes, "duration-minute") if minutes % 60 else (minutes // 60, "duration-hour")
    every = format_unit(count, unit, "short", locale=locale_for(ctx.user.zone))
    return " · " + _("asks again every {time} until done", time=every)


def _check_lines(ctx: Context, entry: Entry) -> str:
    """The condition of a task that has one, and how its last run went."""
    check = Check.of(entry)
    if not check:
        return ""
    lines = "\n🔕 " + _("Only if: {condition}", condition=check.only_if)
    if check.ran_at and check.failures:
        lines += "\n⚠️ " + _("Its last run failed: {time}", time=show(check.ran_at, ctx.user.zone))
    elif check.ran_at:
        lines += "\n" + _("Last run: {time}", time=show(check.ran_at, ctx.user.zone))
    return lines


def _whose_and_what(ctx: Context, entry: Entry, longest_text: int | None) -> str:
    text = entry.text
    if longest_text and len(text) > longest_text:
        text = f"{text[:longest_text]}…"
    if entry.recipient == ctx.user.id:
        return _("From {name}", name=_sender_name(ctx, entry)) + f": {text}"
    if entry.data.addressee.who:
        return f"{entry.data.addressee.who}: {text}"
    return text


def _sender_name(ctx: Context, entry: Entry) -> str:
    sender = ctx.household.housemates.get(entry.author)
    return sender.name if sender else "?"
