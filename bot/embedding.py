"""From the settings to the embedder that they name."""

from typing import TYPE_CHECKING

from memory.embedders import Embedder, GeminiEmbedder
from memory.ledger import Ledger

from .config import Settings

if TYPE_CHECKING:
    from google.genai import Client


def make_embedder(settings: Settings, gemini: "Client | None", ledger: Ledger) -> Embedder | None:
    if gemini and settings.embedder in ("gemini", None):
        return GeminiEmbedder(gemini, ledger, settings.daily_embedding_quota)
    return None
