"""One failure never silences a chat, or the bot."""

import time

import pytest
from sqlalchemy import exc, func, select, text, update

from bot.delivery import retrying, sending
from bot.telegram import sender
from memory.store import database
from memory.store.tables import outbox, turns
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import Reply, call
from tests.support.server import Status
from tests.support.telegram import refusal
from tests.support.world import FRIEND, GROUP, OWNER, until
from tools.schedule import jobs as ringing

OLD_GROUP = -4_000_001
CHART = call("get_stock_history", symbol="ACME")
YEAR = 365 * 86400


@pytest.fixture(autouse=True)
def short_pauses(world, monkeypatch):
    world.gemini.otherwise = "All right."
    monkeypatch.setattr(retrying, "PAUSES", (0.02,))


def refuse(world, failure, *methods):
    def interfere(method, params):
        if method in methods:
            raise failure

    world.telegram.interfere = interfere


def fail_statements(monkeypatch, words, error):
    execute = database.Transaction.execute

    async def failing(tx, statement, values=None):
        if words in str(statement):
            raise error
        return await execute(tx, statement, values)

    monkeypatch.setattr(database.Transaction, "execute", failing)


@pytest.mark.parametrize(
    "failure",
    [
        refusal(400, "Bad Request: not enough rights to send photos to the chat"),
        refusal(403, "Forbidden: CHAT_SEND_MEDIA_FORBIDDEN"),
        refusal(500, "Internal Server Error"),
        Status(413, b"<html>Request Entity Too Large</html>"),
    ],
)
async def test_a_file_that_cannot_be_sent_is_explained_and_what_follows_arrives(world, me, failure):
    refuse(world, failure, "sendPhoto", "sendDocument")
    group = world.person(chat=GROUP)
    await group.use(CHART)
    assert "Acme Anvils" in group.text
    assert "could not send chart.png" in group.text
    assert "Done." in group.text


async def test_a_group_that_forbids_photos_alone_gets_the_chart_as_a_file(world, me):
    refuse(world, refusal(400, "Bad Request: not enough rights to send photos to the chat"), "sendPhoto")
    await world.person(chat=GROUP).use(CHART)
    assert len(world.telegram.called("sendDocument")) == 1


async def test_an_outage_of_any_length_loses_no_file(world, me, monkeypatch):
    monkeypatch.setattr(sending, "TEXT_STRIKES", 3)
    tries = []

    def down(method, params):
        if method.startswith("send") and "Draft" not in method and len(tries) < 21:
            tries.append(method)
            if method != "sendPhoto" or len(tries) < 21:
                raise refusal(502, "Bad Gateway")

    world.telegram.interfere = down
    tries.append("so that the outage ends on the file's own try")
    await me.use(CHART)
    assert [message.method for message in me.messages] == ["sendPhoto", "sendMessage"]


async def test_an_answer_that_cannot_be_laid_out_goes_as_plain_text(world, me, monkeypatch):
    def fail_on_markdown(markdown):
        if markdown:
            raise RuntimeError("a fault in the renderer")
        return render("")

    render = sender.render
    monkeypatch.setattr(sender, "render", fail_on_markdown)
    world.gemini.will("**Bold**")
    assert await me.say("Hi") == "**Bold**"


async def test_a_telegram_that_never_confirms_gets_two_copies_at_most(world, me, monkeypatch):
    def deliver_and_answer_late(*request):
        answer = send(*request)
        time.sleep(0.5)
        return answer

    monkeypatch.setattr(sender, "CONFIRMING_SECONDS", 0.1)
    send = world.telegram._send
    monkeypatch.setattr(world.telegram, "_send", deliver_and_answer_late)
    assert (await me.say("/help")).count("/tools") == 2


async def test_a_gateway_that_times_out_after_delivery_gets_two_copies_at_most(world, me, monkeypatch):
    def deliver_and_time_out(*request):
        send(*request)
        raise refusal(504, "Gateway Timeout")

    send = world.telegram._send
    monkeypatch.setattr(world.telegram, "_send", deliver_and_time_out)
    assert (await me.say("/help")).count("/tools") == 2


async def test_a_repeat_that_was_refused_once_rings_again_when_the_chat_allows(world, me, caplog):
    caplog.set_level("INFO", "bot")
    group = world.person(chat=GROUP)
    await group.say("/remind every 15 minutes stretch")
    refuse(world, refusal(400, "Bad Request: TOPIC_CLOSED"), "sendMessage")
    make_due = update(schedule).where(schedule.c.kind == "reminder").values(due=time.time() - 1)
    await world.db.execute(make_due)
    await until(lambda: "takes no messages" in caplog.text)
    world.telegram.interfere = lambda method, params: None
    await world.db.execute(make_due)
    await until(lambda: len(group.messages) == 2)


async def test_a_telegram_that_swallows_every_request_loses_nothing(world, me, monkeypatch):
    monkeypatch.setattr(sender, "CONFIRMING_SECONDS", 0.1)
    swallowed = []

    def swallow(method, params):
        if method in ("sendMessage", "getMe") and len(swallowed) < 8:
            swallowed.append(method)
            if method == "sendMessage":
                time.sleep(0.3)
            raise refusal(502, "Bad Gateway")

    world.telegram.interfere = swallow
    assert (await me.say("/help")).count("/tools") == 1
    assert swallowed.count("sendMessage") == 1


