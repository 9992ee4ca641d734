"""An answer read aloud by Gemini, as a voice note."""

import asyncio
import io
import re
from contextlib import AsyncExitStack

from markdown_it import MarkdownIt

from memory.ledger import quota_day
from tools.kit.child_process import ALL_MEGABYTES, child_place
from tools.kit.pausable_timeout import pausable_timeout

from .base import ModelError, Trouble
from .gemini import Gemini, before_reading
from .gemini_request import Body

MOST_CHARACTERS = 3000
TIMEOUT_SECONDS = 90
VOICE = {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": "Aoede"}}}


class Speech:
    def __init__(self, model: Gemini) -> None:
        self._model = model
        self._spent_day = ""

    async def say(self, user: int, markdown: str) -> bytes:
        """Read a text aloud in Ogg Opus, which is what Telegram shows as a voice note. Raises ModelError."""
        if self._spent_day == quota_day():
            raise ModelError(Trouble.DAY_QUOTA)
        text = spoken_words(markdown)[:MOST_CHARACTERS]
        if not text:
            raise ModelError(Trouble.REQUEST)
        # The reply is held several times over while it is decoded. Room for that is taken only once it comes.
        megabytes = 1 + (ALL_MEGABYTES - 1) * len(text) // MOST_CHARACTERS
        async with AsyncExitStack() as held:
            token = before_reading.set(lambda: held.enter_async_context(child_place(megabytes)))
            try:
                wav = await self._request_wav(user, text)
            finally:
                before_reading.reset(token)
            return await asyncio.to_thread(_to_opus, wav)

    async def _request_wav(self, user: int, text: str) -> bytes:
        body: Body = {
            "contents": [{"role": "user", "parts": [{"text": text}]}],
            "generationConfig": {"responseModalities": ["AUDIO"], "speechConfig": VOICE},
        }
        try:
            async with pausable_timeout(TIMEOUT_SECONDS):
                reply = await self._model.request(user, "speech", body)
        except TimeoutError:
            raise ModelError(Trouble.SILENT) from None
        except ModelError as error:
            if error.trouble is Trouble.DAY_QUOTA:
                self._spent_day = quota_day()
            raise
        parts = reply.parts or []
        wav = next((part.inline_data.data for part in parts if part.inline_data), None)
        if not wav:
            raise ModelError(Trouble.REQUEST)
        return wav


def spoken_words(markdown: str) -> str:
    """Strip the markup, which the model would read aloud. Of a web address, only the site is kept."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    pieces = []
    for block in parser.parse(markdown):
        if block.type == "inline":
            for part in block.children or []:
                pieces.append("\n" if part.type.endswith("break") else part.content)
        elif block.type in ("fence", "code_block"):
            pieces.append(block.content)
        elif block.type in ("td_close", "th_close"):
            pieces.append(", ")
        elif block.type in ("paragraph_close", "heading_close", "tr_close"):
            pieces.append("\n")
    text = "".join(pieces).replace(", \n", "\n")
    return re.sub(r"https?://(?:www\.)?([^/\s]+)\S*", r"\1", text).strip()


def _to_opus(wav: bytes) -> bytes:
    import soundfile

    opus = io.BytesIO()
    try:
        samples, rate = soundfile.read(io.BytesIO(wav), dtype="int16")
        soundfile.write(opus, samples, rate, format="OGG", subtype="OPUS")
    except soundfile.LibsndfileError:
        raise ModelError(Trouble.REQUEST) from None
    return opus.getvalue()
