"""What comes with a message: media for the model, and documents to take in."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from bot.agent.prompt import TRANSCRIBE
from bot.messages import DOWNLOAD_LIMIT, Later, Media, Preview, Refused
from bot.models.base import Blob, ModelError, Prompt, Turn
from bot.request import Request
from memory.store.outages import UNAVAILABLE, is_full
from tools.kit.changes import NO_ROOM, earlier_run
from tools.kit.commands import Upload
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File

FOR_MODELS = ("image/jpeg", "image/png", "image/webp", "image/hei", "audio/", "video/", "application/pdf")
ALBUM_LIMIT = 2 * DOWNLOAD_LIMIT


@dataclass
class Attachments:
    blobs: list[Blob] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # For the model.
    problems: list[str] = field(default_factory=list)  # For the user.


def is_for_model(media: Media) -> bool:
    return media.mime.startswith(FOR_MODELS)


def only_replied_to(request: Request) -> bool:
    """Whether the media are an earlier message's. A forward has no words of its own."""
    return request.incoming.quoted_media and bool(request.incoming.text)


async def fetch(request: Request) -> Attachments:
    """Download everything side by side. A file that fails costs only itself."""
    attached, everything = Attachments(), request.incoming.media
    if sum(media.size for media in everything if media.size <= DOWNLOAD_LIMIT) > ALBUM_LIMIT:
        raise ToolError(
            N_("Those files come to more than {size} MB. Please send fewer at a time."), size=ALBUM_LIMIT >> 20
        )
    contents = await asyncio.gather(*(_download(request, media) for media in everything), return_exceptions=True)
    for index, (media, content) in enumerate(zip(everything, contents, strict=True)):
        try:
            if isinstance(content, BaseException):
                raise content
            if is_for_model(media):
                attached.blobs.append(Blob(media.mime, content))
                attached.notes.append(f"Attached to this message only: {media.kind} {media.name}".strip())
            if (receive := _receiver(request, media)) and not only_replied_to(request):
                ctx = replace(request.ctx, key=f"{request.entry.id}:file:{index}")
                earlier = await earlier_run(ctx)
                attached.notes.append(
                    earlier.result.output
                    if earlier
                    else await receive.run(ctx, File(media.name, content, mime=media.mime))
                )
        except (ToolError, *UNAVAILABLE) as error:
            if not (isinstance(error, ToolError) or is_full(error)):
                raise
            # Waiting for room for a file would hold up all that the chat says after it.
            problem = error.for_user() if isinstance(error, ToolError) else _(NO_ROOM)
            attached.problems.append(f"{media.name}: {problem}" if media.name else problem)
    return attached


async def transcribe(request: Request, blobs: list[Blob], preview: Preview) -> str:
    """The words of a voice note, for recall, the history and memory. Without them the model still hears it."""
    if any(media.kind == "voice" for media in request.incoming.media) and blobs:
        prompt = Prompt(request.ctx.user.id, TRANSCRIBE, Turn(TRANSCRIBE), media=blobs, purpose="transcription")
        with suppress(ModelError):
            step = await request.runtime.model.generate(prompt, lambda text, status="": preview.show("", status))
            return step.text.strip()
    return ""


def _receiver(request: Request, media: Media) -> Upload | None:
    if media.kind != "document":
        return None
    uploads = request.ctx.services.registry.of(Upload)
    return uploads.get(PurePath(media.name).suffix.lower()) or uploads.get(media.mime)


async def _download(request: Request, media: Media) -> bytes:
    too_big = ToolError(N_("Telegram lets me download files of up to 20 MB, and that one is larger."))
    if media.size > DOWNLOAD_LIMIT:
        raise too_big
    if not is_for_model(media) and not _receiver(request, media):
        raise ToolError(
            N_("I cannot read that kind of file. Photos, audio, PDF, Word, text, tables and calendars work.")
        )
    for pause in (1, 2, 4, 0):
        try:
            return await request.runtime.channel.download(media)
        except Refused:
            raise too_big from None
        except Later:
            await asyncio.sleep(pause)
    raise ToolError(N_("I could not download that. Please send it again."))
