"""The Bot API client, and what its errors mean for us."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import httpx
from telegram import Bot, MessageEntity, error
from telegram.request import HTTPXRequest
from telegram.warnings import PTBUserWarning

from bot.config import StartError
from bot.messages import Banned, Blocked, Moved, TryLater, Unanswered
from tools.kit.http import tls_context

from .styled import Styled, units

BAD_TOKEN = "TELEGRAM_BOT_TOKEN was refused by Telegram. Copy it again from @BotFather."
KEEPALIVE_SECONDS = 50  # With the usual 5, nearly every answer would wait for a new TLS handshake.
CANNOT_WRITE_THERE = (
    "chat not found",
    "rights to send",
    "chat_write_forbidden",
    "chat_restricted",
    "topic_closed",
    "peer_id_invalid",
)

# It warns of reading `retry_after`, and of asking for raw updates.
warnings.filterwarnings("ignore", category=PTBUserWarning)


def make_bot(token: str, url: str) -> Bot:
    def pool(size: int) -> HTTPXRequest:
        limits = httpx.Limits(max_connections=size, keepalive_expiry=KEEPALIVE_SECONDS)
        options = {"verify": tls_context(), "limits": limits}
        return HTTPXRequest(size, read_timeout=20, pool_timeout=20, media_write_timeout=120, httpx_kwargs=options)

    return Bot(token, f"{url}/bot", f"{url}/file/bot", request=pool(32), get_updates_request=pool(1))


async def sign_in(bot: Bot) -> None:
    """Learn who the bot is. Raises StartError for a wrong token, and TryLater if Telegram is out of reach."""
    with translated_errors():
        try:
            await bot.initialize()
        except error.InvalidToken:
            raise StartError(BAD_TOKEN) from None  # The library's own message holds the token.


async def look_up(token: str, url: str) -> tuple[str, bool]:
    """Fetch the bot's user name, and whether a webhook takes its messages. Raises as `sign_in` does."""
    bot = make_bot(token, url)
    try:
        await sign_in(bot)
        with translated_errors():
            webhook = await bot.get_webhook_info()
        return bot.username, bool(webhook.url)
    finally:
        await bot.shutdown()


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turn the library's errors into the channel's own.

    Only BadRequest is left as it is, for a caller that can send the same thing in another form.
    """
    try:
        yield
    except error.RetryAfter as flood:
        wait = flood.retry_after
        seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
        raise TryLater(seconds) from None
    except error.ChatMigrated as migrated:
        raise Moved(migrated.new_chat_id) from None
    except error.Forbidden as refusal:
        if message_contains(refusal, "rights", "_forbidden"):
            raise Blocked from None
        raise Banned from None
    except error.BadRequest as refusal:
        if message_contains(refusal, *CANNOT_WRITE_THERE) and not message_contains(refusal, "textdraft"):
            raise Blocked from None
        raise
    except error.TelegramError as failure:
        if message_contains(failure, "entity too large", "(413)"):
            raise error.BadRequest("file is too big") from None
        if isinstance(failure.__cause__, httpx.ReadTimeout) or message_contains(failure, "gateway timeout", "(504)"):
            raise Unanswered from None
        raise TryLater from None


def message_contains(refusal: error.TelegramError, *phrases: str) -> bool:
    """Whether the error's message has one of these phrases. Telegram tells its errors apart in no other way."""
    return any(phrase in refusal.message.lower() for phrase in phrases)


def entities(styled: Styled) -> list[MessageEntity]:
    """Convert a text's spans into Telegram's entities, which count in UTF-16 units."""
    return [
        MessageEntity(
            span.kind,
            offset=units(styled.text[: span.start]),
            length=units(styled.text[span.start : span.end]),
            url=span.detail if span.kind == "text_link" else None,
            language=span.detail if span.kind == "pre" and span.detail else None,
        )
        for span in styled.spans
    ]
