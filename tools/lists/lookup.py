"""Which list a name means."""

from collections.abc import Sequence

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.spaces import find_space, meant_by_name

from .names import shown_name
from .store import StoredList


def find_list(ctx: Context, seen: Sequence[StoredList], name: str) -> StoredList | None:
    """The chat's own list of this name, and else a group's. A group's title means its list, if it has just one."""
    namesakes = [each for each in seen if each.name == name]
    if namesakes:
        return meant_by_name(ctx, shown_name(name), namesakes)
    group = find_space(ctx, name)
    of_group = [each for each in seen if each.space == group]
    if len(of_group) == 1 and ctx.title_of(of_group[0].space):
        return of_group[0]
    return None


def list_to_write(ctx: Context, seen: Sequence[StoredList], name: str) -> StoredList:
    """The list that a name finds, or else a new one, unless that would only hide the one that was meant."""
    found = find_list(ctx, seen, name)
    if found:
        return found
    if not ctx.named_space:
        _refuse_if_a_group_is_meant(ctx, name)
    return StoredList(ctx.space, name)


def _refuse_if_a_group_is_meant(ctx: Context, name: str) -> None:
    title = ctx.title_of(find_space(ctx, name) or ctx.chat.id)
    if title:
        problem = N_("“{group}” is a group. Name its list too: /list {group} shopping: milk")
        raise ToolError(problem, group=title, hint="Give the list's name, and the group as space.")
    if ctx.viewer.private and ctx.membership.is_unsure_of(ctx.user.id):
        problem = N_(
            "I cannot check your groups' lists just now, so I started no new one. Please try again in a minute."
        )
        raise ToolError(problem, hint='If the user wants a list of their own, give space "private".')
