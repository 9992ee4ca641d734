"""Working out whom a reminder is for."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.groups import Member
from tools.kit.language import N_, _
from tools.kit.messages import Mention

from .entry import Addressee

ENGLISH_WORDS_FOR_ASKER = {"", "me", "myself", "i", "self", "user", "the user", "you", "none"}
WORDS_FOR_ASKER = ENGLISH_WORDS_FOR_ASKER | {"mich", "ich", "yo", "mí", "moi", "меня", "мне"}
ENGLISH_WORDS_FOR_ALL = {"us", "all", "everyone", "everybody", "all of us", "us all", "both", "both of us", "@all"}
WORDS_FOR_ALL = ENGLISH_WORDS_FOR_ALL | {
    "alle",
    "uns",
    "todos",
    "nosotros",
    "tous",
    "nous",
    "tout le monde",
    "все",
    "всем",
    "всех",
    "нам",
}
BETWEEN_NAMES = re.compile(r"\s*[,;&+]\s*(?:and\s)?|\s(?:and|und|y|et|и)\s|\s(?=@)", re.I)
USERNAME = re.compile(r"@\w{1,32}")
ONE_USERNAME = re.compile(r"(?:[^@]+\()?@(?P<name>\w+)\)?")  # Alone, or as an error lists it.
MOST_CALLED = 30


class ForWhom(NamedTuple):
    addressee: Addressee
    recipient: int | None = None  # The private chat in which it rings, if that is not the asker's.


async def for_whom(ctx: Context, who: str, task: str) -> ForWhom:
    """Read `who` for a reminder in the context's space. Raises a ToolError that lists the members if it is unclear."""
    who = who.strip()
    if ctx.space != ctx.user.id:
        return ForWhom(await _in_group(ctx, who or _mentioned_at_start(ctx, task)))
    if who.casefold() in WORDS_FOR_ASKER:
        return ForWhom(Addressee())
    return await _from_private(ctx, who)


def begins_with_housemate(ctx: Context, text: str) -> bool:
    """Whether a text's first word is the name of someone in the user's groups."""
    first_word = re.split(r"[\s,:]", text)[0]
    return bool(_called(ctx.household.housemates.values(), first_word))


async def _from_private(ctx: Context, who: str) -> ForWhom:
    members: dict[int, Member] = {}
    for group in ctx.household.groups:
        members |= {member.id: member for member in await ctx.membership.members_of(group)}
    members.setdefault(ctx.user.id, Member(ctx.user.id, ctx.user.name))
    if not _called(members.values(), who) and (who.casefold() in WORDS_FOR_ALL or BETWEEN_NAMES.search(who)):
        problem = N_("From here I can remind one person at a time. To remind several, ask me in your group.")
        raise ToolError(problem, hint="Call once for each person, or give the group as space.")
    member = _the_one_called(ctx, list(members.values()), who)
    if member.id == ctx.user.id:
        return ForWhom(Addressee())
    if not await ctx.membership.can_write_to(member.id):
        problem = N_("I cannot write to {name} until they send me /start in private. I can remind them in your group.")
        raise ToolError(problem, name=member.name, hint="Nothing was set. With the group as space, it rings there.")
    return ForWhom(Addressee(member.name), member.id)


async def _in_group(ctx: Context, who: str) -> Addressee:
    """Whom a group's reminder calls: the members who are named, or else its author."""
    asker = Member(ctx.user.id, ctx.user.name)
    if who.casefold() in WORDS_FOR_ASKER:
        return Addressee(mentions=(_mention(asker),) if asker.name else ())
    members = {member.id: member for member in await ctx.membership.members_of(ctx.space)}
    if who.casefold() in WORDS_FOR_ALL:
        return Addressee(_("Everyone"), tuple(map(_mention, members.values()))[:MOST_CALLED])
    # Someone who is mentioned or replied to is in the group, whether or not they use the bot.
    mentioned = [Member(user, name) for name, user in ctx.mentioned.items() if not ctx.viewer.private]
    people = list(({member.id: member for member in (asker, *mentioned)} | members).values())
    names = [who] if _called(people, who) else BETWEEN_NAMES.split(who)
    usernames = [name for name in names if USERNAME.fullmatch(name)]  # Telegram makes mentions of these by itself.
    called = []
    for name in filter(None, names[:MOST_CALLED]):
        if name.casefold() in WORDS_FOR_ASKER:
            called.append(asker)
        elif name not in usernames:
            called.append(_the_one_called(ctx, _called(mentioned, name) or people, name))
    mentions = tuple(dict.fromkeys(map(_mention, called)))
    shown = ", ".join([*(mention.name for mention in mentions), *usernames])
    return Addressee(shown, mentions)


def _the_one_called(ctx: Context, people: Sequence[Member], name: str) -> Member:
    matches = _called(people, name)
    if len(matches) == 1:
        return matches[0]
    others = [_with_username(person) for person in people if person.id != ctx.user.id]
    hint = "Nothing was set. Ask the user, or if they meant themselves, omit who."
    if not others and ctx.viewer.private:
        problem = N_("I can remind only you, and people who are in a group with us. I know no “{name}” there.")
        raise ToolError(problem, name=name[:100], hint=hint)
    if not others:
        raise ToolError(N_("I cannot tell who “{name}” is. Mention them with @."), name=name[:100], hint=hint)
    problem = N_("I cannot tell who “{name}” is. I can remind: {members}.")
    outside = ctx.distrusts(person.id for person in people)
    raise ToolError(problem, name=name[:100], members=", ".join(others[:MOST_CALLED]), hint=hint, outside=outside)


def _called(people: Iterable[Member], name: str) -> list[Member]:
    """Those whose username this is, or whose name is or begins with these words, in any case."""
    username = ONE_USERNAME.fullmatch(name)
    if username:
        return [person for person in people if person.username.casefold() == username["name"].casefold()]
    wanted = _words(name)
    return [person for person in people if wanted and _words(person.name)[: len(wanted)] == wanted]


def _words(name: str) -> list[str]:
    """A name's words, without case, accents and emoji."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.casefold()))
    return re.findall(r"\w+", unaccented)


def _with_username(person: Member) -> str:
    return f"{person.name} (@{person.username})" if person.username else person.name


def _mention(person: Member) -> Mention:
    return Mention(person.id, person.name)


def _mentioned_at_start(ctx: Context, task: str) -> str:
    for name in ctx.mentioned:
        if f"{task} ".startswith(f"{name} "):
            return name
    return ""
