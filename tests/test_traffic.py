import asyncio
import time

from bot.delivery.traffic import SingleFile


async def test_sends_that_were_held_up_do_not_bunch_past_telegrams_limit():
    file, times = SingleFile(), []

    async def send():
        async with file.turn():
            times.append(time.monotonic())
            if len(times) == 1:
                time.sleep(1.1)  # A busy worker.

    await asyncio.gather(*(send() for _message in range(40)))
    assert min(later - earlier for earlier, later in zip(times, times[30:], strict=False)) >= 1


async def test_an_answer_passes_the_reminders_that_wait():
    file, order = SingleFile(), []

    async def send(name):
        async with file.turn() as sent:
            order.append(name)
            sent.set()
            await asyncio.sleep(0.01)

    async def ring():
        await file.give_way()
        await send("ring")

    await asyncio.gather(*(ring() for _reminder in range(20)), send("answer"))
    assert order.index("answer") <= 3 and len(order) == 21
