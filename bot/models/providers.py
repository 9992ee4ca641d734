"""From the settings to the models that they name. Google's SDK is loaded only where there is a key."""

import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from bot.config import Settings, StartError
from memory.embedders import Embedder, LocalEmbedder
from memory.ledger import Ledger
from tools.kit.research import Researcher

from .base import LOCAL, Model, ModelError, Trouble
from .local.model import LocalModel
from .local.server import Server
from .local.tool_choice import ToolChooser

if TYPE_CHECKING:
    from google.genai import Client

    from .gemini import Gemini

log = logging.getLogger(__name__)
FREE_TIER = ("gemini-3.5-flash-lite", "gemini-3.1-flash-lite", "gemini-3.6-flash", "gemini-3.8-flash")
FLASH_LITE = re.compile(r"gemini-([\d.]+-)?flash-lite(-preview.*|-latest)?")
NOT_FOR_TEXT = re.compile("tts|image|audio")
NO_KEY = "GEMINI_API_KEY is not set. Get a free key at https://aistudio.google.com/apikey, or run: scrubjay setup"
BAD_KEY = "GEMINI_API_KEY was refused by Google. Check the key, and your region, at https://aistudio.google.com/apikey"
BAD_LOCAL_KEY = "LOCAL_MODEL_KEY is missing or wrong: the server at LOCAL_MODEL_URL refuses it."


class LocalKeyRefused(StartError):
    """The local server wants a key, or another one."""


def default_chain(listed: list[str] | None) -> list[str]:
    """Choose the free-tier models that the key lists, or failing those its newest Flash-Lite."""
    if listed is None:
        return list(FREE_TIER)
    free = [name for name in FREE_TIER if name in listed]
    if free:
        return free
    newest = _newest_lite(listed)
    return [newest] if newest else list(FREE_TIER)


def _newest_lite(listed: list[str]) -> str | None:
    """Find the newest Flash-Lite for text, besides those of FREE_TIER. Within a version, the shortest name wins."""
    lites = [name for name in listed if FLASH_LITE.fullmatch(name) and not NOT_FOR_TEXT.search(name)]
    others = [name for name in lites if name not in FREE_TIER]
    others.sort(key=lambda name: (_version(name), -len(name)))
    return others[-1] if others else None


def _version(name: str) -> list[int]:
    family = name.partition("-flash")[0]
    return [int(number) for number in re.findall(r"\d+", family)]


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.local: Server | None = None
        self.gemini: Client | None = None
        self.listed: list[str] | None = None  # The Gemini models that the key can use, once known.
        self.served: list[str] | None = None  # The same for the local server.
        self._connections = AsyncExitStack()
        if settings.local_model_url:
            key = settings.local_model_key.get_secret_value() if settings.local_model_key else None
            self.local = Server(settings.local_model_url, key, settings.local_model_context)
            self._connections.push_async_callback(self.local.client.aclose)
        if settings.gemini_api_key:
            from .gemini import connect, http_client

            http = http_client()
            self._connections.push_async_callback(http.aclose)
            self.gemini = connect(settings.gemini_api_key.get_secret_value(), settings.google_gemini_base_url, http)

    async def aclose(self) -> None:
        await self._connections.aclose()

    @property
    def names(self) -> list[str]:
        named = dict.fromkeys(name.removeprefix("models/") for name in self._settings.chat_models)
        return list(named) or default_chain(self.listed)

    async def check(self) -> None:
        """Raise StartError for settings that cannot work. A service that is out of reach is no reason to stop."""
        conflict = self._conflict()
        if conflict:
            raise StartError(conflict)
        if self.gemini:
            await self._check_gemini()
        if any(name.startswith(LOCAL) for name in self.names):
            await self.check_local()

    async def check_local(self) -> None:
        assert self.local
        try:
            listing = await self.local.list_models()
        except ModelError as error:
            if error.trouble is Trouble.KEY:
                raise LocalKeyRefused(BAD_LOCAL_KEY) from None
            log.warning("The server at LOCAL_MODEL_URL is out of reach")
            return
        if not listing and not self.local.url.endswith("/v1"):
            raise StartError("LOCAL_MODEL_URL lists no models. It usually ends in /v1.")
        self.served = [str(entry.get("id")) for entry in listing]

    def models(self, ledger: Ledger, embedder: Embedder | None = None) -> list[Model]:
        """The chain's models. A local `embedder` helps to choose tools for the local ones."""
        chooser = ToolChooser(embedder if isinstance(embedder, LocalEmbedder) else None)
        return [self._model(ledger, name, chooser) for name in self.names]

    def researcher(self, ledger: Ledger) -> Researcher | None:
        name = next((name for name in self.names if not name.startswith(LOCAL)), None)
        if not (self.gemini and name):
            return None
        from .research import GeminiResearcher

        return GeminiResearcher(self._gemini(ledger, name))

    def speaker(self, ledger: Ledger) -> Callable[[int, str], Awaitable[bytes]] | None:
        if not self.gemini:
            return None
        from .speech import Speech

        return Speech(self._gemini(ledger, self._settings.speech_model)).say

    def _conflict(self) -> str | None:
        """Say what is missing for the models that the settings name, if anything is."""
        named = self._settings.chat_models
        remote = [name for name in named if not name.startswith(LOCAL)]
        if LOCAL in named:
            return "CHAT_MODELS has local: with no name after it. Write it as local:NAME, with no space."
        if len(remote) < len(named) and not self.local:
            return "LOCAL_MODEL_URL is not set, and CHAT_MODELS names a local model. Give its server's /v1 address."
        if self.gemini:
            return None
        if not named and self.local:
            return "CHAT_MODELS is not set. Name the model at LOCAL_MODEL_URL as local:NAME."
        if not named:
            return NO_KEY
        if remote:
            return f"GEMINI_API_KEY is not set, and CHAT_MODELS names {remote[0]}. Only local:NAME needs no key."
        return None

    async def _check_gemini(self) -> None:
        try:
            await self._list_gemini_models()
        except ModelError as error:
            if error.trouble is Trouble.KEY:
                raise StartError(BAD_KEY) from None
            log.warning("Gemini is out of reach, so its key is unchecked")

    async def _list_gemini_models(self) -> None:
        from .gemini import list_models

        assert self.gemini
        self.listed = await list_models(self.gemini)

    def _model(self, ledger: Ledger, name: str, chooser: ToolChooser) -> Model:
        if self.local and name.startswith(LOCAL):
            return LocalModel(self.local, ledger, name, chooser)
        return self._gemini(ledger, name)

    def _gemini(self, ledger: Ledger, name: str) -> "Gemini":
        from .gemini import Gemini

        async def successor() -> Model | None:
            """Find a newer model, since a bot can outlast its models. Those that the owner named are never replaced."""
            if self._settings.chat_models:
                return None
            await self._list_gemini_models()
            newest = _newest_lite(self.listed or [])
            return self._gemini(ledger, newest) if newest else None

        assert self.gemini
        return Gemini(self.gemini, ledger, name, successor)
