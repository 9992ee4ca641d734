"""From the settings to the models that they name. Google's SDK is loaded only where there is a key."""

import logging
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from bot.config import Settings, StartError
from memory.ledger import Ledger
from tools.kit.research import Researcher

from .base import LOCAL, Model, ModelError, Trouble
from .local import Local, Server

if TYPE_CHECKING:
    from google.genai import Client

    from .gemini import Gemini

log = logging.getLogger(__name__)
FREE_TIER = ("gemini-3.5-flash-lite", "gemini-3.1-flash-lite", "gemini-3.6-flash", "gemini-3.8-flash")
NO_KEY = "GEMINI_API_KEY is not set. Get a free key at https://aistudio.google.com/apikey, or run: scrubjay setup"
BAD_KEY = "GEMINI_API_KEY was refused by Google. Check the key, and your region, at https://aistudio.google.com/apikey"
BAD_LOCAL_KEY = "LOCAL_MODEL_KEY is missing or wrong: the server at LOCAL_MODEL_URL refuses it."


def default_chain(listed: list[str] | None) -> list[str]:
    """The free-tier models that the key lists, or failing those its newest Flash-Lite."""
    return [name for name in FREE_TIER if listed is None or name in listed] or _newest_lite(listed) or list(FREE_TIER)


def _newest_lite(listed: list[str] | None) -> list[str]:
    lites = [name for name in listed or [] if re.fullmatch(r"gemini-([\d.]+-)?flash-lite(-preview.*|-latest)?", name)]
    lites = [name for name in lites if name not in FREE_TIER and not re.search("tts|image|audio", name)]
    lites.sort(key=lambda name: ([int(n) for n in re.findall(r"\d+", name.partition("-flash")[0])], -len(name)))
    return lites[-1:]


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._settings, url, key = settings, settings.local_model_url, settings.local_model_key
        self.local = Server(url, key.get_secret_value() if key else None, settings.local_model_context) if url else None
        self.gemini: Client | None = None
        self.listed: list[str] | None = None  # The Gemini models that the key can use, once known.
        self.served: list[str] | None = None  # The same for the local server.
        if settings.gemini_api_key:
            from .gemini import connect

            self.gemini = connect(settings.gemini_api_key.get_secret_value(), settings.google_gemini_base_url)

    @property
    def names(self) -> list[str]:
        named = dict.fromkeys(name.removeprefix("models/") for name in self._settings.chat_models)
        return list(named) or default_chain(self.listed)

    async def check(self) -> None:
        """Raise StartError for settings that cannot work. A service that is out of reach is no reason to stop."""
        if conflict := self._conflict():
            raise StartError(conflict)
        if self.gemini:
            await self._check_gemini()
        if any(name.startswith(LOCAL) for name in self.names):
            await self.check_local()

    async def check_local(self) -> None:
        assert self.local
        try:
            listing = await self.local.listing()
        except ModelError as error:
            if error.trouble is Trouble.KEY:
                raise StartError(BAD_LOCAL_KEY) from None
            log.warning("The server at LOCAL_MODEL_URL is out of reach")
            return
        if not listing and not self.local.url.endswith("/v1"):
            raise StartError("LOCAL_MODEL_URL lists no models. It usually ends in /v1.")
        self.served = [str(entry.get("id")) for entry in listing or []]

    def models(self, ledger: Ledger) -> list[Model]:
        return [
            Local(self.local, ledger, name) if self.local and name.startswith(LOCAL) else self._gemini(ledger, name)
            for name in self.names
        ]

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
        named = self._settings.chat_models
        remote = [name for name in named if not name.startswith(LOCAL)]
        if LOCAL in named:
            return "CHAT_MODELS has local: with no name after it. Write it as local:NAME, with no space."
        if len(remote) < len(named) and not self.local:
            return "LOCAL_MODEL_URL is not set, and CHAT_MODELS names a local model. Give its server's /v1 address."
        if self.gemini:
            return None
        if not named:
            return "CHAT_MODELS is not set. Name the model at LOCAL_MODEL_URL as local:NAME." if self.local else NO_KEY
        if remote:
            return f"GEMINI_API_KEY is not set, and CHAT_MODELS names {remote[0]}. Only local:NAME needs no key."
        return None

    async def _check_gemini(self) -> None:
        try:
            await self._list()
        except ModelError as error:
            if error.trouble is Trouble.KEY:
                raise StartError(BAD_KEY) from None
            log.warning("Gemini is out of reach, so its key is unchecked")

    async def _list(self) -> None:
        from .gemini import list_models

        assert self.gemini
        self.listed = await list_models(self.gemini)

    def _gemini(self, ledger: Ledger, name: str) -> "Gemini":
        from .gemini import Gemini

        async def successor() -> Model | None:
            """A bot can run for longer than its models last. Models that the owner named are never replaced."""
            if self._settings.chat_models:
                return None
            await self._list()
            return next((self._gemini(ledger, name) for name in _newest_lite(self.listed)), None)

        assert self.gemini
        return Gemini(self.gemini, ledger, name, successor)
