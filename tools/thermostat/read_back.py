"""Finding out whether the device took a new target, which Home Assistant's reply does not say."""

from typing import NamedTuple

from tenacity import AsyncRetrying, RetryError, retry_if_not_result, stop_after_delay, wait_fixed

from tools.kit.approvals import Unconfirmed
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .device import Thermostat
from .home_assistant import read_thermostat
from .settings import ThermostatSettings

READ_BACK_SECONDS = 10  # A device that is reached through its maker's cloud shows a change late.
PAUSE_SECONDS = 0.5


class TargetNotShown(Unconfirmed):
    """Home Assistant took the call, but the device does not show the new target."""

    def __init__(self, message: str, **values: str) -> None:
        ToolError.__init__(self, message, outside=False, **values)


class Reading(NamedTuple):
    device: Thermostat
    setpoint: float


async def read_back(settings: ThermostatSettings, before: Thermostat, target: float) -> Reading:
    """Wait for the device to show the target. Raises TargetNotShown if it shows something else, or nothing."""
    polling = AsyncRetrying(
        retry=retry_if_not_result(lambda reading: _has_followed(reading, before, target)),
        wait=wait_fixed(PAUSE_SECONDS),
        stop=stop_after_delay(READ_BACK_SECONDS),
    )
    try:
        reading: Reading = await polling(_try_reading, settings)
    except RetryError as error:
        raise _not_shown(error.last_attempt.result(), before, target) from None
    return reading


async def _try_reading(settings: ThermostatSettings) -> Reading | None:
    try:
        device = await read_thermostat(settings)
    except ToolError:  # The call was made, so a failure to read says nothing of it.
        return None
    if device.setpoint is None:
        return None
    return Reading(device, device.setpoint)


def _has_followed(reading: Reading | None, before: Thermostat, target: float) -> bool:
    """Whether the device shows the target. It may round more coarsely than it says, so a near miss counts too."""
    if reading is None:
        return False
    distance = abs(reading.setpoint - target)
    has_moved = reading.setpoint != before.setpoint
    return distance < 0.05 or (has_moved and distance < 1)


def _not_shown(last: Reading | None, before: Thermostat, target: float) -> TargetNotShown:
    if last is None:
        reason = N_("I asked {name} for {temperature}, but cannot see whether it took that. Check the device.")
        return TargetNotShown(reason, name=before.name, temperature=before.show(target))
    reason = N_("I asked {name} for {temperature}, but it shows {shown}. It has ignored that, or is slow to follow.")
    return TargetNotShown(reason, name=before.name, temperature=before.show(target), shown=before.show(last.setpoint))
