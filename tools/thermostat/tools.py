"""The tool that sets the thermostat."""

from typing import Literal

from tools.kit.abilities import Ability
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.tool import tool

from .home_assistant import read_thermostat, set_target
from .read_back import read_back
from .settings import NEEDS, ThermostatSettings

STAYS_OFF = N_("It is switched off, and this does not switch it on.")
ABILITY = Ability("set_thermostat", "🌡", N_("The thermostat"), N_("Set the heating to 20 °C"))


async def _card(ctx: Context, temperature: float, unit: str | None) -> str:
    device = await read_thermostat(ctx.settings_of(ThermostatSettings))
    device.check_mode()
    target = device.nearest_target(temperature, unit)
    lines = ["🌡 " + _("Set {name} to {temperature}?", name=device.name, temperature=device.show(target))]
    if device.is_off:
        lines.append(_(STAYS_OFF))
    return "\n".join(lines)


@tool(example=N_("Set the thermostat to 20 °C."), needs=NEEDS, owner_only=True, approval=_card, timeout=45)
async def set_thermostat(ctx: Context, temperature: float, unit: Literal["C", "F"] | None = None) -> str:
    """Set the home's thermostat. The app asks the user for approval.

    Args:
        unit: Omit for the device's own.
    """
    settings = ctx.settings_of(ThermostatSettings)
    before = await read_thermostat(settings)
    before.check_mode()
    target = before.nearest_target(temperature, unit)
    await set_target(settings, target)
    after, shown = await read_back(settings, before, target)
    lines = [_("{name} is set to {temperature}.", name=after.name, temperature=after.show(shown))]
    if after.is_off:
        lines.append(_(STAYS_OFF))
    return "\n".join(lines)
