"""A thermostat's state, and which targets it can take."""

from dataclasses import dataclass

from tools.kit.errors import ToolError
from tools.kit.language import N_


@dataclass(frozen=True)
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
    def is_off(self) -> bool:
        return self.mode == "off"

    def check_mode(self) -> None:
        """Refuse in the modes in which Home Assistant reports success for a target that the device drops."""
        if self.is_off and self.setpoint is None:
            raise ToolError(N_("{name} is switched off, and takes no temperature. Switch it on first."), name=self.name)
        if "eco" in self.preset.lower().split("_"):
            raise ToolError(N_("{name} is in eco mode, which has its own temperature. End that first."), name=self.name)
        keeps_range = self.mode in ("heat_cool", "auto") and self.shows_range
        has_no_target = self.setpoint is None and self.mode not in ("heat", "cool")
        if keeps_range or has_no_target:
            reason = N_("{name} takes no single temperature in the mode “{mode}”. Switch it to heat or cool first.")
            raise ToolError(reason, name=self.name, mode=self.mode)

    def nearest_target(self, temperature: float, unit: str | None) -> float:
        """The nearest temperature that the device can be set to, in its own unit."""
        temperature = self._in_own_unit(temperature, unit)
        if not self.low <= temperature <= self.high:
            reason = N_("{name} can be set from {low} to {high}.")
            raise ToolError(reason, name=self.name, low=self.show(self.low), high=self.show(self.high))
        steps = round(temperature / self.step)
        nearest = round(steps * self.step, 2)
        return min(max(nearest, self.low), self.high)

    def show(self, temperature: float) -> str:
        return f"{temperature:g} {self.unit}"

    def _in_own_unit(self, temperature: float, unit: str | None) -> float:
        if not unit or self.unit.endswith(unit):
            return temperature
        if unit == "C":
            return temperature * 1.8 + 32
        return (temperature - 32) / 1.8
