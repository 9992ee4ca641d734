"""The kind that the end of a trip has on the schedule."""

from tools.schedule import api as schedule
from tools.schedule.kinds import Firing, Kind

from .saving import TRIP


async def queue_return(firing: Firing) -> None:
    await schedule.advance(firing)
    await firing.runtime.queue_command(firing.tx, firing.entry.origin, "timezone", "", "back")


TRIP_KIND = Kind(TRIP, "↩️", limit=1, run=queue_return, limits_pace=True)
