"""A message that holds a password, however it is sent."""

import pytest
from sqlalchemy import select

from bot.router import Router
from memory.store.tables import inbox
from tests.support.world import GROUP, until
from tools.accounts.passwords import login_in

LOGIN = "caldav http://127.0.0.1:1 me zq9 secret"


@pytest.mark.parametrize(
    "typed",
    [
        f"/connect {LOGIN}",
        f"/conect {LOGIN}",
        f"Connect {LOGIN}",
        f"here it is: /connect {LOGIN}",
        "/connect me@example.org zq9",
        "/connect caldav https://me:zq9@example.org/",
        "/connect google me@example.org zq9",
        "connect mail gmail me@example.org zq9",
    ],
)
def test_a_password_is_noticed(typed):
    assert "zq9" in login_in(typed)


@pytest.mark.parametrize(
    "typed",
    [
        "/connect google me@example.org",
        "/connect 123 456",
        "/remind tomorrow connect the new router",
        "connect mail to my calendar please",
        "how does /connect mail gmail work for me?",
    ],
)
def test_other_words_are_left_alone(typed):
    assert login_in(typed) == ""


async def test_it_waits_in_the_inbox_only_encrypted(world, monkeypatch):
    async def never(_router, entry):
        await entry.finished.wait()

    monkeypatch.setattr(Router, "handle", never)
    await world.start()
    world.person().post(f"/connect {LOGIN}")
    (row,) = await until(lambda: world.db.rows(select(inbox)))
    assert "zq9" not in str(row)
    assert "caldav" not in str(row)


async def test_a_forwarded_login_is_deleted_and_reaches_no_model(world, me):
    assert "I deleted your message" in await me.forward(f"/connect {LOGIN}")
    assert world.gemini.asked == []


async def test_in_a_group_it_is_refused_and_its_sender_is_warned(world, me):
    answer = await world.person(chat=GROUP).say(f"/connect {LOGIN}")
    assert "only in private" in answer
    assert "Please delete your message" in answer
    assert "change that password" in answer


async def test_a_terminal_with_no_key_says_what_to_set(world):
    done = await world.cli("chat", stdin=f"/connect {LOGIN}\n", TELEGRAM_BOT_TOKEN=None)
    assert "SECRET_KEY" in done.stdout
