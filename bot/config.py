"""Every setting, read once from the environment and from .env in the current folder."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    PositiveInt,
    SecretStr,
    TypeAdapter,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

ENV_FILE = Path(".env")
# Neither allows a space, a bracket or a line break, which would end the contact's place in a header.
EMAIL_ADDRESS = re.compile(r"[\w.%+-]+@[\w-]+(\.[\w-]+)+", re.ASCII)
WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#][\w.~:/?#@!&*+,=%-]*)?", re.ASCII)
LONGEST_CONTACT = 200


class StartError(Exception):
    """Why Scrubjay cannot start: one line that names the setting and holds no secret."""


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _address(value: str) -> str:
    TypeAdapter(HttpUrl).validate_python(value)
    return value.rstrip("/")


def _one_word(value: SecretStr) -> SecretStr:
    word = value.get_secret_value().strip()
    if not (word.isascii() and word.isprintable()) or " " in word:
        raise ValueError("it should be one word, with no spaces or special characters")
    return SecretStr(word)


def _contact(value: str) -> str:
    contact = value.strip().removeprefix("mailto:")
    if len(contact) > LONGEST_CONTACT or not (EMAIL_ADDRESS.fullmatch(contact) or WEB_ADDRESS.fullmatch(contact)):
        raise ValueError("it should be an email address or an https:// address, in ASCII, with no spaces or brackets")
    return contact


Address = Annotated[str, AfterValidator(_address)]
Key = Annotated[SecretStr, AfterValidator(_one_word)]
Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Settings(BaseSettings):
    """The docstring under each setting becomes its row in docs/settings.md."""

    model_config = SettingsConfigDict(
        env_file=ENV_FILE,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    telegram_bot_token: Key | None = None
    """The bot's token, from @BotFather. Without it, `scrubjay` opens the terminal chat."""
    gemini_api_key: Key | None = None
    """A key from https://aistudio.google.com/apikey. Not needed if every model is local."""

    owner_id: PositiveInt | None = None
    """The owner's Telegram user id. Without it, the start prints a link that claims the bot."""
    allowed_user_ids: Annotated[list[PositiveInt], NoDecode, BeforeValidator(_split)] = []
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

    chat_models: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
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
    """Texts that your key may embed each day. A tenth of it, and at least 100, is the quota for a minute. Background work stops at 70% of each."""  # noqa: E501

    finnhub_api_key: Key | None = None
    """A free key from finnhub.io, for United States prices when Yahoo refuses."""
    watch_interval_seconds: float = Field(300, ge=1)
    """How often watched prices are fetched."""
    file_quota_mb: PositiveInt = 50
    """How much each user may store in files."""
    contact: Annotated[str, AfterValidator(_contact)] | None = None
    """Your email address or a URL. Wikipedia may refuse requests without it, and only Wikimedia's sites get it."""
    searxng_url: Address | None = None
    """A SearXNG server with JSON output on, for web search where Gemini's is not to be had."""
    caldav_url: SecretStr | None = None
    """The owner's CalDAV calendar, as `https://USER:PASSWORD@HOST/PATH`."""
    smtp_url: SecretStr | None = None
    """The mail server, as `smtp://USER:PASSWORD@HOST:587` (STARTTLS) or `smtps://USER:PASSWORD@HOST:465`."""
    email_from: str | None = None
    """The address that email is sent from."""
    home_assistant_url: Address | None = None
    """Scheme, host and port of Home Assistant."""
    home_assistant_token: Key | None = None
    """A long-lived access token from your Home Assistant profile."""
    thermostat_entity: str | None = None
    """The thermostat there, such as `climate.living_room`."""
    shared_tools: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    """Tools or MCP servers, otherwise the owner's alone, that every user may use. Separated by commas."""
    plugins_dir: Path | None = None
    """A folder of Python files with tools of your own."""
    mcp_config: Path | None = None
    """A JSON file with the usual `mcpServers` object."""

    telegram_api_url: Address = "https://api.telegram.org"
    """Scheme and host of the Bot API."""
    google_gemini_base_url: Address = "https://generativelanguage.googleapis.com"
    """Scheme and host of the Gemini API."""
    open_meteo_url: Address = "https://api.open-meteo.com"
    """Scheme and host of the forecast service."""
    open_meteo_geocoding_url: Address = "https://geocoding-api.open-meteo.com"
    """Scheme and host of the place search."""
    yahoo_finance_url: Address = "https://query2.finance.yahoo.com"
    """Scheme and host of Yahoo Finance."""
    finnhub_url: Address = "https://finnhub.io"
    """Scheme and host of Finnhub."""
    frankfurter_url: Address = "https://api.frankfurter.dev"
    """Scheme and host of the exchange-rate service."""
    news_url: Address = "https://news.google.com"
    """Scheme and host of the news search."""
    wikipedia_url: Address = "https://en.wikipedia.org"
    """Scheme and host of Wikipedia."""

    @property
    def folder(self) -> Path:
        return (self.data_dir or platformdirs.user_data_path("scrubjay", appauthor=False)).expanduser().absolute()

    @property
    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _name, value in self if isinstance(value, SecretStr)]


def load_settings(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise StartError(f"{str(problem['loc'][0]).upper()} is not valid: {reason[0].lower()}{reason[1:]}.") from None
    except (OSError, UnicodeError):
        raise StartError(f"{ENV_FILE} cannot be read. It should be a UTF-8 text file that you may open.") from None
