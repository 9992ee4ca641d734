import asyncio
import os
import shutil
import sys
import time
import tracemalloc

import pytest

from tools.kit.budget import Budget
from tools.kit.child_process import SMALL_JOB_MEGABYTES, child_place, in_child
from tools.kit.errors import ToolError
from tools.kit.pausable_timeout import pausable_timeout, timeout_paused
from tools.kit.spool import Spool, spooled


async def settle():
    for _step in range(10):
        await asyncio.sleep(0)


async def test_a_small_amount_does_not_overtake_a_large_one():
    budget = Budget(10)
    await budget.take(5)
    large = asyncio.create_task(budget.take(10))
    small = asyncio.create_task(budget.take(1))
    await settle()
    assert not small.done()
    budget.give_back(5)
    await large
    budget.give_back(10)
    await small


async def test_a_cancelled_wait_lets_the_next_one_in():
    budget = Budget(10)
    await budget.take(5)
    large = asyncio.create_task(budget.take(10))
    small = asyncio.create_task(budget.take(5))
    await settle()
    large.cancel()
    await settle()
    assert small.done()


async def test_what_was_granted_to_a_cancelled_task_is_given_back():
    budget = Budget(10)
    await budget.take(10)
    cancelled = asyncio.create_task(budget.take(10))
    following = asyncio.create_task(budget.take(10))
    await settle()
    budget.give_back(10)
    cancelled.cancel()
    await settle()
    assert following.done()


async def test_three_small_jobs_run_side_by_side():
    entered = []
    over = asyncio.Event()

    async def hold(number):
        async with child_place(SMALL_JOB_MEGABYTES):
            entered.append(number)
            await over.wait()

    holding = asyncio.gather(*map(hold, range(4)))
    await settle()
    assert entered == [0, 1, 2]
    over.set()
    await holding


async def test_tasks_started_in_a_place_use_it():
    async with child_place():
        assert await asyncio.gather(in_child(len, "a"), in_child(len, "ab")) == [1, 2]


async def test_a_task_that_outlives_its_place_waits_like_any_other():
    left = asyncio.Event()

    async def later():
        await left.wait()
        async with child_place():
            pass

    async with child_place():
        task = asyncio.create_task(later())
    async with child_place():
        left.set()
        await settle()
        assert not task.done()
    await task


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux holds a child to its size.")
async def test_a_child_is_held_to_its_place():
    assert len(await in_child(os.urandom, 40 << 20)) == 40 << 20
    with pytest.raises(ToolError, match="more time or memory"):
        await in_child(os.urandom, 40 << 20, megabytes=SMALL_JOB_MEGABYTES)


async def test_a_cancelled_job_frees_its_place():
    sleeping = asyncio.create_task(in_child(time.sleep, 3600, seconds=3600))
    await settle()
    sleeping.cancel()
    assert await in_child(len, "a") == 1


async def test_a_spooled_input_is_not_copied_on_its_way():
    with Spool() as spool:
        spool.write(bytes(20 << 20))
        content = spool.content()
    tracemalloc.start()
    try:
        size = await in_child(bytes.count, content, 0)
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert size == 20 << 20
    assert peak < 2 << 20


async def test_a_timeout_stands_still_while_its_job_waits_for_a_place():
    async def wait_for_place():
        async with pausable_timeout(0), child_place():
            return "placed"

    async def hold(over):
        async with child_place():
            await over.wait()

    over = asyncio.Event()
    holding = asyncio.create_task(hold(over))
    waiting = asyncio.create_task(wait_for_place())
    await settle()
    over.set()
    await holding
    assert await waiting == "placed"


async def test_a_timeout_runs_again_after_a_pause():
    with pytest.raises(TimeoutError):
        async with pausable_timeout(0):
            with timeout_paused():
                await settle()
            await asyncio.Event().wait()


def test_a_spool_stays_in_memory_on_a_full_disk(monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    assert isinstance(spooled(bytes(1 << 20)), bytes)
