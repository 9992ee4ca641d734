"""Telegram behind the Channel protocol."""

from collections.abc import Awaitable, Callable, Sequence
from types import SimpleNamespace
from typing import Any

from telegram import Bot, BotCommandScopeAllGroupChats, BotCommandScopeChat, BotCommandScopeDefault, error

from bot.commands.help import menu
from bot.locales import LANGUAGES, use_language
from bot.messages import Blocked, Later, Media, Preview, Refused
from tools.kit.language import _
from tools.kit.messages import Chat, Outgoing
from tools.kit.registry import Registry

from .client import make_bot, says, translated_errors
from .drafts import Draft, Edits
from .sender import sends


class Telegram:
    def __init__(self, token: str, url: str) -> None:
        self.bot: Bot = make_bot(token, url)

    def link(self, code: str) -> str:
        return f"https://t.me/{self.bot.username}?start={code}"

    async def parts(self, chat: Chat, message: Outgoing) -> Sequence[Callable[[], Awaitable[None]]]:
        return await sends(self.bot, chat, message)

    def preview(self, chat: Chat, turn: int, message: int | None, keep: Callable[[int], Awaitable[None]]) -> Preview:
        return Draft(self.bot, chat, turn) if chat.id > 0 else Edits(self.bot, chat, message, keep)

    async def is_reachable(self) -> bool:
        try:
            await self.bot.get_me()
        except error.TelegramError:
            return False
        return True

    async def download(self, media: Media) -> bytes:
        try:
            file = await self.bot.get_file(media.id)
            pieces: list[bytes] = []
            uncopied: Any = SimpleNamespace(write=pieces.append)
            await file.download_to_memory(uncopied, read_timeout=60)
            return b"".join(pieces)
        except error.TelegramError as refusal:
            raise Refused if says(refusal, "too big") else Later from None

    async def register_commands(self, registry: Registry, owner: int | None) -> None:
        """Fill Telegram's menu in each language: the owner's, or else those of private chats and groups."""
        everyone = [
            (BotCommandScopeDefault(), menu(registry, private=True, owner=False)),
            (BotCommandScopeAllGroupChats(), menu(registry, private=False, owner=False)),
        ]
        for scope, commands in (
            [(BotCommandScopeChat(owner), menu(registry, private=True, owner=True))] if owner else everyone
        ):
            for code in LANGUAGES:
                await use_language(code)
                listed = [(command.name, _(command.summary)) for command in commands]
                try:
                    with translated_errors():
                        await self.bot.set_my_commands(listed, scope, None if code == "en" else code)
                except (Blocked, error.BadRequest):
                    break  # The owner has not written to the bot yet.
