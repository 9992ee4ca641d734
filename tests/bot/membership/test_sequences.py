"""Seeded sequences of joining, leaving, writing and reading, beside a model of who may see what."""

import random
import re
from collections import defaultdict

import pytest

from bot.membership import households
from tests.support.family import DAY, LATER, LODGER, OFFICE, shown_in
from tests.support.gemini import call, calls
from tests.support.world import FRIEND, GROUP, OWNER

USERS = (OWNER, FRIEND, LODGER)
TITLES = {GROUP: "Family", OFFICE: "Office"}
WRITES = {
    "item": lambda text, space: call("change_list", name="shopping", action="add", items=[text], space=space),
    "event": lambda text, space: call("create_calendar_event", title=text, start=LATER, space=space),
    "reminder": lambda text, space: call("create_reminder", task=text, when=LATER, space=space),
    "file": lambda text, space: call("save_file", name=text, content="x", space=space),
    "fact": lambda text, space: call("remember", fact=text, space=space),
}
READS = [call("show_lists"), call("list_calendar_events", **DAY), call("list_reminders"), call("list_files")]


def marks_in(text):
    return set(re.findall(r"zq\d+[a-z]+", text))


class Household:
    """Plays steps against the bot, and knows what each chat may see."""

    def __init__(self, world, seed):
        self.world = world
        self.dice = random.Random(seed)
        self.groups_of = {user: set() for user in USERS}
        self.space_of = {}  # by mark
        self.facts_by = {user: set() for user in USERS}
        self.typed = defaultdict(set)  # What was typed in each chat, which its episodes keep.
        self.said_by = defaultdict(set)
        self.ever_seen = {chat: set() for chat in (*USERS, *TITLES)}

    def visible(self, user, chat):
        spaces = {chat} if chat < 0 else {user, *self.groups_of[user]}
        marks = {mark for mark, space in self.space_of.items() if space in spaces}
        return marks if chat < 0 else marks | self.facts_by[user]

    def own_words(self, user, chat):
        """What a private chat may recall of its user's own messages in groups that they have left."""
        return set() if chat < 0 else self.said_by[user]

    async def join(self, user, group):
        await self.world.person(user, group).join()
        self.groups_of[user].add(group)

    async def leave(self, user, group):
        await self.world.person(user, group).leave(announced=self.dice.random() < 0.5)
        self.groups_of[user].discard(group)

    async def write(self, user, group):
        chat, space = self.dice.choice([(user, user), (user, group), (group, group)])
        allowed = space == user or group in self.groups_of[user]
        if chat < 0 and not allowed:
            return
        kind = self.dice.choice(list(WRITES))
        mark = f"zq{self.dice.randrange(10**9)}{kind}"
        self.ever_seen[chat].add(mark)
        self.typed[chat].add(mark)
        self.said_by[user].add(mark)
        name = TITLES.get(space, "private")
        response = await self.world.person(user, chat).use(WRITES[kind](mark, name), saying=f"{mark}, {name}")
        assert ("output" in response) is allowed
        if allowed:
            self.space_of[mark] = space
        if allowed and kind == "fact":
            self.facts_by[user].add(mark)

    async def read(self, user, group):
        chat = self.dice.choice([user, group]) if group in self.groups_of[user] else user
        person = self.world.person(user, chat)
        await person.say("/new")
        await person.use(calls(*READS))
        sent = marks_in(self.world.gemini.asked[-1].text)
        assert (
            self.visible(user, chat) <= sent <= self.visible(user, chat) | self.typed[chat] | self.own_words(user, chat)
        )
        await person.say("/list shopping")

    def check_chats(self):
        """No chat has ever shown what it could not see at some time."""
        for chat, seen in self.ever_seen.items():
            seen |= self.visible(chat, chat)
            assert marks_in(shown_in(self.world, chat)) <= seen


@pytest.mark.parametrize("seed", range(3))
async def test_each_chat_sees_exactly_its_spaces(world, monkeypatch, seed):
    monkeypatch.setattr(households, "FRESH_SECONDS", 0)
    world.telegram.titles |= TITLES
    await world.start(ALLOWED_USER_IDS=f"{FRIEND},{LODGER}")
    home = Household(world, seed)
    steps = [home.join, home.join, home.leave, home.write, home.write, home.write, home.read, home.read]
    for _ in range(50):
        await home.dice.choice(steps)(home.dice.choice(USERS), home.dice.choice(list(TITLES)))
        home.check_chats()
    assert len(home.space_of) > 5
