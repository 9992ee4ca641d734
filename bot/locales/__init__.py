"""The gettext catalogues, compiled in memory when a language is first needed."""

import asyncio
import io
from gettext import GNUTranslations
from pathlib import Path

from tools.kit.language import catalogues, language

LANGUAGES = {"en": "English", "es": "Español", "de": "Deutsch", "fr": "Français", "ru": "Русский"}


async def use_language(code: str) -> None:
    """Say fixed text in this language, or else in English, for the rest of the current task."""
    if code not in LANGUAGES:
        code = "en"
    if code != "en" and code not in catalogues:
        catalogues[code] = await asyncio.to_thread(_compile, code)
    language.set(code)


def _compile(code: str) -> GNUTranslations:
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with Path(__file__).with_name(f"{code}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source), use_fuzzy=False)
    return GNUTranslations(io.BytesIO(compiled.getvalue()))
