"""What memory keeps of a turn: what was shown in it, what was said, and the answer."""

from dataclasses import replace

from bot.agent.exposure import brought_outside_text
from bot.agent.prompt import words_of_quotes
from bot.models.base import Turn
from bot.request import Request
from memory import shown
from memory.hits import FORWARD, PAGE
from memory.shown import Shown
from memory.store.database import Transaction
from tools.files.photos import ShownPhoto, note_photo
from tools.kit.results import Outcome

MOST_PAGES = 3


async def keep_shown(tx: Transaction, request: Request, turn: Turn | None = None) -> None:
    """Keep a message's forward and photos, answered or not."""
    ctx = request.ctx
    incoming = request.incoming
    quotes = incoming.with_quotes
    # The turn's quotes also have the words of a forwarded recording.
    texts = words_of_quotes(turn.quoted) if turn and turn.quoted else [piece.quote for piece in quotes]
    for piece, text in zip(quotes, texts, strict=False):
        if piece.forwarded_from:
            forward = Shown(FORWARD, ctx.chat.id, ctx.user.id, ctx.user.name, piece.forwarded_at, piece.forwarded_from)
            await shown.keep_once(tx, replace(forward, source=ctx.source), text)
    for media in incoming.media:
        quote = next((piece for piece in reversed(quotes) if piece.quoted_media and media in piece.media), None)
        if not media.mime.startswith("image/") or incoming.off_record or (quote and quote.quotes_bot):
            continue
        sender = quote.forwarded_from if quote else ""
        at = quote.forwarded_at if quote and sender else ctx.now.timestamp()
        await note_photo(tx, ctx, ShownPhoto(media.id, media.mime, sender, at))


async def keep_exchange(tx: Transaction, request: Request, turn: Turn, *, second_hand: bool) -> None:
    """Keep what was said and answered. An answer to outside text is kept only under the page that it is about."""
    ctx = request.ctx
    at = ctx.now.timestamp()
    said = "" if ctx.scheduled else turn.text
    answer = "" if brought_outside_text(turn) else turn.answer
    await ctx.services.memory.keep_exchange(
        tx, ctx.viewer, ctx.source, at, ctx.user.name, said, answer, answer_is_outside=second_hand
    )
    # Google's terms keep its answer out, and the model's may repeat that.
    about_pages = "" if turn.has(Outcome.ANSWERED) else turn.answer
    pages = dict.fromkeys(result.page for result in turn.results if result.page)
    for origin in list(pages)[:MOST_PAGES]:
        page = Shown(PAGE, ctx.chat.id, ctx.user.id, ctx.user.name, at, origin, source=ctx.source)
        await shown.keep_once(tx, page, about_pages or origin)
        about_pages = ""  # Once is enough: the rows are neighbours.
