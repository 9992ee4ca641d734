"""Asking outside services, with a timeout and a short cache."""

import asyncio
import ssl
import time
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import httpx
from cachetools import LRUCache

from .errors import ToolError
from .language import N_

TIMEOUT_SECONDS = 8
PRODUCT = "scrubjay/0.1"
USER_AGENT = f"Mozilla/5.0 (compatible; {PRODUCT})"
LARGEST_CACHED_BYTES = 300_000


@cache
def tls_context() -> ssl.SSLContext:
    """One for the whole process, since each takes tens of milliseconds to load."""
    return httpx.create_ssl_context()


class ServiceError(ToolError):
    def __init__(self, service: str, status: int | None = None) -> None:
        refused = status in (401, 403, 429)
        super().__init__(
            N_("{service} is refusing requests at the moment. Try again later.")
            if refused
            else N_("{service} is not answering properly at the moment. Try again later."),
            service=service,
        )
        self.status = status


class Http:
    """For the services named in the settings. An address that a user or a page gave needs checks that this lacks."""

    def __init__(self) -> None:
        self._recent: LRUCache[str, tuple[float, asyncio.Task[httpx.Response]]] = LRUCache(100)

    @cached_property
    def client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(verify=tls_context(), headers={"User-Agent": USER_AGENT}, follow_redirects=True)

    async def get(
        self, service: str, url: str, params: Mapping[str, Any], *, max_age: float = 60, user_agent: str = USER_AGENT
    ) -> httpx.Response:
        """A reply at most `max_age` seconds old. Callers who ask at the same time share one request."""
        address = str(httpx.URL(url, params=params))
        asked, request = self._recent.get(address, (0, None))
        if not request or (request.done() and (_failed(request) or time.monotonic() - asked >= max_age)):
            request = asyncio.create_task(self._fetch(service, address, user_agent))
            request.add_done_callback(_failed)  # Marks the error as seen, even if every caller was cancelled.
            self._recent[address] = (time.monotonic(), request)
        return await asyncio.shield(request)

    async def json(
        self, service: str, url: str, params: Mapping[str, Any], *, max_age: float = 60, user_agent: str = USER_AGENT
    ) -> Any:
        response = await self.get(service, url, params, max_age=max_age, user_agent=user_agent)
        try:
            return response.json()
        except ValueError:
            self._recent.pop(str(httpx.URL(url, params=params)), None)
            raise ServiceError(service) from None

    async def _fetch(self, service: str, address: str, user_agent: str) -> httpx.Response:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                response = await self.client.get(address, headers={"User-Agent": user_agent}, timeout=None)
        except (httpx.HTTPError, TimeoutError):
            raise ServiceError(service) from None
        if not response.is_success:
            raise ServiceError(service, response.status_code)
        if len(response.content) > LARGEST_CACHED_BYTES:  # Decades of daily prices take megabytes.
            self._recent.pop(address, None)
        return response


def _failed(request: asyncio.Task[httpx.Response]) -> bool:
    return request.cancelled() or request.exception() is not None