@pytest.mark.parametrize("order", ["/remind every 15 minutes stretch", "/briefing 7:30", "task"])
async def test_rings_of_one_repeat_do_not_pile_up_while_telegram_is_down(world, me, order):
    if order == "task":
        await me.use(call("schedule_task", instruction="stretch", when="2031-05-01T09:00", repeat="FREQ=DAILY"))
    else:
        await me.say(order)
    shown = len(world.telegram.shown)
    refuse(world, refusal(502, "Bad Gateway"), "sendMessage", "getMe")
    series = schedule.c.kind != "rang"
    for _ring in range(4):
        await world.db.execute(update(schedule).where(series).values(due=time.time() - 1))
        await until(lambda: world.db.value(select(func.count()).where(series, schedule.c.due > time.time())))
        await until(lambda: world.db.value(select(func.count()).select_from(outbox)))
    world.telegram.interfere = lambda method, params: None
    await world.settled()
    rings = len(world.telegram.shown) - shown
    most_rings = 2 if "briefing" in order else 1
    assert 1 <= rings <= most_rings


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (exc.OperationalError("", None, Exception("database or disk is full")), "too full"),
        (exc.OperationalError("", None, Exception("canceling statement due to statement timeout")), "went wrong"),
        (exc.DataError("", None, Exception("too big")), "went wrong"),
    ],
)
@pytest.mark.parametrize("statement", ["INSERT INTO memories", "INSERT INTO turns"])
async def test_a_write_that_keeps_failing_while_others_work_ends_in_words(me, monkeypatch, statement, error, words):
    fail_statements(monkeypatch, statement, error)
    assert words in await me.say("I row on Sundays")
    assert "/tools" in await me.say("/help")


async def test_a_message_whose_sender_cannot_be_stored_ends_in_words(me, friend, monkeypatch):
    fail_statements(monkeypatch, "INSERT INTO users", exc.DataError("", None, Exception("no")))
    assert "went wrong" in await friend.say("Hello")


async def test_an_update_that_cannot_be_stored_costs_only_itself(world):
    me = world.person()
    friend = world.person(FRIEND)
    friend.post("/help", message_id=2**70)
    me.user["first_name"] = "Ann \ud83d"
    me.post("/remember half an emoji \ud83d")
    await world.start()
    assert "🧠 half an emoji" in await me.answer()
    await friend.hears("could not take that message in")


async def test_claiming_the_bot_keeps_both_files_and_tables_of_one_name(world):
    await world.start()
    me = world.person()
    await me.use(call("save_file", name="Costs.csv", content="item,cost\ntelegram,1"))
    await world.stop()
    world.gemini.will(call("save_file", name="costs.csv", content="item,cost\nterminal,2"), "Saved.")
    await world.cli("chat", stdin="save it\n", OWNER_ID=None)
    await world.start()
    assert "terminal" in str(await me.use(call("read_file", name="costs_2.csv")))
    assert "telegram" in str(await me.use(call("query_table", sql="select item from costs")))
    assert "terminal" in str(await me.use(call("query_table", sql="select item from costs_2")))


async def test_a_turn_that_runs_while_its_group_becomes_a_supergroup_follows_it(world, me):
    old = world.person(OWNER, OLD_GROUP)
    new = world.person(OWNER, GROUP)
    await old.use(call("save_file", name="notes.md", content="first"))
    world.gemini.will(Reply(calls=[("save_file", {"name": "notes.md", "content": "second"})], wait=1.5), "Updated.")
    old.post("@scrubjay_test_bot update the notes")
    await until(lambda: len(world.gemini.script) == 1)
    old.post(migrate_to_chat_id=GROUP)
    await new.hears("Updated.")
    assert "second" in str(await new.use(call("read_file", name="notes.md")))
    assert "update the notes" in world.gemini.asked[-1].text
    assert not await world.db.rows(select(turns).where(turns.c.scope == OLD_GROUP))


@pytest.mark.parametrize("restart", [False, True])
async def test_what_rang_by_a_clock_that_was_ahead_rings_again_at_its_time(world, me, monkeypatch, restart):
    await me.say("/remind every day at 9am pills")
    await me.say("/remind in 30 days passport")
    await me.use(call("schedule_task", instruction="news", when="in 2 days", repeat="FREQ=DAILY;COUNT=3"))
    before = await me.say("/reminders")
    await world.stop()
    true_time = time.time
    with monkeypatch.context() as wrong:
        wrong.setattr(time, "time", lambda: true_time() + YEAR)
        await world.start()
        await me.hears("⏰ passport")
        await until(lambda: world.db.value(select(func.count()).where(schedule.c.kind == ringing.RAN)))
        await me.say("/new")
        if restart:
            await world.stop()
    if restart:
        await world.start()
    await world.db.execute(text("SELECT 1"))  # Any write from outside wakes the scheduler.
    await until(lambda: world.db.value(select(func.count() == 0).where(schedule.c.rang_at > 0)))
    assert await me.say("/reminders") == before
    await me.say("my boat is Halcyon")
    await me.say("Hello")
    assert world.gemini.asked[-1].body["contents"][-3]["parts"][-1]["text"] == "my boat is Halcyon"
