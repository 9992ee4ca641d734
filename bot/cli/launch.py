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
INTERRUPTED = 130  # The exit code of a program that Ctrl-C ended.


@contextmanager
def plain_errors() -> Iterator[None]:
    """Exit with one line, and no traceback, on a StartError."""
    try:
        yield
    except StartError as error:
        sys.exit(f"scrubjay: {error}")


@contextmanager
def progress_bar(label: str, total: int | None = None, *, stays: bool = False) -> Iterator[Callable[[int], None]]:
    """Show a progress bar, and yield a function that advances it.

    Unless it `stays`, it shows only in a terminal, and goes when done.
    """
    from rich.console import Console
    from rich.progress import Progress

    is_shown = stays or sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=not stays, disable=not is_shown) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def launched(main: Callable[Concatenate[Settings, Arguments], Coroutine[Any, Any, None]]) -> Callable[Arguments, None]:
    """Turn an async function whose first argument is the settings into a plain one that launches it."""

    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        launch(lambda settings: main(settings, *arguments, **named))

    return run


def launch(main: Callable[[Settings], Coroutine[Any, Any, None]], *, is_service: bool = False) -> None:
    """Run `main` in an event loop. A service logs what it does, and being stopped is no failure for it."""
    if sys.platform == "win32":
        new_loop = asyncio.SelectorEventLoop  # psycopg cannot use the default there.
    else:
        from uvloop import new_event_loop as new_loop

    with plain_errors(), asyncio.Runner(loop_factory=new_loop) as runner:
        settings = load_settings()
        start_logging(settings.secrets, logging.INFO if is_service else logging.ERROR)
        runner.run(_until_signalled(main(settings), stopped_code=0 if is_service else INTERRUPTED))


async def _until_signalled(main: Coroutine[Any, Any, None], stopped_code: int) -> None:
    """Run `main` until it ends, or until a signal stops it and the process exits with `stopped_code`."""
    task = asyncio.create_task(main)

    def stop() -> None:
        if not task.cancelling():  # Some hosts send the signal twice.
            task.cancel()
            # All is committed as it happens, so a thread that will not end can simply be left.
            deadline = threading.Timer(GRACE_SECONDS, os._exit, [stopped_code])
            deadline.daemon = True
            deadline.start()

    with suppress(NotImplementedError):  # Windows has no such handlers, and raises KeyboardInterrupt.
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop)
    try:
        await task
    except asyncio.CancelledError:
        if stopped_code:
            raise SystemExit(stopped_code) from None
