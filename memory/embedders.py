"""Text to vectors."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .ledger import Ledger

if TYPE_CHECKING:
    from fastembed import TextEmbedding
    from google.genai import Client

Vectors: TypeAlias = NDArray[np.float32]


class EmbedderDown(Exception):
    """No vectors for now. Ranking goes on without them."""


class Embedder(Protocol):
    name: str  # Stored with each vector: only vectors of one name are compared.
    floor: float  # The cosine below which a row counts as unrelated.

    async def prepare(self) -> None:
        """Get ready, so that the first query need not wait for it."""

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        """One row for each text, of at most 100."""


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def packed(vector: Vectors) -> bytes:
    """A byte for each dimension. The scale is not kept, since a cosine does not depend on it."""
    return np.asarray(np.rint(vector * (127 / (np.abs(vector).max() or 1))), np.int8).tobytes()


class GeminiEmbedder:
    MODEL, SIZE = "gemini-embedding-2", 768
    name, floor = f"{MODEL}/{SIZE}", 0.6

    def __init__(self, client: "Client", ledger: Ledger, daily_quota: int) -> None:
        self._client, self._ledger, self._daily_quota = client, ledger, daily_quota

    async def prepare(self) -> None:
        """The service is always ready."""

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        import httpx2
        from google.genai import errors

        if not query and not self._ledger.allows_background(self.MODEL, self._daily_quota):
            raise EmbedderDown("the rest of today's DAILY_EMBEDDING_QUOTA is kept for searches")
        prefix = "task: search result | query: " if query else "title: none | text: "
        settings = {"model": f"models/{self.MODEL}", "outputDimensionality": self.SIZE}
        body = {"requests": [settings | {"content": {"parts": [{"text": prefix + text}]}} for text in texts]}
        self._ledger.record(user, self.MODEL, "embedding", sum(map(len, texts)) // 4)
        try:
            # The body replaces the SDK's own, whose typed objects are slow to build.
            reply = await self._client.aio.models.embed_content(
                model=self.MODEL, contents=".", config={"http_options": {"extra_body": body}}
            )
            vectors = np.array([embedding.values for embedding in reply.embeddings or []], np.float32)
            return vectors.reshape(len(texts), self.SIZE)
        except (errors.APIError, ValueError, httpx2.HTTPError) as error:
            raise EmbedderDown(getattr(error, "status", None) or type(error).__name__) from None


class LocalEmbedder:
    floor = 0.3

    def __init__(self, model: str, folder: Path) -> None:
        self.name, self._folder = model, folder
        self._loading: asyncio.Task[TextEmbedding | None] | None = None

    async def prepare(self) -> None:
        if self._loading and self._loading.done() and not self._loading.result():
            self._loading = None
        await self._model()

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        model = await self._model()
        vectors = model.query_embed(texts) if query else model.passage_embed(texts, batch_size=16)
        return await asyncio.to_thread(lambda: np.array(list(vectors), np.float32))

    async def _model(self) -> "TextEmbedding":
        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(self._load))
        if not (model := await asyncio.shield(self._loading)):
            raise EmbedderDown(f"LOCAL_EMBEDDING_MODEL {self.name} cannot be fetched from Hugging Face, or loaded")
        return model

    def _load(self) -> "TextEmbedding | None":
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
            from loguru import logger

            logger.disable("fastembed")
            if self.name.lower() not in (known["model"].lower() for known in TextEmbedding.list_supported_models()):
                TextEmbedding.add_custom_model(self.name, PoolingType.MEAN, True, ModelSource(hf=self.name), dim=0)
            return TextEmbedding(self.name, str(self._folder), threads=1)  # Other cores are left to the chats.
        except Exception:  # The hub, the disk and onnxruntime each have errors of their own.
            return None
