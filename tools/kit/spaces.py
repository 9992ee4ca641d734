"""Naming a space: reading the name that a call or a command gives, and saying where a row belongs."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from .context import Context
from .errors import ToolError
from .language import N_

MOST_WORDS_IN_A_TITLE = 8
PRIVATE = "private"
WORDS_FOR_PRIVATE = frozenset({PRIVATE, "privat", "privado", "privada", "privé", "privée", "личное", "личный"})


class InSpace(Protocol):
    @property
    def space(self) -> int: ...


Row = TypeVar("Row", bound=InSpace)


def in_space(ctx: Context, name: str) -> Context:
    """The context for a call whose `space` argument is this. With none, it reads all and writes to its own chat."""
    if not name.strip():
        return ctx
    space = find_space(ctx, name)
    if space is None:
        space = _space_with_words(ctx, name)
    return ctx.within(space)


def find_space(ctx: Context, name: str) -> int | None:
    """The space with this title, whatever its letter case, emoji and punctuation, if the chat sees one."""
    if ctx.viewer.private and name.strip().casefold() in WORDS_FOR_PRIVATE:
        return ctx.user.id
    titles = _titles(ctx)
    exact = [space for space, title in titles.items() if title.casefold() == name.strip().casefold()]
    alike = [space for space, title in titles.items() if _words(title) and _words(title) == _words(name)]
    for matches in (exact, alike):
        if len(matches) == 1:
            return matches[0]
    return None


def split_off_space(ctx: Context, text: str) -> tuple[Context, str]:
    """Read "Family: the rest". A text that does not begin with a space's name and a colon is left whole."""
    name, colon, rest = text.partition(":")
    space = find_space(ctx, name) if colon and rest.strip() else None
    if space is None:
        return ctx, text
    return ctx.within(space), rest.strip()


def split_off_group(ctx: Context, text: str, begins_with_known_name: Callable[[str], bool]) -> tuple[Context, str]:
    """Read a space's name that comes before a list's or a log's, as in "Family shopping: milk" and "private to-do"."""
    head = re.split(r"[:\n]", text)[0]
    if begins_with_known_name(head):
        return ctx, text
    word_ends = [word.end() for word in re.finditer(r"\S+", head)][:MOST_WORDS_IN_A_TITLE]
    for end in reversed(word_ends):
        space = find_space(ctx, head[:end])
        rest = text[end:].strip()
        if space is not None and not rest.startswith(":"):
            return ctx.within(space), rest
    return ctx, text


def meant_by_name(ctx: Context, name: str, namesakes: Sequence[Row]) -> Row | None:
    """Of the rows that have one name, the chat's own, and else a group's if only one group has it."""
    own = [row for row in namesakes if row.space == ctx.chat.id]
    if own or len(namesakes) <= 1:
        return next(iter(own or namesakes), None)
    groups = ", ".join(ctx.title_of(row.space) for row in namesakes)
    problem = N_("Several of your groups have “{name}”: {groups}. Say which you mean.")
    raise ToolError(problem, name=name, groups=groups, hint="Ask the user, and give its title as space.")


def tag(title: str) -> str:
    """What ends the line of a row that belongs to the group with this title. Nothing, for the chat's own."""
    return f" · 👥 {title}" if title else ""


def _space_with_words(ctx: Context, name: str) -> int:
    """The one group whose title has all the words, as "The Smith family" has "family"."""
    titles = _titles(ctx)
    wanted = set(_words(name))
    matches = [space for space, title in titles.items() if wanted and wanted <= set(_words(title))]
    if len(matches) == 1:
        return matches[0]
    if not ctx.viewer.private:
        problem = N_("From this group I see only its own things. For private ones or another group's, write to me.")
        raise ToolError(problem, hint="Tell the user so. For this group's, omit space.")
    if not titles:
        raise ToolError(N_("I know of no group that we are both in."), hint="For the user's own things, omit space.")
    problem = N_("I cannot tell which group “{name}” is. We are both in: {groups}.")
    hint = f'Give one of those titles, or "{PRIVATE}".'
    raise ToolError(problem, name=name[:100], groups=", ".join(titles.values()), hint=hint)


def _titles(ctx: Context) -> dict[int, str]:
    """The title of each group that the chat sees."""
    if not ctx.viewer.private:
        return {ctx.chat.id: ctx.membership.group(ctx.chat.id).title}
    return ctx.household.titles


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
