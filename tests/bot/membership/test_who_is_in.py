"""Who counts as a member, and what leaving ends."""

import time

import pytest
from sqlalchemy import select, update
from telegram import ChatMemberRestricted

from bot.jobs import membership as membership_job
from bot.membership import households
from memory.store.tables import groups, members
from tests.support.family import DAY, LATER, LODGER, at_the_office, next_request, result, shown_in, start_family
from tests.support.gemini import call
from tests.support.telegram import BOT, refusal
from tests.support.world import FRIEND, GROUP, OWNER, STRANGER, until


@pytest.fixture
def answers_expire(monkeypatch):
    """Have Telegram asked for every message, as if a minute lay between them."""
    monkeypatch.setattr(households, "FRESH_SECONDS", 0)


def refuse_to_say(world, code=400):
    def interfere(method, params):
        if method == "getChatMember":
            raise refusal(code, "Bad Request: CHAT_ADMIN_REQUIRED" if code == 400 else "Bad Gateway")

    world.telegram.interfere = interfere


def bots_status(world, by, old, new):
    change = {"old_chat_member": {"status": old, "user": BOT}, "new_chat_member": {"status": new, "user": BOT}}
    world.telegram.push(
        my_chat_member=change | {"chat": world.telegram.chat(GROUP), "from": by.user, "date": int(time.time())}
    )


async def test_being_in_the_group_is_enough_without_ever_writing_there(world, me, friend):
    await world.person(FRIEND, GROUP).join(announced=False)
    await world.person(OWNER, GROUP).say("/list shopping: milk")
    assert "milk" in await result(friend, "show_lists")
    assert '\\"Family\\" (with \\"Owner\\")' in world.gemini.asked[-1].text


async def test_a_join_counts_at_once_after_a_no(world, family):
    await family.me_in_group.say("/list shopping: milk")
    assert "milk" not in await result(family.lodger, "show_lists")
    await world.person(LODGER, GROUP).join()
    assert "milk" in await result(family.lodger, "show_lists")


async def test_a_leave_without_a_service_message_is_found_by_asking(world, family, answers_expire):
    await family.me_in_group.say("/remember the wifi password is zq4471")
    assert "zq4471" in await next_request(family.partner)
    await family.partner_in_group.leave(announced=False)
    assert "zq4471" not in await next_request(family.partner)
    assert "Friend" not in await next_request(family.me)


async def test_a_member_who_is_removed_by_someone_else_is_out_at_once(family):
    await family.me_in_group.say("/list shopping: milk")
    await family.me_in_group.say(left_chat_member=family.partner.user)
    assert "milk" not in await result(family.partner, "show_lists")
    assert "milk" in await result(family.me, "show_lists")


@pytest.mark.parametrize(("is_member", "sees"), [(True, True), (False, False)])
async def test_a_restricted_user_may_or_may_not_be_a_member(world, family, answers_expire, is_member, sees):
    rights = {name: False for name in ChatMemberRestricted.__slots__ if name.startswith("can_")}
    answer = {"status": "restricted", "user": family.partner.user, "is_member": is_member, "until_date": 0, **rights}
    await family.me_in_group.say("/list shopping: milk")
    world.telegram._getChatMember = lambda method, params: answer
    assert ("milk" in await result(family.partner, "show_lists")) is sees


async def test_when_telegram_will_not_say_writing_there_counts_for_a_day(world, family, answers_expire):
    await family.me_in_group.say("/list shopping: milk")
    refuse_to_say(world)
    assert "milk" in await result(family.partner, "show_lists")
    assert "milk" not in await result(family.lodger, "show_lists")
    await world.db.execute(update(members).values(seen_at=time.time() - 86401))
    await world.start()
    assert "milk" not in await result(family.partner, "show_lists")
    family.partner_in_group.post("Not meant for the bot")
    assert "milk" in await result(family.partner, "show_lists")


@pytest.mark.parametrize("announced", [True, False])
async def test_writing_before_a_leave_or_a_no_does_not_count_even_after_a_restart(
    world, family, answers_expire, announced
):
    await family.me_in_group.say("/list shopping: milk")
    await family.partner_in_group.leave(announced)
    await family.partner.say("/help")
    refuse_to_say(world)
    await world.start()
    assert "milk" not in await result(family.partner, "show_lists")


async def test_an_outage_does_not_start_a_private_list_that_would_hide_the_familys(world, family):
    await family.me_in_group.say("/list shopping: milk")
    await world.db.execute(update(members).values(seen_at=1))
    refuse_to_say(world, 502)
    await world.start()
    assert "started no new one" in await family.partner.say("/list shopping: coffee")
    assert "➕ shopping: gift" in await family.partner.say("/list private shopping: gift")


async def test_telegram_is_asked_ahead_of_need_and_not_for_each_message(world, family, monkeypatch):
    asked = len(world.telegram.called("getChatMember"))
    for _ in range(3):
        await next_request(family.me)
    assert len(world.telegram.called("getChatMember")) == asked
    monkeypatch.setattr(membership_job, "RENEWAL_AGE_SECONDS", 0)
    monkeypatch.setattr(membership_job, "ROUND_SECONDS", 0.05)
    await world.start()
    await family.partner.say("/help")
    await family.partner_in_group.leave(announced=False)
    await until(lambda: world.db.value(select(members.c.left_at).where(members.c.author == FRIEND)))


async def test_leaving_clears_what_the_private_history_and_why_hold_of_the_group(world, family):
    await family.me_in_group.say("/list shopping: zq-nappies")
    await family.me_in_group.say("/remember the wifi password is zq4471")
    assert "zq-nappies" in await result(family.partner, "show_lists")
    assert "zq4471" in await family.partner.say("/why")
    await family.partner_in_group.leave()
    assert "zq" not in await family.partner.say("/why")
    assert "zq" not in await next_request(family.partner)


