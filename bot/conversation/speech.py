"""Answering a voice note aloud. It follows the written answer, which therefore never waits for it or depends on it."""

from bot.models.base import ModelError, Trouble
from bot.request import Request
from memory.ledger import quota_day
from tools.kit.context import User
from tools.kit.language import _
from tools.kit.messages import File, Outgoing

from .attachments import has_voice_note
from .limits import quota_reset

_told_of_spent_quota: dict[int, str] = {}  # The day on which each user last heard that it is used up.


async def speak_answer(request: Request, answer: str) -> None:
    """Send the answer as a voice note too, if the user sent one and has turned that on."""
    ctx = request.ctx
    speaker = request.runtime.speaker
    user_spoke = has_voice_note(request.incoming) and not request.incoming.quoted_media
    if not (answer and speaker and ctx.user.speak and user_spoke):
        return
    message: Outgoing | None
    try:
        audio = await speaker(ctx.user.id, answer)
    except ModelError as error:
        message = _failure_notice(ctx.user, error)
    else:
        message = Outgoing(file=File("answer.ogg", audio, "voice"))
    if message:
        async with ctx.db.transaction() as tx:
            await request.runtime.outbox.put(tx, ctx.chat, ctx.user.id, message)


def _failure_notice(user: User, error: ModelError) -> Outgoing | None:
    """What to say in place of the voice note. A spent quota is mentioned once a day."""
    if error.trouble is not Trouble.DAY_QUOTA:
        return Outgoing(_("I could not speak that answer."))
    if _told_of_spent_quota.get(user.id) == quota_day():
        return None
    _told_of_spent_quota[user.id] = quota_day()
    return Outgoing(_("My quota for speech is used up, so I answer in writing until {reset}.", reset=quota_reset(user)))
