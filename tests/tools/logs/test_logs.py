import csv
import io
from datetime import datetime, timedelta

import pytest

from tests.support.gemini import call, calls
from tests.support.schedule import BERLIN
from tests.support.stored import everything
from tools.logs import editing, store


async def rows(person, sql="select value, unit, note, who from expenses", **more):
    response = await person.use(call("query_table", sql=sql, **more))
    return response["output"]["rows"]


async def test_a_receipt_has_the_months_total_and_needs_no_model(world, me):
    await me.say("/log expenses 3,50 coffee")
    receipt = await me.say("/log expenses 12 lunch")
    assert receipt.startswith("📒 expenses: 12.00 lunch, ")
    assert receipt.endswith(f"Total for {datetime.now(BERLIN):%B %Y}: 15.50")
    assert not world.gemini.asked


async def test_another_months_entry_is_not_in_the_total(me):
    await me.use(call("log_entry", log="expenses", value=100, when="2020-02-03"))
    assert me.text.endswith("Total for February 2020: 100.00")
    assert (await me.say("/log expenses 3")).endswith(": 3.00")


async def test_the_local_currency_has_one_total_however_it_is_written(me):
    await me.say("/log expenses 1")
    await me.say("/log expenses 2€")
    await me.use(call("log_entry", log="Expense", value=4, unit="EUR"))
    assert (await me.say("/log expenses $8")).endswith(": 8.00 $ + 7.00 €")


async def test_a_level_shows_the_value_before_and_keeps_its_unit(me):
    await me.say("/log weight 72.4kg")
    receipt = await me.say("/log weight 72")
    assert "weight: 72 kg" in receipt
    assert "Before that: 72.4 kg" in receipt
    assert "Total" not in receipt


async def test_a_receipt_says_when_no_value_was_read(me):
    assert "It has no value" in await me.say("/log expenses: three fifty")
    assert "It has no value" not in await me.say("/log mood: cheerful")


async def test_yesterday_dates_the_entry(me):
    await me.say("/log expenses 3 tea yesterday")
    assert await rows(me, "select date(at) from expenses") == [[str(datetime.now(BERLIN).date() - timedelta(1))]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/log", "To add to a log"),
        ("/log mood good", "There is no log called “mood good”"),
        ("/log 3.50 coffee", "Name the log first"),
        (f"/log {'x' * 31} 3", "up to 30 characters"),
        (f"/log expenses {'9' * 16}", "up to 15 digits"),
    ],
)
async def test_what_adds_nothing_says_why(me, text, words):
    assert words in await me.say(text)


async def test_the_entries_of_one_step_are_all_kept_without_a_tap(me):
    await me.use(calls(*(call("log_entry", log="expenses", value=value) for value in range(1, 7))))
    assert await rows(me, "select sum(value), count(*) from expenses") == [[21, 6]]


async def test_an_entry_is_corrected_by_the_agent_by_an_edit_and_by_a_tap(me):
    message = me.post("/log expenses 3 cofee")
    await me.answer()
    assert (await me.edit(message, "/log expenses 3 coffee")).startswith("✏️")
    ((entry,),) = await rows(me, "select rowid from expenses")
    await me.use(call("correct_log_entry", id=entry, value=4.5))
    assert await rows(me) == [[4.5, "", "coffee", "Owner"]]

    await me.say("/log expenses")
    await me.tap("🗑 1")
    assert "There is no log" in await me.say("/log expenses")
    await me.tap("Undo")
    assert await rows(me) == [[4.5, "", "coffee", "Owner"]]


async def test_a_log_is_shown_under_its_chart_once_there_is_something_to_compare(me):
    await me.say("/log expenses 3 tea")
    assert "3.00 tea" in await me.say("/log expenses")
    assert not me.messages[0].file

    await me.use(call("log_entry", log="expenses", value=5, when="2020-02-03"))
    await me.say("/log")
    assert "5.00" in await me.tap("expenses (2)")
    assert me.messages[0].file.startswith(b"\x89PNG")


async def test_long_notes_do_not_cost_the_chart_or_the_buttons(family):
    for day in range(1, 9):
        entry = call("log_entry", log="w" * 30, value=1e14, unit="u" * 20, note="🙂" * 900, when=f"2020-02-0{day}")
        await family.me_in_group.use(entry)
    assert "8. " in await family.me.say(f"/log {'w' * 30}")
    assert any(message.file for message in family.me.messages)
    assert "Export as CSV" in family.me.sees


