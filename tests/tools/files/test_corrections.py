"""Showing how a file was read, and correcting that."""

from sqlalchemy import update

from memory.store.tables.subjects.files import files
from tests.support.calendar import event, ics, titles
from tests.support.documents import workbook
from tests.support.gemini import call

STATEMENT = b"day,text,amount\n01/02/2026,Opening balance,90\n02/02/2026,Tea,-3\n03/02/2026,Jam,-4\n,Limit,500\n"
CYRILLIC = "Аренда 950\n".encode("cp1251")


async def rows(person, sql):
    return (await person.use(call("query_table", sql=sql)))["output"]["rows"]


async def text_of(person, name):
    return (await person.use(call("read_file", name=name)))["output"]["text"]


async def test_the_receipt_and_every_query_show_how_a_table_was_read(me):
    receipt = await me.upload("bank.csv", STATEMENT.replace(b"/", b"."))
    assert receipt.splitlines() == [
        "📄 bank.csv",
        "Table bank. Rows: 3, columns: 3",
        "Columns: day, text, amount",
        "First: 2026-02-02 | Tea | -3",
        "Last: – | Limit | 500",
        "⚠️ Rows that stand apart from the rest, and are counted: 5",
        "⚠️ Rows left out as titles, totals, balances or notes: 2",
        "Row 2: 01.02.2026 | Opening balance | 90",
        "Row 5: Limit | 500",
    ]
    result = await me.use(call("query_table", sql="select count(*) from bank"))
    assert "stands apart and is counted, row 5: Limit | 500" in result["output"]["read_as"]["bank"]


async def test_a_files_cells_reach_the_model_only_as_a_quotation(world, me):
    world.gemini.will("Tea.")
    await me.upload("bank.csv", STATEMENT, caption="What did I buy?")
    before, _tag, quotation = world.gemini.asked[-1].text.partition('file bank.csv\\">')
    assert "Limit" not in before
    assert "Limit | 500" in quotation
    assert "Limit" not in str(await me.use(call("list_files")))


async def test_buttons_correct_a_table_and_undo_takes_that_back(me):
    await me.upload("bank.csv", STATEMENT)
    await me.tap("Month first")
    assert "bank.csv, read anew" in await me.tap("Leave out: 5")
    assert await rows(me, "select max(day), sum(amount) from bank") == [["2026-03-02", -7]]
    await me.tap("Undo")
    assert await rows(me, "select max(day), sum(amount) from bank") == [["2026-03-02", 493]]
    await me.tap("Count as data: 2")
    assert await rows(me, "select count(*) from bank") == [[4]]


async def test_a_correction_outlasts_the_same_upload_and_added_lines_but_not_another_file(me):
    await me.upload("a.csv", b"Al,cook\nBo,vet\n")
    stale = me.button("Row 1 is no header")
    await me.tap("Row 1 is no header")
    assert "in place of" not in await me.upload("a.csv", b"Al,cook\nBo,vet\n")
    await me.use(call("save_file", name="a.csv", content="Cy,nurse", append=True))
    assert await rows(me, "select count(*) from a") == [[3]]
    await me.upload("a.csv", b"name,job\nBo,vet\n")
    me.press(*stale)
    assert "since been replaced" in await me.answer()
    assert await rows(me, "select name from a") == [["Bo"]]


async def test_the_model_corrects_one_sheet_which_keeps_its_name(me):
    await me.upload("b.xlsx", workbook(May=[["n"], [1], [2], [3]], June=[["n"], [5], [6]]))
    await me.use(call("correct_reading", name="b", leave_out=[2, 3]))
    await me.use(call("correct_reading", name="b_june", leave_out=[2]))
    assert await rows(me, "select (select sum(n) from b), sum(n) from b_june") == [[3, 6]]


async def test_a_correction_that_cannot_hold_changes_nothing(me):
    await me.upload("a.csv", b"n\n1\n")
    for arguments, words in [
        ({"header_row": 9}, "Row 9 is empty"),
        ({"leave_out": [2]}, "rows of data"),
        ({"separator": "comma"}, "one character"),
        ({"code_page": "cp1251"}, "already"),
    ]:
        assert words in (await me.use(call("correct_reading", name="a.csv", **arguments)))["error"]
    assert await rows(me, "select * from a") == [[1]]


async def test_a_correction_right_after_reading_outside_text_waits_for_a_tap(me):
    await me.upload("a.csv", b"n\n1\n2\n")
    steps = [call("query_table", sql="select * from a"), call("correct_reading", name="a", leave_out=[2])]
    assert "Not done yet" in (await me.use(*steps))["output"]
    await me.tap("Confirm")
    assert await rows(me, "select * from a") == [[2]]


async def test_nobody_else_can_tap_a_correction_to_a_private_file(me, friend):
    await me.upload("a.csv", b"n\n1\n")
    _message, button = me.button("no header")
    await friend.upload("a.csv", b"n\n1\n")
    friend.press(friend.button("no header")[0], button)
    assert "since been replaced" in await friend.answer()


async def test_text_that_is_not_unicode_is_shown_with_a_button_for_the_other_code_page(me):
    assert "Àðåíäà 950" in await me.upload("a.txt", CYRILLIC)
    assert "Аренда 950" in await me.tap("Read as Cyrillic")
    assert await text_of(me, "a.txt") == "Аренда 950\n"


async def test_a_file_keeps_the_code_page_of_its_senders_language(world, me):
    assert "Аренда 950" in await world.person(language="ru").upload("a.txt", CYRILLIC)
    assert await text_of(me, "a.txt") == "Аренда 950\n"


async def test_a_file_from_before_readings_were_stored_can_be_corrected(world, me):
    await me.upload("a.txt", CYRILLIC)
    await world.db.execute(update(files).values(reading=None))
    assert "correct_reading" in (await me.use(call("read_file", name="a.txt")))["output"]["note"]
    await me.use(call("correct_reading", name="a.txt", code_page="cp1251"))
    assert await text_of(me, "a.txt") == "Аренда 950\n"


async def test_excels_unicode_text_is_a_table_and_a_letter_with_a_tab_is_not(me):
    assert "Table a." in await me.upload("a.txt", "name\tn\nBo\t1\n".encode("utf-16"))
    assert await me.upload("b.txt", 'Dear Bo,\n\t"Yes", I said.\nDate:\tMonday\nAnn\n'.encode("utf-16")) == "📄 b.txt"


async def test_a_button_reads_a_calendar_in_the_other_code_page(me):
    await me.upload("cafe.ics", ics(event("a", ":20310304T080000Z", title="Café")))
    await me.upload("a.ics", ics(event("b", ":20310304T090000Z", title="Врач")).decode().encode("cp1251"))
    assert "Events read anew: 1" in await me.tap("Read as Cyrillic")
    assert await titles(me) == ["Café", "Врач"]
    await me.tap("Undo")
    assert await titles(me) == ["Café", "Âðà÷"]
