import asyncio


def raise_if_cancelled() -> None:
    """For a handler of every error, since a library can turn a cancellation into one of its own."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError from None
