"""A thermostat, through Home Assistant's REST API."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import httpx

from tools.kit.approvals import Unconfirmed
from tools.kit.checks import check
from tools.kit.context import Context, Settings
from tools.kit.errors import ToolError
from tools.kit.http import TIMEOUT_SECONDS, ServiceError, tls_context
from tools.kit.language import N_, _
from tools.kit.tool import tool

SERVICE = "Home Assistant"
ONE_TARGET = 1  # The bit of `supported_features` for a single target temperature.
READ_BACK_SECONDS = 10  # A device that is reached through its maker's cloud shows a change late.
READ_BACK_PAUSE = 0.5
STAYS_OFF = N_("It is switched off, and this does not switch it on.")


class NotShown(Unconfirmed):
    """Home Assistant took the call, but the device does not show the new target."""

    def __init__(self, message: str, **values: str) -> None:
        ToolError.__init__(self, message, outside=False, **values)


@dataclass
class Thermostat:
    name: str
    unit: str  # "°C" or "°F"
    low: float
    high: float
    step: float
    mode: str
    preset: str
    setpoint: float | None  # The single target that it shows.
    shows_range: bool

    @property
    def off(self) -> bool:
        return self.mode == "off"

    def check_mode(self) -> None:
        """Refuse in the modes in which Home Assistant reports success for a target that the device drops."""
        if self.off and self.setpoint is None:
            raise ToolError(N_("{name} is switched off, and takes no temperature. Switch it on first."), name=self.name)
        if "eco" in self.preset.lower().split("_"):
            raise ToolError(N_("{name} is in eco mode, which has its own temperature. End that first."), name=self.name)
        keeps_range = self.mode in ("heat_cool", "auto") and self.shows_range
        if keeps_range or (self.setpoint is None and self.mode not in ("heat", "cool")):
            reason = N_("{name} takes no single temperature in the mode “{mode}”. Switch it to heat or cool first.")
            raise ToolError(reason, name=self.name, mode=self.mode)

    def target(self, temperature: float, unit: str | None) -> float:
        """The nearest that the device can be set to, in its own unit."""
        if unit and unit != self.unit[-1]:
            temperature = temperature * 1.8 + 32 if unit == "C" else (temperature - 32) / 1.8
        if not self.low <= temperature <= self.high:
            reason = N_("{name} can be set from {low} to {high}.")
            raise ToolError(reason, name=self.name, low=self.show(self.low), high=self.show(self.high))
        return min(max(round(round(temperature / self.step) * self.step, 2), self.low), self.high)

    def show(self, temperature: float) -> str:
        return f"{temperature:g} {self.unit}"


async def _card(ctx: Context, temperature: float, unit: str | None) -> str:
    device = await _read(ctx.settings)
    device.check_mode()
    card = _(
        "Set {name} to {temperature}?", name=device.name, temperature=device.show(device.target(temperature, unit))
    )
    return f"🌡 {card}" + ("\n" + _(STAYS_OFF) if device.off else "")


@tool(
    example=N_("Set the thermostat to 20 °C."),
    needs=("HOME_ASSISTANT_URL", "HOME_ASSISTANT_TOKEN", "THERMOSTAT_ENTITY"),
    owner_only=True,
    approval=_card,
    timeout=45,
)
async def set_thermostat(ctx: Context, temperature: float, unit: Literal["C", "F"] | None = None) -> str:
    """Set the home's thermostat. The app asks the user for approval.

    Args:
        unit: Omit for the device's own.
    """
    device = await _read(ctx.settings)
    device.check_mode()
    target = device.target(temperature, unit)
    order = {"entity_id": ctx.settings.thermostat_entity, "temperature": target}
    await _ask(ctx.settings, "services/climate/set_temperature", order)
    return await _read_back(ctx.settings, device, target)


async def _read_back(settings: Settings, before: Thermostat, target: float) -> str:
    """Wait for the device to show the target, and say what it shows. Raises NotShown if that is something else."""
    deadline = time.monotonic() + READ_BACK_SECONDS
    while True:
        shown = None
        with suppress(ToolError):  # The call was made, so a failure to read says nothing of it.
            after = await _read(settings)
            shown = after.setpoint
        if shown is not None and _has_followed(shown, before, target):
            done = _("{name} is set to {temperature}.", name=after.name, temperature=after.show(shown))
            return f"{done}\n{_(STAYS_OFF)}" if after.off else done
        if time.monotonic() >= deadline:
            break
        await asyncio.sleep(READ_BACK_PAUSE)
    if shown is None:
        reason = N_("I asked {name} for {temperature}, but cannot see whether it took that. Check the device.")
        raise NotShown(reason, name=before.name, temperature=before.show(target))
    reason = N_("I asked {name} for {temperature}, but it shows {shown}. It has ignored that, or is slow to follow.")
    raise NotShown(reason, name=before.name, temperature=before.show(target), shown=before.show(shown))


def _has_followed(shown: float, before: Thermostat, target: float) -> bool:
    """A device may round more coarsely than it says, so a move to within a degree counts too."""
    distance = abs(shown - target)
    return distance < 0.05 or (shown != before.setpoint and distance < 1)


@check("Thermostat", needs=("HOME_ASSISTANT_URL", "HOME_ASSISTANT_TOKEN", "THERMOSTAT_ENTITY"))
async def check_thermostat(settings: Settings) -> str:
    device = await _read(settings)
    return f"{device.name}, {device.show(device.low)} to {device.show(device.high)}"


async def _read(settings: Settings) -> Thermostat:
    entity = settings.thermostat_entity
    replies = await asyncio.gather(_ask(settings, f"states/{entity}"), _ask(settings, "config"))
    try:
        state, config = (reply.json() for reply in replies)
        about, unit, mode = state["attributes"], config["unit_system"]["temperature"], state["state"]
    except (ValueError, LookupError, TypeError):
        raise ServiceError(SERVICE) from None
    name = about.get("friendly_name", entity)
    if mode == "unavailable":
        raise ToolError(N_("{name} is offline."), name=name)
    if "min_temp" not in about or not about.get("supported_features", ONE_TARGET) & ONE_TARGET:
        raise ToolError(N_("THERMOSTAT_ENTITY should name a climate entity with a single target temperature."))
    step = about.get("target_temp_step") or (1 if unit == "°F" else 0.5)
    return Thermostat(
        name,
        unit,
        low=about["min_temp"],
        high=about["max_temp"],
        step=step,
        mode=mode,
        preset=about.get("preset_mode") or "",
        setpoint=about.get("temperature"),
        shows_range=about.get("target_temp_low") is not None,
    )


async def _ask(settings: Settings, path: str, order: dict[str, Any] | None = None) -> httpx.Response:
    token = settings.home_assistant_token.get_secret_value() if settings.home_assistant_token else ""
    url, headers = f"{settings.home_assistant_url}/api/{path}", {"Authorization": f"Bearer {token}"}
    try:
        async with httpx.AsyncClient(verify=tls_context(), timeout=TIMEOUT_SECONDS) as client:
            reply = await client.request("POST" if order else "GET", url, json=order, headers=headers)
    except httpx.HTTPError as error:
        if order and not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            raise Unconfirmed from None
        raise ToolError(N_("Home Assistant could not be reached at HOME_ASSISTANT_URL.")) from None
    if reply.status_code in (401, 403):
        raise ToolError(N_("Home Assistant refuses HOME_ASSISTANT_TOKEN. Make a new long-lived access token."))
    if reply.status_code == 404:
        raise ToolError(N_("THERMOSTAT_ENTITY was not found at HOME_ASSISTANT_URL. Check both."))
    if order and reply.status_code in (502, 504):  # A proxy gave up waiting.
        raise Unconfirmed
    if not reply.is_success:
        raise ToolError(N_("Home Assistant answered with error {status}."), status=reply.status_code)
    return reply
