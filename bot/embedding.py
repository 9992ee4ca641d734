"""Making the embedder that the settings name."""

import importlib.util
import logging
from typing import TYPE_CHECKING

import platformdirs

from memory.embedders import Embedder, GeminiEmbedder, LocalEmbedder
from memory.embedding_quota import EmbeddingQuota
from memory.ledger import Ledger

from .config import Settings, StartError

if TYPE_CHECKING:
    from google.genai import Client

log = logging.getLogger(__name__)
INSTALL = "In the project's folder: pip install '.[local]'. In Docker, set EXTRAS=local and rebuild."


def make_embedder(settings: Settings, gemini: "Client | None", ledger: Ledger) -> Embedder | None:
    """Make the embedder, or return None if memory is to be searched by keyword only."""
    default = "gemini" if gemini else "local"
    choice = settings.embedder or default
    if choice == "none":
        return None
    if choice == "gemini":
        if not gemini:
            raise StartError("EMBEDDER=gemini needs GEMINI_API_KEY. Set the key, or choose local or none.")
        return GeminiEmbedder(gemini, EmbeddingQuota(ledger, GeminiEmbedder.MODEL, settings.daily_embedding_quota))
    if importlib.util.find_spec("fastembed"):
        cache_folder = platformdirs.user_cache_path("scrubjay", appauthor=False)
        return LocalEmbedder(settings.local_embedding_model, cache_folder)
    if settings.embedder:
        raise StartError(f"EMBEDDER=local needs the local extra. {INSTALL}")
    log.error("With no GEMINI_API_KEY and no local extra, memory is searched by keyword only. %s", INSTALL)
    return None
