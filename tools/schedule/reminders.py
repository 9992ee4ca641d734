"""Setting a reminder, and working out whom it is for."""

import re

from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.messages import Mention
from tools.kit.phrases import Reading
from tools.kit.results import ToolResult

from . import api, store
from .display import ShownEntry
from .entry import Addressee
from .kinds import REMINDER
from .timing import timing_of

ENGLISH_WORDS_FOR_ASKER = {"", "me", "myself", "i", "self", "user", "the user", "you", "none"}
WORDS_FOR_ASKER = ENGLISH_WORDS_FOR_ASKER | {"mich", "ich", "yo", "mí", "moi", "меня", "мне"}
WORDS_FOR_NO_OTHER_MEMBER = {"", "me", "us", "all", "everyone"}


async def set_reminder(ctx: Context, task: str, when: Reading, rule: str = "", who: str = "") -> ToolResult[ShownEntry]:
    who = who.strip()
    if ctx.viewer.private and not _is_asker(ctx, who):
        reason = N_("From a private chat I can remind only you. To remind {name}, ask me in a group that you share.")
        raise ToolError(reason, name=who[:100], hint="Nothing was set. If the user meant themselves, omit who.")
    timing = timing_of(ctx, when, rule)
    addressee = None if ctx.viewer.private else await _addressee_in_group(ctx, who, task)
    async with changing(ctx) as change:
        return await api.add(change, REMINDER, task, timing, addressee=addressee)


def _is_asker(ctx: Context, who: str) -> bool:
    return who.casefold() in WORDS_FOR_ASKER or _is_called(ctx.user.name, who)


def _is_called(full_name: str, name: str) -> bool:
    """Whether a name is the full name or its first words, in any case."""
    return f"{full_name} ".casefold().startswith(f"{name} ".casefold())


async def _addressee_in_group(ctx: Context, who: str, task: str) -> Addressee:
    """Whom a group's reminder calls: the member who is named, or else its author."""
    if re.fullmatch(r"@\w{1,32}", who):
        return Addressee(who)  # Telegram makes a mention of this by itself.
    if not who:
        who = _mentioned_at_start(ctx, task)
    if who.casefold() in WORDS_FOR_NO_OTHER_MEMBER or who.casefold() == ctx.user.name.casefold():
        author = Mention(ctx.user.id, ctx.user.name) if ctx.user.name else None
        return Addressee(mention=author)
    mentioned = [Mention(user, name) for name, user in ctx.mentioned.items()]
    for people in (mentioned, await store.speakers(ctx)):
        matches = [person for person in people if _is_called(person.name, who)]
        if len(matches) == 1:
            return Addressee(matches[0].name, matches[0])
    raise ToolError(N_("I cannot tell who “{name}” is. Mention them with @."), name=who[:100])


def _mentioned_at_start(ctx: Context, task: str) -> str:
    for name in ctx.mentioned:
        if f"{task} ".startswith(f"{name} "):
            return name
    return ""
