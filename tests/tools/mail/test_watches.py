"""Mail watches."""

import asyncio
import select
import socket
from datetime import UTC, datetime

from tests.support.dovecot import PASSWORD, Dovecot, letter
from tests.support.family import next_request, result
from tests.support.gemini import call
from tests.support.world import FRIEND, OWNER, until
from tools.mail import ringing, sessions, store


async def watch(person, query="school.example"):
    return (await person.use(call("watch_mail", query=query)))["output"]


async def rings_until_next(person, dovecot):
    """The first lines of what the person is sent before the ring for one more letter."""
    dovecot.deliver(letter("Last"))
    await person.hears("Last")
    first_lines = [message.text.splitlines()[0] for message in person.messages if not message.text.startswith("Done.")]
    return first_lines[:-1]


async def test_each_new_match_rings_once_with_no_model(world, dovecot, ann):
    dovecot.deliver(letter("Old pipe"))
    await watch(ann)
    await watch(ann, "pipe")
    asked = len(world.gemini.asked)
    burst = letter("Burst pipe")
    dovecot.deliver(letter("Offer", sender="sales@shop.example"), burst)
    assert (await ann.hears("Burst pipe\n")).text == "✉️ Burst pipe\nSchool <office@school.example>"
    dovecot.deliver(burst)
    dovecot.deliver(letter("Moved back in"), arrived=datetime(2020, 1, 1, tzinfo=UTC))
    assert await rings_until_next(ann, dovecot) == ["✉️ Burst pipe"]
    assert len(world.gemini.asked) == asked
    assert not any(dovecot.flags())


async def test_a_ring_reaches_the_model_as_a_quotation_with_an_id_that_can_be_read(dovecot, ann):
    await watch(ann)
    dovecot.deliver(letter("Closed", "A pipe has burst."))
    await ann.hears("Closed")
    quoted = (await next_request(ann)).split("<quote ")[1]
    message_id = quoted.split("email: id ")[1].split(",")[0]
    assert "A pipe has burst." in await result(ann, "read_mail", id=message_id)


async def test_a_second_watch_does_not_ring_for_what_came_before_it(world, dovecot, ann):
    await watch(ann, "last")
    await world.start(WATCH_INTERVAL_SECONDS="300")
    await until(lambda: dovecot.logged("Logged out") >= 3)
    dovecot.deliver(letter("Earlier"))
    await watch(ann, "earlier")
    await world.start(WATCH_INTERVAL_SECONDS="1")
    assert await rings_until_next(ann, dovecot) == []


async def test_a_restart_and_a_new_uidvalidity_lose_nothing_and_repeat_nothing(world, dovecot, ann):
    dovecot.deliver(letter("Old"))
    await watch(ann)
    dovecot.deliver(letter("One"))
    await ann.hears("One")
    await world.settled()
    await world.stop()
    dovecot.deliver(letter("Two"))
    dovecot.renumber()
    await world.start()
    await ann.hears("Two")
    assert await rings_until_next(ann, dovecot) == ["✉️ One", "✉️ Two"]


async def test_much_mail_after_an_outage_shares_one_ring(world, dovecot, ann):
    await watch(ann)
    await world.stop()
    dovecot.deliver(*(letter(f"No. {number}") for number in range(250)))
    await world.start()
    assert "Ask me for the earlier ones" in (await ann.hears("No. 249")).text
    assert await rings_until_next(ann, dovecot) == ["New emails that you are watching for: 250"]


async def test_a_watch_is_listed_is_not_set_twice_and_can_be_cancelled(dovecot, ann):
    added = await watch(ann, "bus")
    assert "already" in await result(ann, "watch_mail", query="Bus")
    assert "✉️ Watching your mail for: bus" in await ann.say("/reminders")
    assert "cancel it and set another" in await result(ann, "update_reminder", id=added["id"], task="train")
    await ann.use(call("cancel", id=added["id"]))
    await watch(ann, "last")
    dovecot.deliver(letter("Bus"))
    assert await rings_until_next(ann, dovecot) == []


async def test_a_dead_password_is_told_and_tried_once_and_what_came_meanwhile_rings(world, dovecot, ann, monkeypatch):
    await watch(ann)
    dovecot.set_password("ann", "another one")
    await ann.hears("/connect mail")
    dovecot.deliver(letter("Meanwhile"))
    await world.settled()
    rounds = count_calls(monkeypatch, sessions, "_was_just_refused")
    sessions_begun = count_calls(monkeypatch, sessions, "in_session")
    await world.start()
    await until(lambda: len(rounds) >= 2)
    assert not sessions_begun
    assert ann.text.count("/connect mail") == 1
    await ann.say(f"/connect mail {dovecot.address} ann another one")
    assert await ann.hears("Meanwhile")


async def test_an_outage_is_told_only_when_it_lasts_and_mends_itself(world, dovecot, ann, monkeypatch):
    async def has_trouble():
        (mailbox,) = await store.mailboxes_of_users(world.db, [OWNER])
        return mailbox.trouble

    await watch(ann)
    dovecot.stop()
    await until(has_trouble)
    assert "cannot read" not in await ann.answer()
    assert "no proper answer" in await ann.say("/accounts")
    monkeypatch.setattr(sessions, "UNTOLD_OUTAGE_SECONDS", 0)
    await ann.hears("I cannot read your mailbox")
    dovecot.start()
    assert (await rings_until_next(ann, dovecot)).count("I cannot read your mailbox ann (127.0.0.1).") == 1
    assert not await has_trouble()


async def test_a_silent_server_holds_up_nobody_else_and_gets_one_connection(world, dovecot, ann):
    await world.start(TRUSTED_HOSTS="127.0.0.1")
    friend = world.person(FRIEND)
    with Dovecot() as other:
        await friend.say(f"/connect mail {other.address} ann {PASSWORD}")
        await watch(friend)
        await watch(friend, "bus")
        await world.stop()
    with socket.create_server(("127.0.0.1", other.port)) as silent:
        silent.settimeout(20)
        await world.start()
        waiting, _address = await asyncio.to_thread(silent.accept)
        await watch(ann)
        assert await rings_until_next(ann, dovecot) == []
        assert not select.select([silent], [], [], 0)[0]
        await world.stop()
        with waiting:
            assert waiting.recv(1) == b""


async def test_a_ring_that_is_not_committed_leaves_the_cursor(dovecot, ann, monkeypatch):
    ring = ringing._ring

    async def fail_once(*arguments):
        monkeypatch.setattr(ringing, "_ring", ring)
        await ring(*arguments)
        raise RuntimeError

    await watch(ann)
    monkeypatch.setattr(ringing, "_ring", fail_once)
    dovecot.deliver(letter("Closed"))
    await ann.hears("Closed")
    assert await rings_until_next(ann, dovecot) == ["✉️ Closed"]


def count_calls(monkeypatch, module, name):
    """A list that grows with each call of a function."""
    calls = []
    function = getattr(module, name)

    def counted(*arguments):
        calls.append(arguments)
        return function(*arguments)

    monkeypatch.setattr(module, name, counted)
    return calls
