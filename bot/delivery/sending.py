"""Getting one part of a message through, when the channel is slow, down, or will not take it."""

import logging

from bot.messages import Banned, Blocked, Channel, Moved, Refused, Send, TryLater, Unanswered

log = logging.getLogger(__name__)
MOST_COPIES = 2
# Failures while the channel answers otherwise, before the part itself is taken to be the cause.
FILE_STRIKES = 3
TEXT_STRIKES = 60


class PartSender:
    """Makes one call to the channel, or sends a notice in its place if the call cannot be made."""

    def __init__(self, channel: Channel, send: Send, send_notice: Send, *, is_file: bool) -> None:
        self._channel = channel
        self._send = send
        self._send_notice = send_notice
        self._is_file = is_file
        self._has_failed = False
        self._went_unanswered = False
        self._strikes = 0
        self._copies = 0  # that have probably arrived
        self.message_id: int | None = None  # Once it is sent, if the channel said.

    async def attempt(self) -> None:
        """Try once. Raises TryLater, Blocked or Moved if the part is still to be sent."""
        known_reachable = self._has_failed and await self._channel.is_reachable()
        if self._went_unanswered and not known_reachable:
            raise TryLater  # Another copy could only go unanswered too.
        try:
            self.message_id = await self._send()
        except Unanswered:
            self._has_failed = True
            self._went_unanswered = True
            if await self._channel.is_reachable():
                self._copies += 1
            if self._copies < MOST_COPIES:
                raise
            log.warning("A message was sent twice and never confirmed, so it is taken to have arrived")
        except TryLater as later:
            if later.seconds:
                raise
            self._has_failed = True
            if not known_reachable:
                raise
            self._strikes += 1
            most_strikes = FILE_STRIKES if self._is_file else TEXT_STRIKES
            if self._strikes < most_strikes:
                raise
            await self._give_up()
        except Blocked as blocked:
            if isinstance(blocked, Banned) or not self._is_file:
                raise
            await self._give_up()  # A group can forbid files alone. If it forbids words too, this raises.
        except Moved:
            raise
        except Refused:
            await self._give_up()
        except Exception as error:
            await self._give_up(error)

    async def _give_up(self, error: Exception | None = None) -> None:
        try:
            await self._send_notice()
        except (TryLater, Blocked, Moved):
            raise
        except Exception:
            log.exception("Not even a notice could be sent in place of a message")
        log.error("A message could not be sent in any form, and is dropped", exc_info=error)
