"""Waiting for one model's reply, for so long and no longer."""

import asyncio

from tools.kit.language import _

from .base import Model, ModelError, Prompt, Step, Trouble, Watcher

NOTICE_SECONDS = 8
STALL_SECONDS = 90
FLOWING_SECONDS = 3  # At the deadline, a reply whose last words are older than this has stalled.
GAP_SECONDS = 30


async def generate_within(model: Model, prompt: Prompt, watch: Watcher, seconds: float) -> Step:
    """Wait `seconds` for a reply, and beyond that for as long as it keeps coming.

    One that stalls after its first words is given up within STALL_SECONDS of the request. Whenever no words have
    come for a while, the watcher is told that the wait goes on.
    """
    loop = asyncio.get_running_loop()
    words = ""
    notice: asyncio.TimerHandle

    def say_still_waiting() -> None:
        watch(words, _("Still waiting for the model"))

    def on_progress(text: str, status: str = "") -> None:
        nonlocal words, notice
        if text != words:
            words = text
            notice.cancel()
            notice = loop.call_later(NOTICE_SECONDS, say_still_waiting)
            watch(text, status)
        allowed = min(seconds, STALL_SECONDS) if words else seconds
        deadline = began + allowed
        now = loop.time()
        gap = FLOWING_SECONDS if words and now < deadline else GAP_SECONDS
        if not limit.expired():
            limit.reschedule(max(deadline, now + gap))

    began = loop.time()
    notice = loop.call_later(NOTICE_SECONDS, say_still_waiting)
    try:
        async with asyncio.timeout(seconds) as limit:
            return await model.generate(prompt, on_progress)
    except TimeoutError:
        raise ModelError(Trouble.STALLED if words else Trouble.SILENT) from None
    finally:
        notice.cancel()
