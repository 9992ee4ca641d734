"""The job that keeps time, and the schedule's own kinds."""

from tools.kit.jobs import Runtime, job
from tools.kit.language import N_

from .entry import DONE, OPEN, RAN, RANG, REMINDER, TASK
from .kinds import Kind
from .ringing import ask_again, delete_expired, ring_reminder
from .scheduler import Scheduler
from .tasks import run_task

REMINDER_KIND = Kind(REMINDER, "⏰", limit=1000, run=ring_reminder)
TASK_KIND = Kind(
    TASK,
    "🤖",
    limit=25,
    run=run_task,
    limits_pace=True,
    non_author_refusal=N_("Only the person who set a task can change it."),
)
OPEN_KIND = Kind(OPEN, "🔔", run=ask_again)
DONE_KIND = Kind(DONE, "✅", run=delete_expired, listed=False)
RANG_KIND = Kind(RANG, "⏰", run=delete_expired, listed=False)
RAN_KIND = Kind(RAN, run=delete_expired, listed=False)


@job("The scheduler")
async def keep_time(runtime: Runtime) -> None:
    await Scheduler(runtime).run()
