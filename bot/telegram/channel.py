"""Telegram behind the Channel protocol."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import httpx
from telegram import (
    Bot,
    BotCommandScope,
    BotCommandScopeAllGroupChats,
    BotCommandScopeChat,
    BotCommandScopeDefault,
    error,
)

from bot.commands.help import menu
from bot.locales import LANGUAGES, use_language
from bot.messages import DOWNLOAD_LIMIT, Blocked, Media, Preview, Refused, Send, TryLater
from tools.kit.commands import Command
from tools.kit.errors import ToolError
from tools.kit.fetch import read_body
from tools.kit.groups import Member
from tools.kit.http import tls_context
from tools.kit.language import _
from tools.kit.messages import Chat, Outgoing
from tools.kit.registry import Registry
from tools.kit.spool import Content

from .client import make_bot, message_contains, translated_errors
from .drafts import Draft, Edits
from .sender import sends
from .sightings import as_member, is_present

DOWNLOAD_TIMEOUT = httpx.Timeout(20, read=60)


@contextmanager
def _refusals() -> Iterator[None]:
    """Turn the library's errors into the channel's own, for a question that has no other form."""
    try:
        with translated_errors():
            yield
    except (Blocked, error.BadRequest):
        raise Refused from None


class Telegram:
    def __init__(self, token: str, url: str) -> None:
        self.bot: Bot = make_bot(token, url)
        self._downloads = httpx.AsyncClient(verify=tls_context(), timeout=DOWNLOAD_TIMEOUT)

    async def aclose(self) -> None:
        await self._downloads.aclose()
        await self.bot.shutdown()

    def link(self, code: str) -> str:
        return f"https://t.me/{self.bot.username}?start={code}"

    async def parts(self, chat: Chat, message: Outgoing) -> Sequence[Send]:
        return await sends(self.bot, chat, message)

    def preview(self, chat: Chat, turn: int, message: int | None, keep: Callable[[int], Awaitable[None]]) -> Preview:
        if chat.id > 0:
            return Draft(self.bot, chat, turn)
        return Edits(self.bot, chat, message, keep)

    async def is_reachable(self) -> bool:
        try:
            await self.bot.get_me()
        except error.TelegramError:
            return False
        return True

    async def download(self, media: Media) -> Content:
        try:
            file = await self.bot.get_file(media.id)
        except error.TelegramError as refusal:
            if message_contains(refusal, "too big"):
                raise Refused from None
            raise TryLater from None
        try:  # The library's own download would hold all of it in memory.
            async with self._downloads.stream("GET", file.file_path or "") as response:
                return await read_body(response.raise_for_status(), DOWNLOAD_LIMIT)
        except httpx.HTTPError:
            raise TryLater from None
        except ToolError:
            raise Refused from None

    async def remove(self, chat: Chat, message: int) -> bool:
        try:
            await self.bot.delete_message(chat.id, message)
        except error.TelegramError as refusal:
            if message_contains(refusal, "not found"):
                return True
            with suppress(error.TelegramError):  # After 48 hours only its buttons can go.
                await self.bot.edit_message_reply_markup(chat.id, message)
            return False
        return True

    def command_suffix(self) -> str:
        return f"@{self.bot.username}"

    async def find_member(self, group: int, user: int) -> Member | None:
        with _refusals():
            found = await self.bot.get_chat_member(group, user)
        return as_member(found.user) if is_present(found) else None

    async def group_title(self, group: int) -> str:
        with _refusals():
            chat = await self.bot.get_chat(group)
        return chat.title or ""

    async def can_write_to(self, user: int) -> bool:
        """Telegram has no way to ask that, but refuses to show "typing" where it would refuse a message."""
        try:
            with suppress(TryLater, error.BadRequest), translated_errors():
                await self.bot.send_chat_action(user, "typing", read_timeout=5)
        except Blocked:
            return False
        return True

    async def register_commands(self, registry: Registry, owner: int | None) -> None:
        """Fill Telegram's menu in each language: the owner's, or else those of private chats and groups."""
        if owner:
            await self._set_menu(BotCommandScopeChat(owner), menu(registry, private=True, owner=True))
        else:
            await self._set_menu(BotCommandScopeDefault(), menu(registry, private=True, owner=False))
            await self._set_menu(BotCommandScopeAllGroupChats(), menu(registry, private=False, owner=False))

    async def _set_menu(self, scope: BotCommandScope, commands: Sequence[Command]) -> None:
        for code in LANGUAGES:
            await use_language(code)
            listed = [(command.name, _(command.summary)) for command in commands]
            language = None if code == "en" else code  # The menu with no language is everyone else's too.
            try:
                with translated_errors():
                    await self.bot.set_my_commands(listed, scope, language)
            except (Blocked, error.BadRequest):
                return  # The owner has not written to the bot yet.
