"""Running a scheduled task, and keeping the record of one that stays silent unless its condition holds."""

from dataclasses import asdict, replace

from memory.store.database import Transaction
from tools.kit.context import Context
from tools.kit.jobs import TaskRun
from tools.kit.language import _
from tools.kit.messages import Outgoing
from tools.kit.times import iso

from . import api, store
from .entry import RAN, TASK, Check
from .kinds import Firing

FAILURES_REPORTED = 3
RETRY_SECONDS = 300  # for a check that has no next run
LONGEST_REMEMBERED = 1000
QUIET = (
    "This is a silent check: the user sees nothing of it, your answer included, unless you call notify. Do not repeat "
    "what you last notified, unless it is about another day or has changed. Call it only if this holds now: {only_if}"
)


async def run_task(firing: Firing) -> None:
    runtime = firing.runtime
    entry = firing.entry
    series = await api.advance(firing)
    if series and runtime.is_banned_from(entry.scope):
        return  # It would use up quota for ever, where nobody can read or cancel it.
    if series and await runtime.has_unsent(firing.tx, series):
        return
    user = await runtime.load_addressee(firing.tx, entry.author)
    run = TaskRun(entry.text, series, outside=entry.outside)
    check = Check.of(entry)
    if check:
        run.quiet_task = entry.id
        run.note = QUIET.format(only_if=check.only_if)
    elif firing.is_late:
        run.note = f"This runs late. Say that it was due at {iso(entry.due_time, user.zone)}."
    if series:
        run.note = f"This repeating task has id {entry.id}. {run.note}".strip()
    if check and check.notified:
        run.quote = check.notified
        run.quoted_from = f"you, as you last notified at {iso(check.notified_at, user.zone)}"
        run.outside |= check.notified_outside
    await runtime.queue_task(firing.tx, entry.origin, run)


async def record_check(tx: Transaction, ctx: Context, *, notified: str, outside: bool, failure: str) -> None:
    """Store how a silent run went, and report it if that was the third failure in a row. `failure` is for the user."""
    entry = await store.lock_by_id(ctx, tx, ctx.quiet_task or 0)
    check = Check.of(entry) if entry else None
    if not entry or not check:
        return
    now = ctx.now.timestamp()
    check = replace(check, ran_at=now, failures=check.failures + 1 if failure else 0)
    if notified:
        check = replace(check, notified=notified[:LONGEST_REMEMBERED], notified_at=now, notified_outside=outside)
    entry = replace(entry, data=replace(entry.data, details=asdict(check)))
    if entry.kind == RAN and 0 < check.failures < FAILURES_REPORTED:
        entry = replace(entry, kind=TASK, due=now + RETRY_SECONDS, data=replace(entry.data, was=None), rang_at=None)
    await store.save_state(tx, entry, wakes_scheduler=True)
    if check.failures == FAILURES_REPORTED:
        report = _(
            "This check has failed three times in a row, so I may have missed something: {task}", task=entry.text
        )
        await ctx.services.outbox.put(tx, ctx.chat, ctx.user.id, Outgoing(f"⚠️ {report}\n{failure}"), bulk=True)
