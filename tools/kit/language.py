"""The language of the user being served. Whoever handles a message sets it, and everything below reads it."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from gettext import NullTranslations

language: ContextVar[str] = ContextVar("language", default="en")
# In a group, "@" and the bot's name, without which a command there is not meant for it.
command_suffix: ContextVar[str] = ContextVar("command_suffix", default="")
COMMAND = re.compile(r"(?<![\w/.])/[a-z]+\b")
catalogues: dict[str, NullTranslations] = {}
_ENGLISH = NullTranslations()
_marked: set[str] = set()


def _(message: str, **values: object) -> str:
    """Translate a sentence, then fill in its `{names}`."""
    translated = catalogues.get(language.get(), _ENGLISH).gettext(message)
    if command_suffix.get():
        translated = COMMAND.sub(lambda command: command[0] + command_suffix.get(), translated)
    return translated.format(**values) if values else translated


def N_(message: str) -> str:
    """Mark a sentence for the catalogues where it is written, to be translated where it is shown."""
    _marked.add(message)
    return message


def is_marked(message: str) -> bool:
    """Whether a sentence has been marked with `N_`, and so was written for users."""
    return message in _marked


@asynccontextmanager
async def speaking(code: str, use_language: Callable[[str], Awaitable[None]]) -> AsyncIterator[None]:
    """Say fixed text in another user's language for the length of a block."""
    before = language.get()
    await use_language(code)
    try:
        yield
    finally:
        language.set(before)