async def test_the_export_runs_no_formula(me):
    await me.say("/log expenses -5 =HYPERLINK(A1)")
    await me.say("/log expenses 3 café, “to go”")
    await me.say("/log expenses export")
    exported = list(csv.reader(io.StringIO(me.messages[0].file.decode("utf-8-sig"))))
    assert [row[1:] for row in exported] == [
        ["value", "unit", "note", "who"],
        ["-5.0", "", "'=HYPERLINK(A1)", "Owner"],
        ["3.0", "", "café, “to go”", "Owner"],
    ]


async def test_a_log_of_several_pages_is_read_whole(me, monkeypatch):
    monkeypatch.setattr(store, "READ_PAGE", 2)
    days = enumerate(["03", "03", "01", "03", "02"], 1)
    await me.use(calls(*(call("log_entry", log="expenses", value=n, when=f"2020-02-{day}") for n, day in days)))
    assert await rows(me, "select count(*), sum(value) from expenses") == [[5, 15]]


async def test_a_private_log_is_seen_by_nobody_else(family):
    await family.me.say("/log expenses 3 ring")
    await family.me.say("/log expenses")
    for other in (family.partner, family.me_in_group):
        assert "error" in await other.use(call("query_table", sql="select * from expenses"))
        assert "error" in await other.use(call("correct_log_entry", id=1, delete=True))
    for label in ("🗑 1", "Export"):
        message, button = family.me.button(label)
        message.chat = family.partner.chat
        family.partner.press(message, button)
        assert await family.partner.answer() == "That entry is no longer in its log."
        message.chat = family.me.chat


async def test_a_groups_log_is_written_by_name_alone_only_after_a_first_entry(family):
    await family.me_in_group.say("/log expenses 10 bread")
    assert "bread (Owner)" in await family.partner.say("/log expenses")
    assert "👥 Family" in await family.partner.say("/log Family expenses 5 milk")
    assert "👥 Family" in await family.partner.say("/log expenses 1 gum")
    assert await rows(family.me, "select who, sum(value) from expenses group by 1") == [["Friend", 6], ["Owner", 10]]

    await family.me_in_group.say("/log weight 20 dog")
    assert "👥" not in await family.partner.say("/log weight 70")
    assert "/log Family weight 70" in family.partner.text


async def test_whoever_leaves_no_longer_sees_the_groups_log(family):
    await family.partner_in_group.say("/log expenses 10 bread")
    await family.partner_in_group.leave()
    assert "There is no log" in await family.partner.say("/log expenses")


async def test_forget_leaves_a_log_alone(me):
    await me.say("/remember I buy zebrafood")
    await me.say("/log expenses 3 zebrafood")
    await me.say("/forget zebrafood")
    await me.tap("Forget")
    assert await rows(me) == [[3, "", "zebrafood", "Owner"]]


async def test_erase_takes_a_users_entries_and_corrections(world, family):
    await family.me_in_group.say("/log expenses 10 bread")
    await family.partner_in_group.use(call("correct_log_entry", id=1, note="zebraloaf"))
    await family.partner_in_group.say("/log expenses 5 zebramilk")
    await family.partner.say("/log weight 70 zebrascale")
    await family.partner.say("/erase")
    await family.partner.tap("Erase")
    assert await rows(family.me) == [[10, "", "bread", "Owner"]]
    assert "zebra" not in await everything(world)


async def test_a_whole_log_is_deleted_after_a_tap_and_comes_back_with_undo(me):
    for entry in ("expenses 3 tea", "expenses 4 cake", "weight 70"):
        await me.say(f"/log {entry}")
    assert await me.say("/log expenses delete") == "Delete the whole log “expenses”? Entries: 2"
    assert await me.tap("Delete all entries") == "🗑 The log “expenses”. Entries: 2"
    await me.say("/log")
    assert me.messages[0].labels == ["weight (1)"]
    await me.tap("Undo")
    await me.say("/log")
    assert me.messages[0].labels == ["expenses (2)", "weight (1)"]


async def test_a_log_that_has_grown_since_the_question_is_not_deleted(family):
    await family.me_in_group.say("/log expenses 3 tea")
    await family.me.say("/log expenses")
    assert "👥 Family" in await family.me.tap("Delete this log")
    await family.partner_in_group.say("/log expenses 4 cake")
    assert "changed since" in await family.me.tap("Delete all entries")


async def test_a_long_log_is_deleted_with_no_undo_and_its_group_is_told(family, monkeypatch):
    monkeypatch.setattr(editing, "MOST_UNDONE", 0)
    await family.me_in_group.say("/log expenses 3 tea")
    await family.me.say("/log private expenses 5 gift")
    assert "too many for Undo" in await family.me.say("/log Family expenses delete")
    await family.me.tap("Delete all entries")
    assert "Undo" not in family.me.sees
    assert "Owner removed: The log “expenses”" in family.me_in_group.text
    await family.me.say("/log")
    assert family.me.messages[0].labels == ["expenses (1)"]
