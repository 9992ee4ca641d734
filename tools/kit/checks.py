"""The decorator for a line of `scrubjay doctor`."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import ToolError
from .http import Http, ServiceError
from .registry import Registered, attach
from .settings import SettingsSection

Function = TypeVar("Function", bound=Callable[[Any], Awaitable[str]])


@dataclass(frozen=True)
class Check(Registered):
    name: str
    run: Callable[[Any], Awaitable[str]]
    needs: tuple[str, ...]


def check(name: str, *, needs: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Make an async function a line of `scrubjay doctor`.

    It takes the settings, and returns what it found or raises a ToolError, which is a warning. With `needs`, it is
    skipped if none of those settings is set, and names the missing ones if only some are.
    """

    def register(run: Function) -> Function:
        return attach(run, Check(name, run, needs))

    return register


async def probe(
    settings: SettingsSection, setting: str, path: str, query: Mapping[str, object], advice: str = ""
) -> str:
    """Make a cheap request to the service whose address this setting holds."""
    http = Http()
    try:
        async with http.client:
            await http.get(setting, f"{settings.value_of(setting)}{path}", query)
    except ServiceError as error:
        trouble = f"answers with error {error.status}" if error.status else "is out of reach"
        raise ToolError(f"The service at {setting} {trouble}. Only its tools are affected.", hint=advice) from None
    return "it answers"
