"""The language of the user being served. Whoever handles a message sets it, and everything below reads it."""

from contextvars import ContextVar
from gettext import NullTranslations

language: ContextVar[str] = ContextVar("language", default="en")
catalogues: dict[str, NullTranslations] = {}
_ENGLISH = NullTranslations()


def _(message: str, **values: object) -> str:
    """Translate a sentence, then fill in its `{names}`."""
    translated = catalogues.get(language.get(), _ENGLISH).gettext(message)
    return translated.format(**values) if values else translated


def N_(message: str) -> str:
    """Mark a sentence for the catalogues where it is written, to be translated where it is shown."""
    return message
