"""The base class of a subject's settings, and the types that settings share."""

import os
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, HttpUrl, SecretStr, TypeAdapter
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

ENV_FILE = Path(".env")
Section = TypeVar("Section", bound="SettingsSection")


def split_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _web_address(value: str) -> str:
    TypeAdapter(HttpUrl).validate_python(value)
    return value.rstrip("/")


def _one_word(value: SecretStr) -> SecretStr:
    word = value.get_secret_value().strip()
    if not (word.isascii() and word.isprintable()) or " " in word:
        raise ValueError("it should be one word, with no spaces or special characters")
    return SecretStr(word)


Address = Annotated[str, AfterValidator(_web_address)]
Key = Annotated[SecretStr, AfterValidator(_one_word)]
Names = Annotated[list[str], NoDecode, BeforeValidator(split_list)]


class SettingsSection(BaseSettings):
    """Some of the settings. The docstring under each becomes its row in docs/settings.md.

    The running bot has one object of settings, whose class inherits from the section in each subject's settings.py.
    """

    model_config = SettingsConfigDict(
        env_file=ENV_FILE,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        defer_build=True,
    )

    def section(self, section: type[Section]) -> Section:
        """The same settings, typed as one section. A plugin's section is read on the spot."""
        return self if isinstance(self, section) else section()

    def value_of(self, name: str) -> object:
        """A setting by its name in capitals, or else the environment variable of that name."""
        return getattr(self, name.lower(), os.environ.get(name.upper()))

    def missing(self, names: tuple[str, ...]) -> list[str]:
        return [name.upper() for name in names if not self.value_of(name)]
