"""Running a subcommand: its settings, its log, its signals, and one line if it cannot start."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Concatenate, ParamSpec

from bot.config import Settings, StartError, load_settings
from bot.logs import start_logging

Arguments = ParamSpec("Arguments")

GRACE_SECONDS = 4


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except StartError as error:
        sys.exit(f"scrubjay: {error}")


@contextmanager
def progress_bar(label: str, total: int | None = None, *, stays: bool = False) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances it. Unless it `stays`, it shows only in a terminal, and goes when done."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=not stays, disable=not (stays or sys.stderr.isatty())) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def launched(main: Callable[Concatenate[Settings, Arguments], Coroutine[Any, Any, None]]) -> Callable[Arguments, None]:
    return lambda *arguments, **named: launch(lambda settings: main(settings, *arguments, **named))


def launch(main: Callable[[Settings], Coroutine[Any, Any, None]], *, verbose: bool = False) -> None:
    if sys.platform == "win32":
        new_loop = asyncio.SelectorEventLoop  # psycopg cannot use the default there.
    else:
        from uvloop import new_event_loop as new_loop

    with plain_errors(), asyncio.Runner(loop_factory=new_loop) as runner:
        settings = load_settings()
        start_logging(settings.secrets, logging.INFO if verbose else logging.ERROR)
        runner.run(_until_signalled(main(settings), finishes=not verbose))


async def _until_signalled(main: Coroutine[Any, Any, None], finishes: bool) -> None:
    """For a command that `finishes` by itself, being stopped is a failure."""
    task = asyncio.create_task(main)

    def stop() -> None:
        if not task.cancelling():  # Some hosts send the signal twice.
            task.cancel()
            # All is committed as it happens, so a thread that will not end can simply be left.
            deadline = threading.Timer(GRACE_SECONDS, os._exit, [130 if finishes else 0])
            deadline.daemon = True
            deadline.start()

    with suppress(NotImplementedError):  # Windows has no such handlers, and raises KeyboardInterrupt.
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop)
    try:
        await task
    except asyncio.CancelledError:
        if finishes:
            raise SystemExit(130) from None
