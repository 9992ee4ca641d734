"""Text to vectors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .ledger import Ledger

if TYPE_CHECKING:
    from google.genai import Client

Vectors: TypeAlias = NDArray[np.float32]


class EmbedderDown(Exception):
    """No vectors for now. Ranking goes on without them."""


class Embedder(Protocol):
    name: str  # Stored with each vector: only vectors of one name are compared.
    floor: float  # The cosine below which a row counts as unrelated.

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        """One row for each text, of at most 100."""


class GeminiEmbedder:
    MODEL, SIZE = "gemini-embedding-2", 768
    name, floor = f"{MODEL}/{SIZE}", 0.6

    def __init__(self, client: "Client", ledger: Ledger, daily_quota: int) -> None:
        self._client, self._ledger, self._daily_quota = client, ledger, daily_quota

    async def embed(self, texts: Sequence[str], user: int, *, query: bool = False) -> Vectors:
        import httpx2
        from google.genai import errors, types

        if not query and not self._ledger.allows_background(self.MODEL, self._daily_quota):
            raise EmbedderDown("the rest of today's quota is kept for searches")
        prefix = "task: search result | query: " if query else "title: none | text: "
        # Bare strings in a list would be merged into one input.
        contents = [types.Content(parts=[types.Part(text=prefix + text)]) for text in texts]
        self._ledger.record(user, self.MODEL, "embedding", sum(map(len, texts)) // 4)
        try:
            reply = await self._client.aio.models.embed_content(
                model=self.MODEL, contents=[*contents], config=types.EmbedContentConfig(output_dimensionality=self.SIZE)
            )
        except (errors.APIError, errors.UnknownApiResponseError, httpx2.HTTPError) as error:
            raise EmbedderDown(getattr(error, "status", None) or type(error).__name__) from None
        return np.array([embedding.values for embedding in reply.embeddings or []], np.float32)
