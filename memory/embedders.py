"""Turning text into vectors, with Gemini or with a local model."""

import asyncio
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .embedding_quota import EmbeddingQuota
from .gemini_errors import is_credit_spent, is_day_spent, retry_seconds
from .ledger import next_quota_day

if TYPE_CHECKING:
    from fastembed import TextEmbedding
    from google.genai import Client

Vectors: TypeAlias = NDArray[np.float32]
LARGEST_BATCH = 100
NO_CREDIT_SECONDS = 3600


class EmbedderDown(Exception):
    """The embedder gives no vectors for now. Ranking goes on without them."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait  # The seconds before which another try is useless, if they are known.


class QuotaReached(EmbedderDown):
    """The embedder was not asked, so as to keep within its quota."""


class Embedder(Protocol):
    name: str  # Stored with each vector: only vectors of one name are compared.
    floor: float  # The cosine below which a row counts as unrelated.

    async def prepare(self) -> None:
        """Get ready, so that the first query need not wait for it."""

    async def batch_size(self) -> int:
        """How many texts background work may send now. Raises QuotaReached if none."""

    def room_for_passages(self) -> int:
        """How many passages of files may still be embedded today."""

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        """Return one vector for each text, of which there are at most LARGEST_BATCH."""


def unit_vectors(vectors: Vectors) -> Vectors:
    """Scale a vector, or each of several, to length 1."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def pack_vector(vector: Vectors) -> bytes:
    """Encode a vector as a byte for each dimension. The scale is not kept, since a cosine does not depend on it."""
    largest = np.abs(vector).max() or 1
    return np.asarray(np.rint(vector * (127 / largest)), np.int8).tobytes()


class GeminiEmbedder:
    MODEL = "gemini-embedding-2"
    SIZE = 768
    name = f"{MODEL}/{SIZE}"
    floor = 0.6

    def __init__(self, client: "Client", quota: EmbeddingQuota) -> None:
        self._client = client
        self._quota = quota

    async def prepare(self) -> None:
        """The service is always ready."""

    async def batch_size(self) -> int:
        room, wait = await self._quota.room_for_batch()
        if not room:
            raise QuotaReached("the rest of DAILY_EMBEDDING_QUOTA, or of a minute's share, is kept for searches", wait)
        return min(room, LARGEST_BATCH)

    def room_for_passages(self) -> int:
        return self._quota.room_for_passages()

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        import httpx2
        from google.genai import errors

        if query and not self._quota.allows_query(len(texts)):
            raise QuotaReached("this minute's share of DAILY_EMBEDDING_QUOTA is used up")
        prefix = "task: search result | query: " if query else "title: none | text: "
        settings = {"model": f"models/{self.MODEL}", "outputDimensionality": self.SIZE}
        body = {"requests": [settings | {"content": {"parts": [{"text": prefix + text}]}} for text in texts]}
        estimated_tokens = sum(map(len, texts)) // 4
        await self._quota.spend(user, len(texts), estimated_tokens, background=not query)
        try:
            # The body replaces the SDK's own, whose typed objects are slow to build.
            reply = await self._client.aio.models.embed_content(
                model=self.MODEL, contents=".", config={"http_options": {"extra_body": body}}
            )
            vectors = np.array([embedding.values for embedding in reply.embeddings or []], np.float32)
            return vectors.reshape(len(texts), self.SIZE)
        except errors.APIError as error:
            wait = _wait_after(error.code, json.dumps(error.details))
            raise EmbedderDown(error.status or f"error {error.code}", wait) from None
        except (ValueError, httpx2.HTTPError) as error:
            raise EmbedderDown(type(error).__name__) from None


def _wait_after(code: int, refusal: str) -> float:
    if is_credit_spent(code, refusal):
        return NO_CREDIT_SECONDS
    if is_day_spent(refusal):
        return next_quota_day().timestamp() - time.time()
    return retry_seconds(refusal) or 0


class LocalEmbedder:
    floor = 0.3

    def __init__(self, model: str, folder: Path) -> None:
        self.name = model
        self._folder = folder
        self._loading: asyncio.Task[TextEmbedding | None] | None = None

    async def prepare(self) -> None:
        if self._loading and self._loading.done() and not self._loading.result():
            self._loading = None  # It failed, and is tried again.
        await self._model()

    async def batch_size(self) -> int:
        return LARGEST_BATCH

    def room_for_passages(self) -> int:
        return LARGEST_BATCH

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        model = await self._model()
        vectors = model.query_embed(texts) if query else model.passage_embed(texts, batch_size=16)
        return await asyncio.to_thread(lambda: np.array(list(vectors), np.float32))

    async def _model(self) -> "TextEmbedding":
        if not self._loading:
            self._loading = asyncio.create_task(asyncio.to_thread(self._load))
        model = await asyncio.shield(self._loading)
        if not model:
            raise EmbedderDown(f"LOCAL_EMBEDDING_MODEL {self.name} cannot be fetched from Hugging Face, or loaded")
        return model

    def _load(self) -> "TextEmbedding | None":
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
            from loguru import logger

            logger.disable("fastembed")
            supported = [known["model"].lower() for known in TextEmbedding.list_supported_models()]
            if self.name.lower() not in supported:
                TextEmbedding.add_custom_model(self.name, PoolingType.MEAN, True, ModelSource(hf=self.name), dim=0)
            return TextEmbedding(self.name, str(self._folder), threads=1)  # Other cores are left to the chats.
        except Exception:  # The hub, the disk and onnxruntime each have errors of their own.
            return None
