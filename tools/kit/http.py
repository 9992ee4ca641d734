"""Requests to outside services, with a timeout and a short cache."""

import asyncio
import ssl
import time
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

import httpx
from async_lru import alru_cache

from .errors import ToolError
from .language import N_

TIMEOUT_SECONDS = 8
PRODUCT = "scrubjay/0.1"
USER_AGENT = f"Mozilla/5.0 (compatible; {PRODUCT})"
MOST_CACHED_REPLIES = 100
LONGEST_CACHED_SECONDS = 3600
LARGEST_CACHED_BYTES = 300_000
MOST_CACHED_BYTES = 3_000_000
REFUSALS = (401, 403, 429)


@cache
def tls_context() -> ssl.SSLContext:
    """The TLS context of the whole process. Each new one takes tens of milliseconds to load."""
    return httpx.create_ssl_context()


class ServiceError(ToolError):
    """An outside service failed. `status` is None if it gave no reply, or none that could be read."""

    def __init__(self, service: str, status: int | None = None) -> None:
        if status in REFUSALS:
            message = N_("{service} is refusing requests at the moment. Try again later.")
        else:
            message = N_("{service} is not answering properly at the moment. Try again later.")
        super().__init__(message, service=service)
        self.status = status


class _Request(NamedTuple):
    service: str
    address: str
    user_agent: str


class _Reply(NamedTuple):
    response: httpx.Response
    asked: float  # by the monotonic clock
    received: float


class Http:
    """A client for the services named in the settings.

    An address that a user or a page gave needs checks that this lacks: use `fetch_public`.
    """

    def __init__(self) -> None:
        # It keeps no failure, and cancels a request only when its last caller is cancelled.
        self._fetch_cached = alru_cache(MOST_CACHED_REPLIES, ttl=LONGEST_CACHED_SECONDS)(self._fetch)
        self._cached_bytes: dict[_Request, int] = {}  # The oldest first.

    @cached_property
    def client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(verify=tls_context(), headers={"User-Agent": USER_AGENT}, follow_redirects=True)

    async def aclose(self) -> None:
        if "client" in vars(self):  # It is made at its first use.
            await self.client.aclose()

    async def get(
        self, service: str, url: str, params: Mapping[str, Any], *, max_age: float = 60, user_agent: str = USER_AGENT
    ) -> httpx.Response:
        """Get a reply at most `max_age` seconds old. Callers who ask at the same time share one request."""
        return await self._get(_request(service, url, params, user_agent), max_age)

    async def json(
        self, service: str, url: str, params: Mapping[str, Any], *, max_age: float = 60, user_agent: str = USER_AGENT
    ) -> Any:
        """Get a reply as `get` does, and parse it. One that is not JSON counts as a failure."""
        request = _request(service, url, params, user_agent)
        response = await self._get(request, max_age)
        try:
            return response.json()
        except ValueError:
            self._fetch_cached.cache_invalidate(request)
            raise ServiceError(service) from None

    async def _get(self, request: _Request, max_age: float) -> httpx.Response:
        now = time.monotonic()
        reply = await self._fetch_cached(request)
        was_cached = reply.received < now
        if was_cached and now - reply.asked >= max_age:
            self._fetch_cached.cache_invalidate(request)
            reply = await self._fetch_cached(request)
        return reply.response

    async def _fetch(self, request: _Request) -> _Reply:
        asked = time.monotonic()
        headers = {"User-Agent": request.user_agent}
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                response = await self.client.get(request.address, headers=headers, timeout=None)
        except (httpx.HTTPError, TimeoutError):
            raise ServiceError(request.service) from None
        if not response.is_success:
            raise ServiceError(request.service, response.status_code)
        if len(response.content) > LARGEST_CACHED_BYTES:  # Decades of daily prices take megabytes.
            self._fetch_cached.cache_invalidate(request)
        else:
            self._make_room(request, len(response.content))
        return _Reply(response, asked, time.monotonic())

    def _make_room(self, request: _Request, size: int) -> None:
        """Drop the oldest replies until this one fits."""
        sizes = self._cached_bytes
        sizes.pop(request, None)
        sizes[request] = size
        while len(sizes) > MOST_CACHED_REPLIES or sum(sizes.values()) > MOST_CACHED_BYTES:
            oldest = next(iter(sizes))
            del sizes[oldest]
            self._fetch_cached.cache_invalidate(oldest)


def _request(service: str, url: str, params: Mapping[str, Any], user_agent: str) -> _Request:
    return _Request(service, str(httpx.URL(url, params=params)), user_agent)
