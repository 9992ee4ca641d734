"""Reading and setting a thermostat through Home Assistant's REST API."""

import asyncio
from typing import TypedDict

import httpx

from tools.kit.approvals import Unconfirmed
from tools.kit.errors import ToolError
from tools.kit.http import TIMEOUT_SECONDS, ServiceError, tls_context
from tools.kit.language import N_

from .device import Thermostat
from .settings import ThermostatSettings

SERVICE = "Home Assistant"
ONE_TARGET = 1  # The bit of `supported_features` for a single target temperature.


class _Attributes(TypedDict, total=False):
    """What we read of a climate entity."""

    friendly_name: str
    supported_features: int
    min_temp: float
    max_temp: float
    target_temp_step: float | None
    preset_mode: str | None
    temperature: float | None
    target_temp_low: float | None


class _Order(TypedDict):
    entity_id: str | None
    temperature: float


async def read_thermostat(settings: ThermostatSettings) -> Thermostat:
    """Read the device's state. Raises a ToolError if it is offline, or is no thermostat with a single target."""
    entity = settings.thermostat_entity or ""
    state_reply, config_reply = await asyncio.gather(
        _request(settings, f"states/{entity}"), _request(settings, "config")
    )
    try:
        state = state_reply.json()
        attributes: _Attributes = state["attributes"]
        mode: str = state["state"]
        unit: str = config_reply.json()["unit_system"]["temperature"]
    except (ValueError, LookupError, TypeError):
        raise ServiceError(SERVICE) from None
    name = attributes.get("friendly_name", entity)
    if mode == "unavailable":
        raise ToolError(N_("{name} is offline."), name=name)
    if "min_temp" not in attributes or not attributes.get("supported_features", ONE_TARGET) & ONE_TARGET:
        raise ToolError(N_("THERMOSTAT_ENTITY should name a climate entity with a single target temperature."))
    usual_step = 1 if unit == "°F" else 0.5
    return Thermostat(
        name,
        unit,
        low=attributes["min_temp"],
        high=attributes["max_temp"],
        step=attributes.get("target_temp_step") or usual_step,
        mode=mode,
        preset=attributes.get("preset_mode") or "",
        setpoint=attributes.get("temperature"),
        shows_range=attributes.get("target_temp_low") is not None,
    )


async def set_target(settings: ThermostatSettings, temperature: float) -> None:
    order = _Order(entity_id=settings.thermostat_entity, temperature=temperature)
    await _request(settings, "services/climate/set_temperature", order)


async def _request(settings: ThermostatSettings, path: str, order: _Order | None = None) -> httpx.Response:
    """Get a path of the API, or post an order to it. Raises Unconfirmed if an order may have got through."""
    token = settings.home_assistant_token.get_secret_value() if settings.home_assistant_token else ""
    method = "POST" if order else "GET"
    url = f"{settings.home_assistant_url}/api/{path}"
    try:
        async with httpx.AsyncClient(verify=tls_context(), timeout=TIMEOUT_SECONDS) as client:
            reply = await client.request(method, url, json=order, headers={"Authorization": f"Bearer {token}"})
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
