"""How long embedding in the background pauses when the embedder gives no vectors."""

import asyncio

import pytest

from memory.background_embedding import BackgroundEmbedding
from memory.embedders import EmbedderDown, QuotaReached


class FailingEmbedder:
    def __init__(self, errors):
        self._errors = iter([*errors, asyncio.CancelledError()])

    async def prepare(self):
        raise next(self._errors)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([EmbedderDown("down")] * 10, [4, 8, 16, 32, 64, 128, 256, 512, 600, 600]),
        ([EmbedderDown("busy", 30), EmbedderDown("spent", 86400)], [30, 3600]),
        ([EmbedderDown("down"), QuotaReached("minute", 1), EmbedderDown("down")], [4, 1, 8]),
    ],
)
async def test_pauses_double_with_each_failure_but_not_with_a_quota(db, monkeypatch, errors, expected):
    pauses = []

    async def note_pause(seconds):
        pauses.append(seconds)

    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(asyncio, "sleep", note_pause)
        await BackgroundEmbedding(db, FailingEmbedder(errors)).run()
    assert pauses == expected