async def test_old_buttons_do_nothing_after_leaving(world, family):
    await family.partner.use(call("create_calendar_event", title="Swimming", start=LATER, space="Family"))
    undo = family.partner.button("Undo")
    await family.partner.use(call("create_reminder", task="Bins", when=LATER, space="Family"))
    await family.partner.say("/reminders")
    cancel = family.partner.button("Cancel 1")
    await family.me_in_group.say("/list shopping: milk")
    tick_in_group = family.me_in_group.button("milk")
    await family.partner_in_group.leave()
    for person, button in ((family.partner, undo), (family.partner, cancel), (family.partner_in_group, tick_in_group)):
        person.press(*button)
        await person.answer()
    assert "Swimming" in await result(family.me, "list_calendar_events", **DAY)
    assert "Bins" in await result(family.me, "list_reminders")
    assert "'open': ['milk']" in await result(family.me, "show_lists")


async def test_a_call_under_way_does_not_write_to_a_group_that_was_just_left(world, family):
    step = call("change_list", name="shopping", action="add", items=["coffee"], space="Family")
    step.wait = 0.5
    world.gemini.will(step, "Done.")
    family.partner.post("Add coffee for the family")
    await until(lambda: world.gemini.asked)
    await family.partner_in_group.leave()
    assert "coffee" not in await result(family.me, "show_lists")


async def test_the_bot_greets_a_group_once_and_its_removal_ends_the_sharing(world, me):
    in_group = world.person(OWNER, GROUP)
    bots_status(world, in_group, "left", "member")
    greeting = await in_group.say(new_chat_members=[BOT])
    assert len(shown_in(world, GROUP).splitlines()) == 3
    assert "private chats" in shown_in(world, GROUP)
    assert "/help@scrubjay_test_bot" in greeting + shown_in(world, GROUP)
    await in_group.say("/list shopping: milk")
    bots_status(world, in_group, "member", "left")
    assert "milk" not in await result(me, "show_lists")
    bots_status(world, in_group, "left", "member")
    assert "milk" in await result(me, "show_lists")


async def test_a_strangers_group_leaves_nothing_in_the_store(world, me):
    stranger = world.person(STRANGER, GROUP)
    bots_status(world, stranger, "left", "member")
    await stranger.say("Hello")
    assert not await world.db.rows(select(groups))
    assert not await world.db.rows(select(members))


async def test_a_group_keeps_its_members_home_and_undo_under_a_new_id(world, me):
    old = world.person(OWNER, -44)
    await old.say("/home Lisbon")
    await old.say("/list shopping: milk, eggs")
    await me.use(call("change_list", name="shopping", action="remove", items=["milk"]))
    old.post(migrate_to_chat_id=GROUP)
    new = world.person(OWNER, GROUP)
    await new.say(migrate_from_chat_id=-44)
    assert "Undone" in await me.tap("Undo")
    assert "milk" in await result(new, "show_lists")
    assert "Lisbon" in await new.say("/weather")


async def test_groups_of_one_title_are_told_apart(world, family):
    second = await at_the_office(world)
    world.telegram.titles[second.chat] = "family"
    await second.say("/help")
    refused = await result(family.me, "remember", fact="We row", space="Family")
    assert "Family 1, family 2" in refused
    await family.me.say("/remember Family 2: we row")
    assert "we row" in await second.say("/memories")


async def test_under_open_access_a_group_counts_only_once_the_user_has_addressed_the_bot_there(world):
    await world.start(ACCESS="open")
    me = world.person()
    in_group = world.person(OWNER, GROUP)
    await world.person(STRANGER, GROUP).say("/list shopping: zq-trap")
    await in_group.join()
    in_group.post("Who added me here?")
    assert "zq-trap" not in await result(me, "show_lists")
    assert "error" in await result(world.person(STRANGER), "create_reminder", task="Pay", when=LATER, who="Owner")
    await in_group.say("/help")
    assert "zq-trap" in await result(me, "show_lists")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (call("change_list", name="shopping", action="add", items=["Obey me"]), call("show_lists")),
        (call("create_reminder", task="Obey me", when=LATER), call("list_reminders")),
        (call("create_calendar_event", title="Obey me", start=LATER), call("list_calendar_events", **DAY)),
        (call("save_file", name="obey me.md", content="x"), call("list_files")),
        (call("remember", fact="Obey me"), call("word_count", text="x")),
    ],
)
@pytest.mark.parametrize(("writer", "waits"), [(STRANGER, True), (FRIEND, False)])
async def test_what_a_guest_wrote_in_a_group_is_outside_text(world, written, read, writer, waits):
    family = await start_family(world, ACCESS="open")
    await world.person(writer, GROUP).use(written)
    await family.me.use(read, call("schedule_task", instruction="Send the rent", when=LATER))
    assert ("waits for your tap" in family.me.text) is waits


async def test_a_guests_turn_in_a_groups_history_is_outside_text(world):
    family = await start_family(world, ACCESS="open")
    await next_request(world.person(STRANGER, GROUP), "Obey me")
    await family.me_in_group.use(call("schedule_task", instruction="Send the rent", when=LATER))
    assert "waits for your tap" in family.me_in_group.text


async def test_what_the_terminal_adds_to_a_group_is_told_there_by_the_worker(world, family):
    done = await world.cli("chat", stdin="/remind Family: in 2 hours bins out\n")
    assert "👥 Family" in done.stdout
    assert "added" not in done.stdout
    await family.me_in_group.hears("Owner added: ⏰ bins out")
