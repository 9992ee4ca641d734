"""Every setting, read once from the environment and from .env in the current folder."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import BeforeValidator, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import NoDecode

from tools.kit.settings import ENV_FILE, Address, Key, Names, SettingsSection, split_list
from tools.subjects import settings_sections


class StartError(Exception):
    """Why Scrubjay cannot start: one line that names the setting and holds no secret."""


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Lowered = BeforeValidator(_lower)


class Settings(SettingsSection):
    """The settings of the app itself. Each subject has its own, in its folder."""

    telegram_bot_token: Key | None = None
    """The bot's token, from @BotFather. Without it, `scrubjay` opens the terminal chat."""
    gemini_api_key: Key | None = None
    """A key from https://aistudio.google.com/apikey. Not needed if every model is local."""

    owner_id: PositiveInt | None = None
    """The owner's Telegram user id. Without it, the start prints a link that claims the bot."""
    allowed_user_ids: Annotated[list[PositiveInt], NoDecode, BeforeValidator(split_list)] = []
    """Other users who may use the bot, separated by commas. `/invite` does the same from Telegram."""
    access: Annotated[Literal["private", "open"], Lowered] = "private"
    """`open` serves anyone who finds the bot, on your quota."""
    daily_message_limit: int = Field(100, ge=0)
    """Agent turns a day for each user but the owner. Commands and reminders go on past it."""
    default_timezone: ZoneInfo | None = None
    """An IANA zone, such as `Europe/Berlin`, for users who have set none. Without it they are asked."""

    data_dir: Path | None = None
    """The folder of the SQLite database. By default, `scrubjay` in your user's data folder."""
    database_url: SecretStr | None = None
    """A PostgreSQL address (`postgres://` or `postgresql://`) to use in place of SQLite."""
    health_port: int | None = Field(None, ge=1, le=65535)
    """Serve `/healthz` and `/metrics` on this port."""
    health_host: str = "127.0.0.1"
    """The address on which `HEALTH_PORT` listens. A host that checks from outside needs `0.0.0.0`."""

    chat_models: Names = []
    """Models to try in order, separated by commas. By default, Gemini's free-tier models, Flash-Lite first."""
    local_model_url: Address | None = None
    """The `/v1` address of an OpenAI-compatible server, which serves each `local:NAME` in `CHAT_MODELS`."""
    local_model_key: Key | None = None
    """That server's key, if it needs one."""
    local_model_context: int | None = Field(None, ge=512)
    """The local model's context size in tokens, in place of what its server tells."""
    speech_model: str = "gemini-3.8-flash-tts"
    """The Gemini model that speaks answers."""
    daily_request_quota: PositiveInt = 500
    """Requests that your key allows a chat model each day. Background work stops at 70% of it."""

    embedder: Annotated[Literal["gemini", "local", "none"] | None, Lowered] = None
    """What turns memories into vectors. By default `gemini` with a key, and `local` without."""
    local_embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """The Hugging Face model of `EMBEDDER=local`. The default knows only English."""
    daily_embedding_quota: PositiveInt = 1000
    """Texts that your key may embed each day. A tenth of it, and at least 100, is the quota for a minute.
    Background work stops at 70% of each."""

    telegram_api_url: Address = "https://api.telegram.org"
    """Scheme and host of the Bot API."""
    google_gemini_base_url: Address = "https://generativelanguage.googleapis.com"
    """Scheme and host of the Gemini API."""

    @property
    def folder(self) -> Path:
        folder = self.data_dir or platformdirs.user_data_path("scrubjay", appauthor=False)
        return folder.expanduser().absolute()

    @property
    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _name, value in self if isinstance(value, SecretStr)]


@cache
def all_settings() -> type[Settings]:
    """The class that has the settings of the app and of every subject."""
    return type("AllSettings", (Settings, *settings_sections()), {"__module__": __name__})


def load_settings(**given: Any) -> Settings:
    """Read every setting, with those that are `given` in place of the environment's. Raises StartError."""
    try:
        return all_settings()(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        name = str(problem["loc"][0]).upper()
        raise StartError(f"{name} is not valid: {reason[0].lower()}{reason[1:]}.") from None
    except (OSError, UnicodeError):
        raise StartError(f"{ENV_FILE} cannot be read. It should be a UTF-8 text file that you may open.") from None
