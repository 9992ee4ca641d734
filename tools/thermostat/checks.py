"""Whether Home Assistant answers, and has the thermostat."""

from tools.kit.checks import check

from .home_assistant import read_thermostat
from .settings import NEEDS, ThermostatSettings


@check("Thermostat", needs=NEEDS)
async def check_thermostat(settings: ThermostatSettings) -> str:
    device = await read_thermostat(settings)
    return f"{device.name}, {device.show(device.low)} to {device.show(device.high)}"
