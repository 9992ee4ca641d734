"""The job that checks watched prices, and the kind that watches have on the schedule."""

import asyncio

from tools.kit.jobs import Runtime, job
from tools.kit.language import N_
from tools.schedule.kinds import Kind
from tools.schedule.settings import ScheduleSettings

from .watches import WATCH, check_watches

WATCH_KIND = Kind(WATCH, "📈", limit=25, change_refusal=N_("To change a price watch, cancel it and set another."))


@job("Watching prices")
async def watch_prices(runtime: Runtime) -> None:
    settings = runtime.services.settings.section(ScheduleSettings)
    while True:
        await check_watches(runtime)
        await asyncio.sleep(settings.watch_interval_seconds)
