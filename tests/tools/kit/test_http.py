"""The cache of requests to outside services."""

import asyncio
import threading

import pytest

from tests.support.server import Server, Status
from tests.support.world import until
from tools.kit.http import LARGEST_CACHED_BYTES, MOST_CACHED_BYTES, Http, ServiceError


class Service:
    """A server that numbers its replies, and an Http that asks it."""

    def __init__(self):
        self.http = Http()
        self.server = Server()
        self.server.routes["/"] = self._answer
        self.next_reply = None
        self.answering = threading.Event()
        self.answering.set()

    def _answer(self, request):
        self.answering.wait()
        if self.next_reply:
            raise self.next_reply
        return {"number": len(self.server.requests)}

    async def ask(self, **options):
        reply = await self.http.json("Service", f"{self.server.url}/", {}, **options)
        return reply["number"]


@pytest.fixture
async def service():
    service = Service()
    async with service.http.client:
        yield service
    service.answering.set()
    service.server.close()


async def test_each_call_has_its_own_max_age(service):
    assert await service.ask() == 1
    assert await service.ask() == 1
    assert await service.ask(max_age=0) == 2
    assert await service.ask() == 2


async def test_callers_at_the_same_time_share_one_request_also_to_replace_an_old_reply(service):
    assert await asyncio.gather(service.ask(max_age=0), service.ask(max_age=0)) == [1, 1]
    assert await asyncio.gather(service.ask(max_age=0), service.ask(max_age=0)) == [2, 2]


async def test_a_cancelled_caller_does_not_hurt_the_others(service):
    service.answering.clear()
    first = asyncio.create_task(service.ask())
    second = asyncio.create_task(service.ask())
    await until(lambda: service.server.requests)
    first.cancel()
    await asyncio.wait([first])
    service.answering.set()
    assert await second == 1


@pytest.mark.parametrize("reply", [Status(503), Status(200, b"<html>")])
async def test_a_failure_is_not_kept(service, reply):
    service.next_reply = reply
    with pytest.raises(ServiceError):
        await service.ask()
    service.next_reply = None
    assert await service.ask() == 2


async def test_a_large_reply_is_not_kept(service):
    service.next_reply = Status(200, {"number": 1, "padding": "x" * LARGEST_CACHED_BYTES})
    assert await service.ask() == 1
    service.next_reply = None
    assert await service.ask() == 2


async def test_the_cache_is_bounded_by_bytes(service):
    service.next_reply = Status(200, bytes(LARGEST_CACHED_BYTES))
    fitting = MOST_CACHED_BYTES // LARGEST_CACHED_BYTES
    for number in [*range(fitting + 1), fitting, 0]:
        await service.http.get("Service", f"{service.server.url}/", {"number": number})
    assert len(service.server.requests) == fitting + 2
