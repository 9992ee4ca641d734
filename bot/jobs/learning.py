"""What memory does in the background."""

from ..commands.kit import Parts
from .kit import job


@job("Embedding")
async def embed(parts: Parts) -> None:
    await parts.services.memory.embed_in_background()
