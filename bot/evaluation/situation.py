"""The chat in which a case takes place: its context, its history and each new turn."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import cast
from zoneinfo import ZoneInfo

from bot.agent import prompt
from bot.agent.listings import listing_note
from bot.agent.names import names_line
from bot.agent.recalled import recalled
from bot.models.base import Step, Turn
from memory.hits import Hit
from memory.store.database import Database
from tools.kit.context import Context, Services, User
from tools.kit.groups import Group, Household, Member, NoGroups
from tools.kit.messages import Chat
from tools.kit.times import zone_of
from tools.schedule.tasks import QUIET

from .cases import Case, Exchange, Suite

USER = 1
GROUP = -1
TASK = 1


class OneGroup(NoGroups):
    """The membership of a user who is in one group."""

    def __init__(self, title: str, names: Sequence[str]) -> None:
        members = [Member(number, name) for number, name in enumerate(names, USER + 1)]
        self._group = Group(GROUP, title, members)

    def household_of(self, user: int) -> Household:
        return Household({GROUP: self._group}, {member.id: member for member in self._group.members})

    def group(self, group: int) -> Group:
        return self._group


def context_for(suite: Suite, case: Case, db: Database) -> Context:
    """The context of a case's turns. Of its services, only a group's id asks for one, and that makes no query."""
    return Context(
        services=cast(Services, SimpleNamespace(db=db)),
        user=User(USER, is_owner=True, language=case.language, zone=ZoneInfo(suite.zone)),
        origin=Chat(GROUP if case.chat == "group" else USER),
        now=suite.now,
        source=0,
        key="",
        scheduled=bool(case.only_if),
        quiet_task=TASK if case.only_if else None,
        membership=NoGroups() if case.chat == "alone" else OneGroup(suite.group, suite.members),
    )


def first_history(ctx: Context, case: Case) -> list[Turn]:
    history = [Turn(said, prompt.stamp(ctx), steps=[Step(answer)]) for said, answer in case.earlier]
    return history + [listing_note(command, lines) for command, lines in case.shown.items()]


def new_turn(ctx: Context, case: Case, exchange: Exchange) -> Turn:
    names = names_line({source: [(name, "") for name in names] for source, names in case.names.items()})
    quiet = QUIET.format(only_if=case.only_if) if case.only_if else ""
    hits = [Hit(number, "fact", text, "", at.timestamp()) for number, (at, text) in enumerate(case.facts, 1)]
    turn = Turn(exchange.say, prompt.heading(ctx, [names, quiet]), recalled(hits, zone_of(ctx)))
    if exchange.forward:
        sender, text = exchange.forward
        turn.quoted = prompt.quoted(f"{sender}, forwarded", text)
        turn.outside = True
    return turn
