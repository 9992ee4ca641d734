"""What comes with a message: media for the model, and documents to take in."""

import asyncio
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from bot.agent.prompt import TRANSCRIBE, quoted
from bot.messages import DOWNLOAD_LIMIT, Channel, Incoming, Media, Preview, Refused, TryLater
from bot.models.base import Blob, ModelError, Prompt, Turn
from bot.request import Request
from memory.store.outages import UNAVAILABLE, is_full
from tools.kit.changes import NO_ROOM, earlier_run
from tools.kit.commands import Upload
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File
from tools.kit.spool import Content

FOR_MODELS = ("image/jpeg", "image/png", "image/webp", "image/hei", "audio/", "video/", "application/pdf")
ALBUM_LIMIT = 2 * DOWNLOAD_LIMIT
TOO_BIG = N_("Telegram lets me download files of up to 20 MB, and that one is larger.")
UNKNOWN_KIND = N_(
    "I cannot read that kind of file. Photos, audio, PDF, Word, text, tables, calendars, .vcf, .eml and .zip work."
)


@dataclass
class Attachments:
    blobs: list[Blob] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # For the model.
    quotes: list[str] = field(default_factory=list)  # For the model too, in the files' own words.
    problems: list[str] = field(default_factory=list)  # For the user.

    def add_problem(self, media: Media, problem: str) -> None:
        self.problems.append(f"{media.name}: {problem}" if media.name else problem)


def is_for_model(media: Media) -> bool:
    return media.mime.startswith(FOR_MODELS)


def has_voice_note(incoming: Incoming) -> bool:
    return any(media.kind == "voice" for media in incoming.media)


def has_picture(incoming: Incoming) -> bool:
    return any(media.mime.startswith(("image/", "application/pdf")) for media in incoming.media)


def only_replied_to(request: Request) -> bool:
    """Whether all the media are earlier messages'."""
    return all(media.replied_to for media in request.incoming.media)


def has_only_new_documents(request: Request) -> bool:
    return not only_replied_to(request) and not any(map(is_for_model, request.incoming.media))


async def fetch(request: Request) -> Attachments:
    """Download everything side by side. A file that fails costs only itself."""
    all_media = request.incoming.media
    total_size = sum(media.size for media in all_media if media.size <= DOWNLOAD_LIMIT)
    if total_size > ALBUM_LIMIT:
        reason = N_("Those files come to more than {size} MB. Please send fewer at a time.")
        raise ToolError(reason, size=ALBUM_LIMIT // 2**20)
    contents = await asyncio.gather(*(_download(request, media) for media in all_media), return_exceptions=True)
    attached = Attachments()
    for index, (media, content) in enumerate(zip(all_media, contents, strict=True)):
        try:
            if isinstance(content, BaseException):
                raise content
            await _attach(request, attached, index, media, content)
        except ToolError as error:
            attached.add_problem(media, error.for_user())
        except UNAVAILABLE as error:
            if not is_full(error):
                raise
            # Waiting for room for a file would hold up all that the chat says after it.
            attached.add_problem(media, _(NO_ROOM))
    return attached


async def transcribe(request: Request, blobs: list[Blob], preview: Preview) -> str:
    """The words of a voice note, for recall, the history and memory. Without them the model still hears it."""
    if not blobs or not has_voice_note(request.incoming):
        return ""
    prompt = Prompt(request.ctx.user.id, TRANSCRIBE, Turn(TRANSCRIBE), media=blobs, purpose="transcription")
    try:
        step = await request.runtime.model.generate(prompt, lambda text, status="": preview.show("", status))
    except ModelError:
        return ""
    return step.text.strip()


async def _attach(request: Request, attached: Attachments, index: int, media: Media, content: Content) -> None:
    """Give a downloaded file to the model, to the subject that takes in its kind, or to both."""
    if is_for_model(media):
        attached.blobs.append(Blob(media.mime, content))
        attached.notes.append(f"Attached to this message only: {media.kind} {media.name}".strip())
    upload = _upload_handler(request, media)
    if not upload or (media.replied_to and not _is_news_to_bot(request)):
        return
    ctx = replace(request.ctx, key=f"{request.entry.id}:file:{index}")
    earlier = await earlier_run(ctx)
    if earlier:
        output = earlier.result.output
    else:
        output = await upload.run(ctx, File(media.name, content, mime=media.mime, replied_to=media.replied_to))
    note, _line_break, words = output.partition("\n")
    attached.notes.append(note)
    if words:
        attached.quotes.append(quoted(f"file {media.name}", words))


def _is_news_to_bot(request: Request) -> bool:
    """Whether a message that is replied to may have passed the bot by, as those of a group's members do."""
    return not request.ctx.viewer.private and not any(piece.quotes_bot for piece in request.incoming.with_quotes)


def _upload_handler(request: Request, media: Media) -> Upload | None:
    if media.kind != "document":
        return None
    uploads = request.ctx.services.registry.of(Upload)
    return uploads.get(PurePath(media.name).suffix.lower()) or uploads.get(media.mime)


async def _download(request: Request, media: Media) -> Content:
    if media.size > DOWNLOAD_LIMIT:
        raise ToolError(TOO_BIG)
    if not is_for_model(media) and not _upload_handler(request, media):
        raise ToolError(UNKNOWN_KIND)
    try:
        return await _download_with_retries(request.runtime.channel, media)
    except Refused:
        raise ToolError(TOO_BIG) from None
    except TryLater:
        raise ToolError(N_("I could not download that. Please send it again.")) from None


@retry(retry=retry_if_exception_type(TryLater), stop=stop_after_attempt(4), wait=wait_exponential(), reraise=True)
async def _download_with_retries(channel: Channel, media: Media) -> Content:
    """Download a file, trying again after 1, 2 and 4 seconds."""
    return await channel.download(media)
