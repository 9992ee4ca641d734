"""An answer read aloud by Gemini, as a voice note."""

import asyncio
import io

from .base import ModelError, Trouble
from .gemini import Gemini

LONGEST = 3000
VOICE = {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": "Aoede"}}}


class Speech:
    def __init__(self, model: Gemini) -> None:
        self._model = model

    async def say(self, user: int, text: str) -> bytes:
        """Ogg Opus, which is what Telegram shows as a voice note."""
        body = {
            "contents": [{"role": "user", "parts": [{"text": text[:LONGEST]}]}],
            "generationConfig": {"responseModalities": ["AUDIO"], "speechConfig": VOICE},
        }
        reply = await self._model.request(user, "speech", body)
        wav = next((part.inline_data.data for part in reply.parts or [] if part.inline_data), None)
        if not wav:
            raise ModelError(Trouble.REQUEST)
        return await asyncio.to_thread(_to_opus, wav)


def _to_opus(wav: bytes) -> bytes:
    import soundfile

    opus = io.BytesIO()
    try:
        samples, rate = soundfile.read(io.BytesIO(wav), dtype="int16")
        soundfile.write(opus, samples, rate, format="OGG", subtype="OPUS")
    except soundfile.LibsndfileError:
        raise ModelError(Trouble.REQUEST) from None
    return opus.getvalue()
