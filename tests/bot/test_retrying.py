import asyncio

import pytest
from tenacity import TryAgain

from bot.config import StartError
from bot.delivery import retrying
from bot.delivery.retrying import retry_forever, retry_until_reachable
from bot.messages import TryLater


@pytest.fixture
def slept(monkeypatch):
    """The pauses that were asked for. None of them is waited out."""
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    return pauses


def failing_with(*errors):
    coming = list(errors)

    async def work():
        if coming:
            raise coming.pop(0)
        return "done"

    return work


async def test_pauses_grow_to_five_seconds_and_each_failure_is_logged(slept, caplog):
    assert await retry_forever("A job", failing_with(*[ValueError()] * 7)) == "done"
    assert slept == [0.5, 1, 2, 4, 5, 5, 5]
    assert caplog.text.count("A job failed") == 7


@pytest.mark.parametrize("earlier", [[], [ValueError()]])
async def test_a_start_error_ends_the_tries(slept, earlier):
    with pytest.raises(StartError):
        await retry_forever("A job", failing_with(*earlier, StartError()))


@pytest.mark.parametrize("comes_back_as", [asyncio.CancelledError, ConnectionError])
async def test_a_cancellation_ends_a_later_try_too(monkeypatch, comes_back_as):
    monkeypatch.setattr(retrying, "PAUSES", (0,))
    fail_once = failing_with(ValueError())
    trying_again = asyncio.Event()

    async def work():
        await fail_once()
        trying_again.set()
        try:
            await asyncio.sleep(1)
        except asyncio.CancelledError:
            raise comes_back_as from None

    job = asyncio.create_task(retry_forever("A job", work))
    await trying_again.wait()
    job.cancel()
    with pytest.raises(asyncio.CancelledError):
        await job


@pytest.mark.parametrize(("obey", "pauses"), [(False, [0.5, 1, 2]), (True, [0.5, 31, 2])])
async def test_telegram_is_tried_until_it_answers(slept, caplog, obey, pauses):
    work = failing_with(TryLater(), TryLater(30), TryAgain())
    assert await retry_until_reachable(work, obey_asked_wait=obey) == "done"
    assert slept == pauses
    assert caplog.text.count("out of reach") == 2
