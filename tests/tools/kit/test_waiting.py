"""Running jobs side by side."""

import asyncio

import pytest

from tools.kit.waiting import all_of


async def test_all_jobs_end_before_the_next_step():
    ended = []

    async def job(pauses):
        for _pause in range(pauses):
            await asyncio.sleep(0)
        ended.append(pauses)

    await all_of(job(5), job(0))
    assert ended == [0, 5]


async def test_a_failure_has_stopped_the_other_jobs_when_it_is_raised():
    stopped = asyncio.Event()

    async def endless():
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async def failing():
        raise LookupError

    with pytest.raises(LookupError):
        await all_of(endless(), failing())
    assert stopped.is_set()
