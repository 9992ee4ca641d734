"""From the settings to the models that they name."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from memory.ledger import Ledger
from tools.kit.context import Researcher

from ..config import Settings, StartError
from .base import Model, ModelError, Trouble
from .gemini import Gemini, connect, default_chain, list_models
from .speech import Speech

log = logging.getLogger(__name__)
NO_KEY = "GEMINI_API_KEY is not set. Get a free key at https://aistudio.google.com/apikey, or run: scrubjay setup"
BAD_KEY = "GEMINI_API_KEY was refused by Google. Check the key, and your region, at https://aistudio.google.com/apikey"


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._settings, key = settings, settings.gemini_api_key
        self.gemini = connect(key.get_secret_value(), settings.google_gemini_base_url) if key else None
        self.listed: list[str] | None = None  # The Gemini models that the key can use, once known.

    @property
    def names(self) -> list[str]:
        return self._settings.chat_models or default_chain(self.listed)

    async def check(self) -> None:
        """Raise StartError for a key that is missing or wrong. A service that is out of reach is no reason to stop."""
        if not self.gemini:
            raise StartError(NO_KEY)
        try:
            self.listed = await asyncio.wait_for(list_models(self.gemini), 5)
        except (ModelError, TimeoutError) as error:
            if isinstance(error, ModelError) and error.trouble is Trouble.KEY:
                raise StartError(BAD_KEY) from None
            log.warning("Gemini is out of reach, so its key is unchecked")

    def models(self, ledger: Ledger) -> list[Model]:
        assert self.gemini
        return [Gemini(self.gemini, ledger, name.removeprefix("models/")) for name in self.names]

    def researcher(self, ledger: Ledger) -> Researcher | None:
        name = next((name for name in self.names if not name.startswith("local:")), None)
        return Gemini(self.gemini, ledger, name).research if self.gemini and name else None

    def speaker(self, ledger: Ledger) -> Callable[[int, str], Awaitable[bytes]] | None:
        return Speech(Gemini(self.gemini, ledger, self._settings.speech_model)).say if self.gemini else None
