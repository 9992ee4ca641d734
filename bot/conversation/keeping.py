"""What memory keeps of a turn: what was shown in it, what was said, and the answer."""

from bot.agent.exposure import brought_outside_text
from bot.agent.prompt import words_of_quote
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
    at = incoming.forwarded_at or ctx.now.timestamp()
    if incoming.forwarded_from:
        forward = Shown(
            FORWARD, ctx.chat.id, ctx.user.id, ctx.user.name, at, incoming.forwarded_from, source=ctx.source
        )
        # The turn's quote also has the words of a forwarded recording.
        text = words_of_quote(turn.quoted) if turn and turn.quoted else incoming.quote
        await shown.keep_once(tx, forward, text)
    if incoming.off_record or (incoming.quoted_media and incoming.quotes_bot):
        return
    for media in incoming.media:
        if media.mime.startswith("image/"):
            await note_photo(tx, ctx, ShownPhoto(media.id, media.mime, incoming.forwarded_from, at))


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
