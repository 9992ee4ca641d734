"""Getting one part of a message through, when the channel is slow, down, or will not take it."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from bot.messages import Banned, Blocked, Channel, Later, Moved, Refused, Unanswered

log = logging.getLogger(__name__)
Send: TypeAlias = Callable[[], Awaitable[None]]
MOST_COPIES = 2
# Failures while the channel answers otherwise, before the part itself is taken to be the cause.
FILE_STRIKES = 3
TEXT_STRIKES = 60


class Part:
    """One call to the channel, and words to send in its place if it cannot be made."""

    def __init__(self, channel: Channel, send: Send, explain: Send, *, is_file: bool) -> None:
        self._channel = channel
        self._send = send
        self._explain = explain
        self._is_file = is_file
        self._failures = 0
        self._strikes = 0
        self._unanswered = False
        self._copies = 0  # that have probably arrived

    async def attempt(self) -> None:
        """Return when it is dealt with. Raises Later, Blocked or Moved if it is still to be sent."""
        reachable = bool(self._failures) and await self._channel.is_reachable()
        if self._unanswered and not reachable:
            raise Later  # Another copy could only go unanswered too.
        try:
            await self._send()
        except Unanswered:
            self._failures += 1
            self._unanswered = True
            self._copies += await self._channel.is_reachable()
            if self._copies < MOST_COPIES:
                raise
            log.warning("A message was sent twice and never confirmed, so it is taken to have arrived")
        except Later as later:
            if later.seconds:
                raise
            self._failures += 1
            self._strikes += reachable
            if not reachable or self._strikes < (FILE_STRIKES if self._is_file else TEXT_STRIKES):
                raise
            await self._give_up()
        except Blocked as blocked:
            if isinstance(blocked, Banned) or not self._is_file:
                raise
            await self._give_up()  # A group can forbid files alone. If it forbids words too, this raises.
        except Moved:
            raise
        except Exception as error:
            await self._give_up(None if isinstance(error, Refused) else error)

    async def _give_up(self, error: Exception | None = None) -> None:
        try:
            await self._explain()
        except (Later, Blocked, Moved):
            raise
        except Exception:
            log.exception("Not even a notice could be sent in place of a message")
        log.error("A message could not be sent in any form, and is dropped", exc_info=error)
